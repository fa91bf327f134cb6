"""Choosing where PyTorch runs, and what each kind of GPU needs to give right answers."""

import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch.backends import cuda, cudnn

from cnnviz.errors import CnnvizError

# The general settings come first. One that only follows them then needs no change, and goes on following.
_PRECISIONS: list[Any] = [torch.backends, cudnn, cudnn.conv, cuda.matmul]  # type: ignore[attr-defined]
_settings_lock = threading.RLock()  # the settings belong to the whole process, so threads take turns


def choose_device(name: str | None = None) -> torch.device:
    """The device asked for here or in CNNVIZ_DEVICE. Otherwise CUDA if it works, or else the CPU."""
    name = (name or os.environ.get("CNNVIZ_DEVICE") or "auto").strip().lower()
    if name == "auto":
        return automatic_device()
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise CnnvizError(f"“{name}” is not a device. Choose auto, cpu, mps, cuda, or one GPU as in cuda:1.")
    device = torch.device(name)
    found = {"cpu": 1, "mps": int(torch.backends.mps.is_available()), "cuda": torch.cuda.device_count()}
    if (device.index or 0) >= found[device.type]:
        raise CnnvizError(f"PyTorch finds no {name} device on this machine. Choose auto or cpu.")
    if device.type == "cuda" and (problem := _problem_with(device)):
        raise CnnvizError(
            f"This build of PyTorch cannot use {name} ({problem}). "
            "Choose auto or cpu, or install a build that suits the card and its driver."
        )
    return device


@cache
def automatic_device() -> torch.device:
    """Never MPS, until the tests marked `gpu` have passed on a Mac."""
    if torch.cuda.device_count():
        if (problem := _problem_with(torch.device("cuda"))) is None:
            return torch.device("cuda")
        print(f"Using the CPU, since this build of PyTorch cannot use the GPU ({problem}).", file=sys.stderr)
    return torch.device("cpu")


def _problem_with(device: torch.device) -> str | None:
    """PyTorch also lists cards that it has no code for, so try a small convolution."""
    try:
        # Its warnings about such a card run to a dozen lines.
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(2, 2, 3, 3, device=device)
            F.conv2d(ones, ones).cpu()  # a GPU may report an error only when the result is read
    except Exception as error:  # their kinds vary with the driver, cuDNN and the version
        return re.split(r"\n|\. ", str(error).strip())[0].rstrip(".") or type(error).__name__
    return None


@contextmanager
def _cuda_settings(name: str, value: object, owners: list[Any]) -> Iterator[None]:
    """Change one of PyTorch's settings for a while, and then put the caller's back."""
    with _settings_lock, ExitStack() as restore:
        for owner in owners:
            if (theirs := getattr(owner, name)) != value:
                restore.callback(setattr, owner, name, theirs)
                setattr(owner, name, value)
        yield


def full_precision(device: torch.device) -> AbstractContextManager[None]:
    """Switch CUDA's TF32 off. It keeps three decimal digits, so the terms shown would not add up."""
    return _cuda_settings("fp32_precision", "ieee", _PRECISIONS) if device.type == "cuda" else nullcontext()


def repeatable(device: torch.device) -> AbstractContextManager[None]:
    """Have cuDNN add up a gradient's terms in a fixed order, so that a seed gives the same weights."""
    return _cuda_settings("deterministic", True, [cudnn]) if device.type == "cuda" else nullcontext()


def fastest_layout(device: torch.device) -> torch.memory_format:
    """With channels last, convolution and pooling are several times faster on a CPU. MPS has faults there."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy to a device. A plain copy to CUDA would first wait for all the work queued there."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def fetch(tensors: Mapping[str, torch.Tensor], device: torch.device) -> dict[str, torch.Tensor]:
    """Copy from a device to the CPU. From CUDA, it is several times faster to wait once for them all."""
    at_once = device.type == "cuda"
    copies = {name: tensor.to("cpu", non_blocking=at_once) for name, tensor in tensors.items()}
    if at_once:
        torch.cuda.synchronize(device)
    return copies


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"
