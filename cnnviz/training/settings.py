"""What can be chosen about training. The page's form and the command's options are made from this."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    optimizer: Literal["adam", "sgd", "muon"] = Field(
        "adam", title="Optimizer", description="The rule that turns gradients into steps"
    )
    rate: float = Field(
        0.005, gt=0, le=1000, title="Learning rate", description="The size of a step, at the schedule's peak"
    )
    schedule: Literal["one-cycle", "cosine", "steps", "constant"] = Field(
        "one-cycle", title="Schedule", description="How the learning rate changes over the run"
    )
    epochs: int = Field(5, ge=1, le=2000, title="Epochs", description="Passes through the training pictures")
    batch_size: int = Field(128, ge=2, le=4096, title="Batch size", description="New pictures in each step")
    augmentation: Literal["none", "warp", "shift", "shift-flip"] = Field(
        "none",
        title="Augmentation",
        description="Random changes to each picture that leave its class as it is",
    )
    momentum: float = Field(
        0.9, ge=0, le=0.999, title="Momentum", description="How much of the last step's direction is kept"
    )
    weight_decay: float = Field(
        0.0, ge=0, le=10, title="Weight decay", description="How hard every weight is pulled towards zero"
    )
    smoothing: float = Field(
        0.0,
        ge=0,
        le=0.9,
        title="Label smoothing",
        description="The share of each label spread over all classes",
    )
    replay: float = Field(
        0.0,
        ge=0,
        le=0.5,
        title="Replay",
        description="The share of each batch, its hardest, seen again later",
    )
    warm_up: float = Field(
        0.3,
        ge=0,
        le=0.9,
        title="Warm-up",
        description="The share of one cycle in which the learning rate climbs",
    )
    seed: int = Field(
        0,
        ge=0,
        lt=2**32,
        title="Seed",
        description="It fixes the first weights and the order of the pictures",
    )

    def learning_rate_at(self, step: int, steps: int) -> float:
        match self.schedule:
            case "one-cycle":  # a straight line up, and another down to 0
                climb = max(1, math.ceil(self.warm_up * steps))
                share = min((step + 1) / climb, (steps - step) / max(1, steps - climb))
            case "cosine":
                share = (1 + math.cos(math.pi * step / steps)) / 2
            case "steps":  # a tenth as large after each third of the run
                share = 0.1 ** (3 * step // steps)
            case "constant":
                share = 1
        return self.rate * share
