"""The child process that trains. It takes one job at a time, and ends when the server's pipe closes.

It is kept between jobs, since importing PyTorch takes longer than a whole run.
"""

import json
import logging
import math
import queue
import time
from functools import partial
from pathlib import Path
from typing import Any

import torch

from cnnviz import children, zoo
from cnnviz.datasets import public
from cnnviz.errors import CnnvizError, is_out_of_memory
from cnnviz.lessons import COURSE
from cnnviz.server.scheduler import ENDED
from cnnviz.training import inputs, recording
from cnnviz.training.record import Record
from cnnviz.training.recording import ShouldContinue

Orders = queue.SimpleQueue[dict[str, Any]]


def should_continue(orders: Orders, deadline: float) -> bool:
    """Follow the orders that have arrived. After a pause, wait here for the next order."""
    paused = False
    while time.monotonic() < deadline:
        try:
            order = orders.get(block=paused, timeout=1)["order"]
        except queue.Empty:
            if paused:
                continue
            return True
        if order == "stop":
            return False
        paused = order == "pause"
    return False


def train(record: Record, should_continue: ShouldContinue, deadline: float = math.inf) -> None:
    name = record.heading.plan.start if record.heading else None
    try:
        start = zoo.read(name, record.input_file("start")) if name else None
    except CnnvizError:
        inputs.release(record)
        raise
    recording.run(record, start, should_continue, deadline)


def attempt(job: dict[str, Any], orders: Orders) -> str | None:
    """What went wrong, if anything."""
    folder, deadline = Path(job["folder"]), time.monotonic() + job["seconds"]
    check = partial(should_continue, orders, deadline)
    try:
        if job["lesson"]:
            COURSE[job["lesson"]].retrain_into(folder, check)
        else:
            train(Record(folder), check, deadline)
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
    torch.optim.Adam([torch.zeros(1)])  # making the first optimizer takes seconds of imports
    children.lower_priority()
    while True:
        if (job := orders.get())["order"] == "start":  # any other order was for a job that has ended
            problem = attempt(job, orders)
            torch.cuda.empty_cache()
            print(f"\n{ENDED}{json.dumps(problem)}", flush=True)


if __name__ == "__main__":
    main()
