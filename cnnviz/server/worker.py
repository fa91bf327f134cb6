"""The child process that trains. It takes one job at a time, and ends when the server's pipe closes.

It is kept between jobs, since importing PyTorch takes longer than a whole run.
"""

import json
import logging
import math
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from cnnviz import zoo
from cnnviz.datasets import public
from cnnviz.errors import CnnvizError, is_out_of_memory
from cnnviz.lessons import COURSE
from cnnviz.server.scheduler import ENDED
from cnnviz.training import inputs, recording
from cnnviz.training.record import Record
from cnnviz.training.recording import ShouldContinue

Orders = queue.SimpleQueue[dict[str, Any]]


def listen(orders: Orders) -> None:
    for line in sys.stdin:
        orders.put(json.loads(line))
    os._exit(0)  # however the server ended


def obeying(orders: Orders, deadline: float) -> ShouldContinue:
    def should_continue() -> bool:
        order = "resume"
        while (order == "pause" or not orders.empty()) and order != "stop" and time.monotonic() < deadline:
            with suppress(queue.Empty):
                order = orders.get(timeout=1)["order"]
        return order != "stop" and time.monotonic() < deadline

    return should_continue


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
    should_continue = obeying(orders, deadline)
    try:
        if job["lesson"]:
            COURSE[job["lesson"]].retrain_into(folder, should_continue)
        else:
            train(Record(folder), should_continue, deadline)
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
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    orders: Orders = queue.SimpleQueue()
    threading.Thread(target=listen, args=[orders], daemon=True).start()
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))  # the rest are for whoever is drawing
    public.load("mnist")
    torch.optim.Adam([torch.zeros(1)])  # the first optimizer takes seconds to import all that it wants
    if hasattr(os, "nice"):
        os.nice(10)
    while True:
        if (job := orders.get())["order"] == "start":  # any other came too late for the last job
            problem = attempt(job, orders)
            torch.cuda.empty_cache()
            print(f"\n{ENDED}{json.dumps(problem)}", flush=True)


if __name__ == "__main__":
    main()
