"""What someone asks of a run. Whatever they leave out is filled in to suit the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cnnviz.building.design import Design, architecture_of, check_size
from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, Summary
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network
from cnnviz.training import Settings, Setup, defaults
from cnnviz.training.refitting import refitted, refitted_network

Key = Annotated[str, Field(max_length=300)]

MAX_BATCH_VALUES = 400_000_000  # about 3 GB, with their gradients
EXTRA_SHARE = 0.25  # of the training pictures, where some are mixed in


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    data: Key  # a data set, or a run for the data that it had
    extra: Key | None = None  # more data with the same classes, to mix in
    examples: Annotated[int, Field(ge=2)] | None = None  # how many of the training pictures to use
    design: Design | None = None
    start: Key | None = None  # a model to fine-tune, in place of a design
    freeze: Key | None = None  # the last of its layers that are to stay as they are
    settings: dict[str, Any] = {}


@dataclass(frozen=True)
class Outline:
    """A plan with everything decided and checked. Making one reads no pictures and no weights."""

    architecture: Architecture
    settings: Settings
    examples: int
    frozen: tuple[str, ...]


def outline(plan: Plan, data: Summary, start: Architecture | None) -> Outline:
    if 0 in data.sizes:
        raise CnnvizError(
            "Add more examples: some are needed to validate and to test. 20 or more of each class work well."
        )
    if start is None:
        design = plan.design or defaults.design_for(data)
        architecture = architecture_of(design, defaults.input_for(design, data), data.classes)
    else:
        architecture = refitted(start, data)
        check_size(architecture)
    examples = min(plan.examples or data.sizes[TRAIN], data.sizes[TRAIN])
    try:
        settings = defaults.settings_for(data, examples, architecture, start is not None, plan.settings)
    except ValidationError as error:
        problem = error.errors()[0]
        field = Settings.model_fields.get(str(problem["loc"][0]))
        reason = problem["msg"].removeprefix("Input ")
        raise CnnvizError(
            f"{field.title} {reason}." if field else f"There is no setting {problem['loc'][0]}."
        ) from error
    # A batch may be nearly twice its size, since none is left smaller.
    batch = examples // max(1, examples // settings.batch_size) * (1 + settings.replay)
    if batch * architecture.values > MAX_BATCH_VALUES:
        most = MAX_BATCH_VALUES // architecture.values // 2
        if start is not None and "batch_size" not in plan.settings:  # its layers cannot be made smaller
            return outline(
                plan.model_copy(update={"settings": plan.settings | {"batch_size": most}}), data, start
            )
        raise CnnvizError(
            f"Batches that large would not fit in memory. Set the batch size to {most} or less."
        )
    return Outline(architecture, settings, examples, _frozen(architecture, plan.freeze if start else None))


def check_classes(classes: Sequence[str], counts: Sequence[int]) -> None:
    """`counts` are of each class's training pictures."""
    if empty := [name for name, count in zip(classes, counts, strict=True) if count == 0]:
        raise CnnvizError(f"The class “{empty[0]}” has no examples to train on. Add some, or remove it.")


def check_extra(extra: Summary, data: Summary) -> None:
    if (extra.classes, extra.shape) != (data.classes, data.shape):
        raise CnnvizError(f"“{extra.title}” does not have the same classes and size as “{data.title}”.")
    if extra.spec != data.spec:
        raise CnnvizError(f"The pictures in “{extra.title}” were not prepared like those in “{data.title}”.")
    if not any(extra.sizes):
        raise CnnvizError(f"“{extra.title}” has no examples yet.")


def _frozen(architecture: Architecture, until: str | None) -> tuple[str, ...]:
    if until is None:
        return ()
    position = architecture.layers.index(architecture.layer(until))
    if not any(map(architecture.parameters_in, architecture.layers[position + 1 :])):
        raise CnnvizError(f"With every layer up to “{until}” frozen, nothing would be left to learn.")
    return tuple(layer.name for layer in architecture.layers[: position + 1])


def set_up(
    plan: Plan, dataset: Dataset, start: Network | None, extra: Dataset | None, device: torch.device
) -> Setup:
    decided = outline(plan, dataset.summary, start.architecture if start else None)
    training = dataset["train"]
    check_classes(dataset.classes, training.labels.bincount(minlength=len(dataset.classes)).tolist())
    training = training.sample(decided.examples)
    if extra is not None:
        check_extra(extra.summary, dataset.summary)
        training = _mixed(training, extra.examples)

    if start is None:
        network = Network.untrained(decided.architecture, decided.settings.seed, dataset.title, dataset.name)
    else:
        network = refitted_network(start, dataset.summary, decided.settings.seed)
    return Setup(network.to(device), training, dataset["validation"], decided.settings, decided.frozen)


def _mixed(training: Examples, extra: Examples) -> Examples:
    """Every one of them, whatever its split. A few would be lost among thousands, so they are repeated."""
    wanted = max(len(extra), round(len(training) * EXTRA_SHARE / (1 - EXTRA_SHARE)))
    return Examples.join([training, extra[torch.arange(wanted) % len(extra)]])
