"""Which of the server's work goes to a GPU: training, and on CUDA the large networks too.

A small network stays on the CPU, where the pen does not wait in the GPU's queue behind VGG-16. MPS can
abort a process in which two threads use it, so only the training process does, from its one thread.
"""

import os
from dataclasses import dataclass

import torch

from cnnviz.network.devices import choose_device, describe_device

CPU = torch.device("cpu")


@dataclass
class Placement:
    training: torch.device = CPU

    @property
    def large_networks(self) -> torch.device:
        return self.training if self.training.type == "cuda" else CPU

    def choose(self) -> None:
        """Call it once, as the server starts. Whatever this process then loads is on the CPU until moved."""
        self.training = choose_device()
        os.environ["CNNVIZ_DEVICE"] = "cpu"

    def describe(self) -> str:
        if self.training == CPU:
            return describe_device(CPU)
        work = "training" if self.large_networks == CPU else "training and large networks"
        return f"{describe_device(self.training)} for {work}, and the CPU for the rest"


PLACEMENT = Placement()
