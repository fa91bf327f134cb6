"""The queue of training jobs, and the child processes that run them."""

import json
import math
import os
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

from cnnviz import children
from cnnviz.errors import CnnvizError
from cnnviz.server.access.limits import VISITOR_SECONDS
from cnnviz.server.placement import PLACEMENT
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace

AT_ONCE = max(1, (os.cpu_count() or 1) // 8)
MAX_WORKERS = AT_ONCE + 2  # a paused job keeps its process
JOBS_EACH = 3
JOBS_IN_ALL = 300
STOP_SECONDS = 60  # to finish the step and the test, after which the process is killed
# SIGHUP, SIGINT and SIGTERM reach the workers too when the server is stopped. Their runs have not failed.
TOLD_TO_END = (-1, -2, -15)

ENDED = "cnnviz: ended "  # how a worker starts its reply
NEVER_BEGAN = "It was stopped before it began."
KILLED = (
    "The system ended the run's process, which usually means that memory ran out. "
    "Try a smaller batch size, or a smaller network."
)

JobState = Literal["queued", "running", "paused", "stopping"]


@dataclass(eq=False)
class Job:
    folder: Path
    workspace: Workspace
    lesson: str | None = None  # None for a run from the Train page
    state: JobState = "queued"
    worker: "Worker | None" = None


class JobStatus(TypedDict):
    status: JobState | Literal["failed"]
    place: NotRequired[int | None]  # in the queue
    message: NotRequired[str]  # why it failed


class Worker:
    def __init__(self, scheduler: "Scheduler") -> None:
        device = {"CNNVIZ_DEVICE": str(PLACEMENT.training)}
        self.process = children.start("cnnviz.server.worker", env=device, stdout=subprocess.PIPE)
        threading.Thread(target=self._listen, args=[scheduler], daemon=True).start()

    def tell(self, order: str, **more: Any) -> None:
        with suppress(OSError):  # if the process has died, _listen reports it
            print(json.dumps({"order": order, **more}), file=self.process.stdin, flush=True)

    def _listen(self, scheduler: "Scheduler") -> None:
        for line in self.process.stdout or ():
            if line.startswith(ENDED):  # a library may print there too
                scheduler.ended(self, json.loads(line.removeprefix(ENDED)))
        code = self.process.wait()
        problem = KILLED if code == -9 else f"The run's process crashed, with code {code}."
        scheduler.ended(self, None if code in TOLD_TO_END else problem, died=True)


class Scheduler:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._jobs: dict[Path, Job] = {}  # those not ended, oldest first
        self._workers: list[Worker] = []
        self._failures: dict[Path, str] = {}  # messages that could not be written to disk

    def warm_up(self) -> None:
        with self._lock:
            if not self._workers:
                self._workers.append(Worker(self))

    def shut_down(self) -> None:
        with self._lock:
            self._jobs.clear()
            for worker in self._workers:
                worker.process.kill()
                worker.process.wait()

    def check_room(self, workspace: Workspace) -> None:
        with self._lock:
            if sum(job.workspace == workspace for job in self._jobs.values()) >= JOBS_EACH:
                raise CnnvizError(f"You have {JOBS_EACH} runs under way. Stop one, or wait for it to end.")
            if len(self._jobs) >= JOBS_IN_ALL:
                raise CnnvizError("The queue is full. Try again in a minute.")

    def submit(self, job: Job) -> None:
        with self._lock:
            self._failures.pop(job.folder, None)
            self._jobs.setdefault(job.folder, job)
            self._dispatch()

    def is_busy_with(self, folder: Path) -> bool:
        return folder in self._jobs

    def status(self, folder: Path) -> JobStatus | None:
        """None if the job has ended well, was interrupted, or belonged to an earlier server."""
        with self._lock:
            if job := self._jobs.get(folder):
                waiting = self._in_turn()
                return {"status": job.state, "place": waiting.index(job) + 1 if job in waiting else None}
            try:
                problem: str | None = (folder / "failure.txt").read_text("utf-8", errors="replace")
            except OSError:
                problem = self._failures.get(folder)
            return {"status": "failed", "message": problem} if problem else None

    def order(self, folder: Path, order: Literal["pause", "resume", "stop"]) -> None:
        with self._lock:
            if (job := self._jobs.get(folder)) is None or job.state == "stopping":
                return
            if job.worker is None:
                if order == "stop":
                    self._drop(job, NEVER_BEGAN)
            elif order == "resume":
                job.state = "queued" if job.state == "paused" else job.state
            else:
                job.state = "paused" if order == "pause" else "stopping"
                job.worker.tell(order)
            if job.state == "stopping":
                timer = threading.Timer(STOP_SECONDS, self._force, [job])
                timer.daemon = True
                timer.start()
            self._dispatch()

    def ended(self, worker: Worker, problem: str | None, died: bool = False) -> None:
        with self._lock:
            for job in [job for job in self._jobs.values() if job.worker is worker]:
                self._drop(job, problem)
            if died:
                self._workers.remove(worker)
            self._dispatch()

    def _force(self, job: Job) -> None:
        with self._lock:
            if self._jobs.get(job.folder) is job and job.worker:
                self._drop(job, "It did not stop in time, so its process was ended.")
                job.worker.process.kill()
                job.worker.process.wait()

    def _drop(self, job: Job, problem: str | None) -> None:
        del self._jobs[job.folder]
        try:
            if problem:
                files.write(job.folder / "failure.txt", problem.encode())
        except CnnvizError as error:
            self._failures[job.folder] = problem or str(error)

    def _in_turn(self) -> list[Job]:
        """The jobs that wait. Everyone's first comes before anyone's second."""
        jobs = [job for job in self._jobs.values() if job.state != "paused"]
        ahead = {
            job: sum(other.workspace == job.workspace for other in jobs[:i]) for i, job in enumerate(jobs)
        }
        return sorted((job for job in jobs if job.state == "queued"), key=ahead.__getitem__)

    def _dispatch(self) -> None:
        for job in self._in_turn():
            if sum(other.state in ("running", "stopping") for other in self._jobs.values()) >= AT_ONCE:
                return
            if job.worker:
                job.worker.tell("resume")
            elif worker := self._free_worker():
                job.worker = worker
                seconds = math.inf if job.workspace.visitor is None else VISITOR_SECONDS
                worker.tell("start", folder=str(job.folder), lesson=job.lesson, seconds=seconds)
            else:  # paused runs hold every process, and a visitor's must not keep others waiting
                paused = [x for x in self._jobs.values() if x.state == "paused" and x.workspace.visitor]
                if paused:
                    return self.order(paused[0].folder, "stop")
                continue
            job.state = "running"

    def _free_worker(self) -> Worker | None:
        busy = {job.worker for job in self._jobs.values()}
        for worker in self._workers:
            if worker not in busy and worker.process.poll() is None:
                return worker
        if len(self._workers) >= MAX_WORKERS:
            return None
        self._workers.append(Worker(self))
        return self._workers[-1]


SCHEDULER = Scheduler()
