"""The child process that trains. It takes one job at a time, and ends when the server's pipe closes.

It is kept between jobs, since importing PyTorch takes longer than a whole run.
"""

import json
import logging
import queue
from pathlib import Path
from typing import Any

import torch

from cnnviz import children, zoo
from cnnviz.datasets import public
from cnnviz.errors import CnnvizError, is_out_of_memory
from cnnviz.lessons import COURSE
from cnnviz.network import Network
from cnnviz.server.queueing.processes import ENDED, PUT_BACK
from cnnviz.training import recording
from cnnviz.training.record import Record
from cnnviz.training.recording import ShouldContinue, WhyStopped

Orders = queue.SimpleQueue[dict[str, Any]]


class PutBack(Exception):
    """The server needs this process for another run."""


class Control:
    """Follows the server's orders for one job."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self.why_stopped: str | None = None

    def should_continue(self) -> bool:
        """After a pause, wait here for the next order."""
        paused = False
        while paused or not self._orders.empty():
            order = self._orders.get()
            if order["order"] == "put back":
                raise PutBack
            if order["order"] == "stop":
                self.why_stopped = order["why"]
                return False
            paused = order["order"] == "pause"
        return True


def _start_of(record: Record) -> Network | None:
    name = record.heading.plan.start if record.heading else None
    return zoo.read(name, record.input_file("start")) if name else None


def train(record: Record, should_continue: ShouldContinue, why_stopped: WhyStopped = lambda: None) -> None:
    recording.run(record, _start_of(record), should_continue, why_stopped)


def attempt(job: dict[str, Any], orders: Orders) -> str | None:
    """What went wrong, if anything."""
    record, control = Record(Path(job["folder"])), Control(orders)
    try:
        if job["lesson"]:
            COURSE[job["lesson"]].retrain_into(record.folder, control.should_continue)
        elif job.get("order") == "test":
            recording.test_last_snapshot(record, _start_of(record), job["why"])
        else:
            train(record, control.should_continue, lambda: control.why_stopped)
    except PutBack:
        return PUT_BACK
    except CnnvizError as error:
        return str(error)
    except OSError as error:
        return f"The run could not be written down: {error.strerror}."
    except Exception as error:
        if is_out_of_memory(error):
            return "The run ran out of memory. Try a smaller batch size, or a smaller network."
        logging.exception("A run failed")
        return "The run crashed. The server's terminal has the details."
    return None


def main() -> None:
    orders: Orders = queue.SimpleQueue()
    children.follow_parent(on_line=lambda line: orders.put(json.loads(line)))
    children.ignore_ctrl_c()
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))  # leave cores for whoever is drawing
    public.load("mnist")
    children.lower_priority()
    while True:
        if (job := orders.get())["order"] in ("start", "test"):  # any other was for a job that has ended
            problem = attempt(job, orders)
            torch.cuda.empty_cache()
            print(f"\n{ENDED}{json.dumps(problem)}", flush=True)


if __name__ == "__main__":
    main()
