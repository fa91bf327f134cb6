"""Settings for a process whose job is to answer a moving pen."""

import gc
import sys

import torch


def tune_for_the_pen() -> None:
    """Call it once the libraries are loaded. It affects the whole process, so never call it in a user's."""
    torch.set_num_threads(1)  # for passes this small, more threads are slower
    # Every PyTorch call releases the GIL, and by default may wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # so that the garbage collector does not scan the libraries' objects, which stalls the pen
    gc.set_threshold(20_000)  # collect seldom: reference counting frees a frame's objects
