"""The training queue: it takes jobs and orders, and gives each task its turn on a child process."""

import logging
import os
import threading
import time
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from cnnviz.classroom.roles import check_lecturer
from cnnviz.server.access import limits
from cnnviz.server.access.rules import is_classroom
from cnnviz.server.queueing import admission
from cnnviz.server.queueing.boards import Board, Entries, Entry, Order
from cnnviz.server.queueing.line import Line
from cnnviz.server.queueing.policy import Policy, places
from cnnviz.server.queueing.processes import PUT_BACK, Pool, Worker
from cnnviz.server.queueing.tasks import Delay, Job, JobState, Task, address
from cnnviz.storage.workspace import Workspace

AT_ONCE = max(1, (os.cpu_count() or 1) // 8)
MORE_PROCESSES = 3  # for runs that are paused or set aside
STOP_SECONDS = 60  # to finish the step and the test, after which the process is killed
TICK_SECONDS = 0.1

BY_LECTURER = "The lecturer stopped this run."
OUT_OF_TIME = "It was stopped because it reached the time that a run may take on this shared server."


class JobStatus(TypedDict):
    status: JobState | Literal["failed"]
    place: NotRequired[int | None]  # in the queue, until it begins
    delay: NotRequired[Delay | None]
    message: NotRequired[str]  # why it failed


class Scheduler:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._board = Board()
        self._line = Line(self._board.folder)
        self._pool = Pool(self._ended)
        self._policy = Policy(AT_ONCE)
        self._closed = False

    def start(self) -> None:
        threading.Thread(target=self._keep_time, daemon=True).start()

    def expect_a_run(self) -> None:
        """Start the first process while its settings are being chosen. Many visits never need one."""
        with self._lock:
            if not self._closed and not len(self._pool):
                self._pool.warm_up()

    def shut_down(self) -> None:
        with self._lock:
            self._closed = True
            self._line.tasks.clear()
            self._pool.shut_down()
            self._board.close()

    def boards(self) -> list[Entries]:
        """This server's, and then those of any others on the same home."""
        return [self._board.entries, *self._board.others().values()]

    def check_room(self, workspace: Workspace) -> None:
        own_folder = Path(address(workspace.folder))
        own = sum(Path(job).parent.parent == own_folder for board in self.boards() for job in board)
        with self._lock:
            admission.check_room(workspace, own, self._line.jobs())

    def submit(self, job: Job) -> None:
        with self._lock:
            own_rounds = [x.round for x in self._line.jobs() if x.workspace == job.workspace]
            job.round = self._policy.round_for(job.workspace, own_rounds)
            job.look_for_owner()
            self._line.add(job)
            waiting = {x: task for x, task in self._line.jobs().items() if not task.begun}
            if last := admission.crowded_out(waiting):
                self._line.stop(waiting[last], [last], admission.CROWDED_OUT)
            self._dispatch()

    def _entry(self, folder: Path) -> Entry | None:
        job = address(folder)
        return self._board.entries.get(job) or next((x[job] for x in self.boards() if job in x), None)

    def is_busy_with(self, folder: Path) -> bool:
        return self._entry(folder) is not None

    def status(self, folder: Path) -> JobStatus | None:
        """None if the job has ended well, or its server has stopped. It takes no lock, as a pen may ask."""
        if entry := self._entry(folder):
            return {"status": entry["status"], "place": entry["place"], "delay": entry["delay"]}
        try:
            problem: str | None = (folder / "failure.txt").read_text("utf-8", errors="replace")
        except OSError:
            problem = self._line.failures.get(folder)
        return {"status": "failed", "message": problem} if problem else None

    def order(self, folder: Path, order: Literal["pause", "resume", "stop"]) -> None:
        self._order(address(folder), order)

    def stop_for_all(self, task: str, workspace: Workspace) -> None:
        check_lecturer(workspace)
        jobs = (job for board in self.boards() for job, entry in board.items() if entry["task"] == task)
        if job := next(jobs, None):
            self._order(job, "lecturer's stop")

    def _order(self, job: str, order: Order) -> None:
        if job in self._board.entries:
            self._follow(job, order)
        else:
            self._board.pass_on(job, order)

    def _follow(self, wanted: str, order: Order) -> None:
        with self._lock:
            for job, task in self._line.jobs().items():
                if job.address != wanted or task.state_of(job) == "stopping":
                    continue
                if order == "lecturer's stop":
                    self._line.stop(task, task.jobs, BY_LECTURER)
                elif order == "stop":
                    self._line.stop(task, [job], None)
                else:
                    job.paused = order == "pause"
                    self._line.copy(task)
            self._dispatch()

    def _keep_time(self) -> None:
        now = time.monotonic()
        while not self._closed:
            time.sleep(TICK_SECONDS)
            before, now = now, time.monotonic()
            try:
                self.tick(now - before)
            except Exception:
                logging.exception("The training queue skipped a turn")

    def tick(self, seconds: float) -> None:
        with self._lock:
            for wanted, order in self._board.orders():
                self._follow(wanted, order)
            self._policy.pass_time(self._contenders(), seconds)
            for job, task in self._line.jobs().items():
                job.look_for_owner(seconds)
                job.spent += seconds * (task.running or (job.paused and (task.begun or task.is_done)))
            for task in list(self._line.tasks):
                task.since_told += seconds
                if task.begun:
                    self._line.copy(task)
                late = [x for x in task.jobs if x.spent > limits.VISITOR_SECONDS and not x.workspace.teaches]
                if late:
                    self._line.stop(task, late, OUT_OF_TIME)
                if task.worker and task.told and task.since_told > STOP_SECONDS:
                    task.worker.kill()
                    problem = "It did not stop in time, so its process was ended."
                    self._ended(task.worker, problem if task.told == "stop" else PUT_BACK, True)
            self._line.results.forget_old()
            self._dispatch()

    def _ended(self, worker: Worker, problem: str | None, died: bool) -> None:
        with self._lock:
            self._pool.give_back(worker, died)
            for task in [task for task in self._line.tasks if task.worker is worker]:
                task.worker, task.begun, task.running = None, False, False
                if problem == PUT_BACK:
                    self._line.put_back(task)
                else:
                    self._line.end(task, problem, is_whole=not (problem or died))
            if died:  # other processes may be dying with it, so the next task waits for the next tick
                self._show()
            else:
                self._dispatch()

    def _contenders(self) -> list[Task]:
        return [task for task in self._line.tasks if not (task.told or task.is_done)]

    def _dispatch(self) -> None:
        if self._closed:
            return
        tasks, contenders, processes = self._line.tasks, self._contenders(), AT_ONCE + MORE_PROCESSES
        for task in contenders:
            task.follow_jobs()
        self._policy.slots = AT_ONCE
        choice = self._policy.choose(contenders, processes - sum(task.begun for task in tasks))
        for task in contenders:
            task.set_running(task in choice.to_run)
        for task in choice.to_run:
            if not task.begun:
                self._policy.note_begun(task)
                task.run_on(self._pool.take())
        if choice.to_put_back and not any(task.told for task in tasks):  # that one's process comes free
            choice.to_put_back.tell("put back")
        if (
            any(task.begun and task.is_long for task in tasks)
            and is_classroom()
            and len(self._pool) < processes
        ):
            self._pool.warm_up()  # for whoever passes it
        self._pool.keep_idle(AT_ONCE + 1)
        self._show()

    def _show(self) -> None:
        place = places(self._contenders())
        self._board.show({job.address: _entry(job, x, place.get(x)) for job, x in self._line.jobs().items()})


def _entry(job: Job, task: Task, place: int | None) -> Entry:
    status = task.state_of(job)
    return {
        "status": status,
        "place": place if status == "queued" else None,
        "delay": task.delay,
        "task": task.name,
        "about": task.about,
        "teaches": job.workspace.teaches,
        "present": job.is_present,
        "seconds": int(task.used),
    }


SCHEDULER = Scheduler()
