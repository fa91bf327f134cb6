"""The network and the settings that suit some data, for whatever was not chosen."""

import math
from dataclasses import replace
from typing import Any

from cnnviz.building.design import Design
from cnnviz.building.presets import PRESETS
from cnnviz.datasets.dataset import TRAIN, Summary
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import BatchNorm
from cnnviz.training import Settings

LARGE = 20_000  # with this many training pictures, one epoch is already hundreds of steps
ENOUGH_STEPS = 400
MANY_PHOTOS_STEPS = 2000
FINE_TUNING_STEPS = 150
DEEP = 1_000_000  # weights. A photo network with more has learnt much that a few pictures could spoil
DEEP_STEPS = 40
LAST_LAYER_STEPS = 200
LAST_LAYER_EPOCHS = 10


def preset_for(data: Summary) -> str:
    channels, side, _ = data.shape
    if channels == 1 and side <= 28:
        return "quick"
    many = data.preparation == "photo" and data.sizes[TRAIN] >= LARGE and side >= 24
    return "many-photos" if many else "photos"


def input_for(design: Design, data: Summary) -> InputSpec:
    channels, side, _ = data.shape
    side = design.side or min(side, 48)  # the work grows with its square
    spec = replace(data.spec, shape=(channels, side, side))
    if data.preparation != "handwriting":
        spec = replace(spec, mean=(0.5,), std=(0.25,))
    return data.passed_through(spec)


def design_for(data: Summary) -> Design:
    return PRESETS[preset_for(data)].design


def settings_for(
    data: Summary, examples: int, architecture: Architecture, fine_tuning: bool, chosen: dict[str, Any]
) -> Settings:
    """Defaults that depend on a choice, as the learning rate does on the optimizer, follow it."""
    asked = Settings(**chosen)
    drawn, large = data.preparation == "handwriting", examples >= LARGE
    batch_size = asked.batch_size if "batch_size" in chosen else 128 if examples >= 5000 else 32
    # Batch norm rescales whatever the weights grow to, so it can take far larger steps.
    steady = any(isinstance(layer, BatchNorm) for layer in architecture.layers)
    bold = steady and large and not fine_tuning
    # Photos take several epochs to learn, and there Muon's dearer steps repay their cost.
    thorough = bold and preset_for(data) == "many-photos"
    optimizer = "muon" if thorough and "optimizer" not in chosen else asked.optimizer
    if optimizer == "sgd":
        learning_rate, decay = 0.01 if fine_tuning else 0.2 if steady else 0.05, 0.0
    elif bold and optimizer == "adam":
        learning_rate, decay = 0.04, 0.25
    else:
        learning_rate, decay = 0.002 if fine_tuning else 0.01 if steady else 0.005, 0.1 if thorough else 0.0
    if fine_tuning or thorough:
        steps = FINE_TUNING_STEPS if fine_tuning else MANY_PHOTOS_STEPS
    else:
        steps = ENOUGH_STEPS * (1 if drawn or not large else 3)
    defaults = {
        "optimizer": optimizer,
        "rate": learning_rate,
        "warm_up": 0.1 if thorough and optimizer == "muon" else 0.3,
        "batch_size": batch_size,
        "epochs": math.ceil(steps / max(1, examples // batch_size)),
        # A shift of a tenth would push the ends of a long picture out of the frame.
        "augmentation": "none" if large or data.elongated else "warp" if drawn else "shift",
        "momentum": 0.9 if optimizer == "sgd" else 0.85,
        "weight_decay": decay,
        "smoothing": 0.0 if fine_tuning else 0.1,
        "replay": 0.25 if large and drawn and not fine_tuning else 0.0,
    }
    return Settings(**defaults | chosen)


def deep_settings(data: Summary, examples: int, chosen: dict[str, Any]) -> Settings:
    """For fine-tuning a deep network whose last layer is good already: a few small steps."""
    asked = Settings(**chosen)
    batch_size = asked.batch_size if "batch_size" in chosen else 32 if examples >= 1000 else 16
    defaults = {
        "rate": 0.001 if asked.optimizer == "sgd" else 0.0002,
        "batch_size": batch_size,
        "epochs": max(2, math.ceil(DEEP_STEPS / max(1, examples // batch_size))),
        "augmentation": "none" if data.elongated else "shift",
    }
    return Settings(**defaults | chosen)


def last_layer_settings(examples: int, chosen: dict[str, Any], calibrated: bool = True) -> Settings:
    """For a last layer alone, on features. That is logistic regression, which has one best answer."""
    asked = Settings(**chosen)
    batch_size = asked.batch_size if "batch_size" in chosen else 128 if examples >= 5000 else 32
    plain = asked.optimizer == "sgd" or "optimizer" not in chosen
    defaults = {
        "optimizer": "sgd",
        "rate": 0.1 if plain else 0.005,
        "batch_size": batch_size,
        "epochs": max(LAST_LAYER_EPOCHS, math.ceil(LAST_LAYER_STEPS / max(1, examples // batch_size))),
        # The fewer the examples, the less they prove. Strong decay is more accurate, but leaves the
        # probabilities too modest unless they are calibrated afterwards.
        "weight_decay": float(f"{min((10 if calibrated else 2) / examples, 0.5):.2g}"),
    }
    return Settings(**defaults | chosen)
