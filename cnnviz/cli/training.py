"""Training with a progress bar, for `cnnviz train` and for `cnnviz.train`."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from pydantic import ValidationError

from cnnviz.cli.named import Model, load, read_design
from cnnviz.datasets.dataset import Dataset, Examples
from cnnviz.datasets.opening import key_of, training_data
from cnnviz.errors import CnnvizError, first_problem
from cnnviz.network import Network, choose_device
from cnnviz.network.input_spec import Preparation
from cnnviz.terminal import ProgressBar, say, say_skipped, stop_key, with_bar
from cnnviz.training import Outcome, Point, Setup
from cnnviz.training.advice import advice
from cnnviz.training.fine_tuning import begin
from cnnviz.training.freezing import NO_LAYERS, weights_to_learn
from cnnviz.training.plan import Plan, set_up
from cnnviz.training.refitting import check_tunable
from cnnviz.training.result import Ending

KINDS: dict[str | None, Preparation] = {"drawings": "handwriting", "photos": "photo"}


@dataclass(frozen=True)
class Choices:
    """The command's options, which are the function's keywords."""

    arch: Model | None
    start: Model | None
    freeze: str | None
    unfreeze: bool
    examples: int | None
    kind: str | None
    device: str | None
    settings: dict[str, Any]
    classes: Sequence[str] | None = None


@dataclass(frozen=True)
class Trained:
    outcome: Outcome
    status: Ending
    tested: int  # pictures
    seen: int  # test pictures that have a copy among the training pictures

    def __str__(self) -> str:
        outcome = self.outcome
        return (
            f"Test accuracy {outcome.test.accuracy:.2%} of {self.tested:,} pictures, "
            f"after {outcome.seconds:.1f} s on {outcome.network.device}."
        )


def train(
    data: Any,
    *,
    arch: Model | None = None,
    start: Model | None = None,
    freeze: str | None = None,
    unfreeze: bool = False,
    classes: Sequence[str] | None = None,
    kind: Literal["drawings", "photos"] | None = None,
    examples: int | None = None,
    device: str | None = None,
    settings: dict[str, Any] | None = None,
    **more_settings: Any,
) -> Network:
    """Train a classifier as `cnnviz train` does, and return it calibrated.

    `data` is a Dataset, a DataLoader, (images, labels), a path or a data set's name. `classes` names labels
    that are numbers. `arch` is the layers to train from scratch, and `start` a model to fine-tune, such as
    "resnet18". Settings such as `epochs=3` or `rate=0.01` replace those that are chosen to suit the data.
    """
    chosen = (settings or {}) | more_settings
    choices = Choices(arch, start, freeze, unfreeze, examples, kind, device, chosen, classes)
    # The caller may have switched gradients off, and their own random numbers should carry on undisturbed.
    with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng(devices=[]):
        trained = run_in_terminal(data, choices)
    say(str(trained))
    network = trained.outcome.network  # it is named after its data, where that has a name
    return network if isinstance(data, str | os.PathLike) else replace(network, title="Your network")


def run_in_terminal(data: Any, choices: Choices, on_point: Callable[[Point], None] | None = None) -> Trained:
    device = choose_device(choices.device)
    plan, start = _plan(choices)  # before the data is read, which can take minutes
    dataset = _read_data(data, choices)
    setup, test = set_up(plan, dataset, start, None, device), dataset["test"]
    if not dataset.name and choices.classes is None:  # the app then knows which of its data this learnt from
        setup = replace(setup, start=replace(setup.start, dataset=key_of(data)))
    say(_in_words(setup, dataset))

    run = with_bar("Making features", begin(setup, dataset))
    words = ""
    with closing(ProgressBar("Training")) as bar, _stopped_by_ctrl_c() as stop:
        for step, point in enumerate(run, 1):
            if point:
                words = f"loss {point.loss:.3f}, validation {point.validation_accuracy:.1%}"
                if on_point:
                    on_point(point)
            bar.show(step / setup.steps, words)
            if stop.is_set():
                run.measure()
                break
    if stop.is_set():
        say(f"Stopped early, at step {step:,} of {setup.steps:,}. The model is kept as it was then.")

    outcome = run.conclude(test)
    if run.divergence:
        say(f"The run diverged. {run.divergence}")
    elif hint := advice(run, outcome):
        say(hint)
    if seen := test.copies_in(setup.training):
        say(f"{seen:,} of the {len(test):,} test pictures are also among the training pictures.")
    status: Ending = "diverged" if run.divergence else "stopped" if stop.is_set() else "finished"
    return Trained(outcome, status, len(test), seen)


def _plan(choices: Choices) -> tuple[Plan, Network | None]:
    if choices.arch is not None and choices.start is not None:
        raise CnnvizError("Give either layers to train from scratch (arch) or a model to fine-tune (start).")
    if choices.start is None and (choices.freeze is not None or choices.unfreeze):
        raise CnnvizError("Freezing needs a model to fine-tune. Name one with --from, or start= in Python.")
    if choices.freeze is not None and choices.unfreeze:
        raise CnnvizError("Give either the last layer to freeze, or unfreeze, which chooses one.")
    if choices.kind not in (None, *KINDS):
        raise CnnvizError(f"The kind is {' or '.join(map(str, KINDS))}, not “{choices.kind}”.")
    if not all(isinstance(x, Network | str | os.PathLike | None) for x in (choices.arch, choices.start)):
        raise CnnvizError("A model is a name, a file or a Network. cnnviz.from_torch makes one of a module.")

    design = None if choices.arch is None else read_design(choices.arch)
    start, freeze = None, choices.freeze
    if choices.start is not None:
        start = choices.start if isinstance(choices.start, Network) else load(str(choices.start), "cpu")
        check_tunable(start.architecture)
        if freeze == "none" and freeze not in start.architecture.shapes:
            freeze = NO_LAYERS
    try:
        plan = Plan(
            data="",
            examples=choices.examples,
            design=design,
            freeze=freeze,
            unfreeze=choices.unfreeze,
            settings=choices.settings,
        )
    except ValidationError as error:
        raise CnnvizError(f"That cannot be trained ({first_problem(error)}).") from error
    return plan, start


def _read_data(data: Any, choices: Choices) -> Dataset:
    dataset, skipped = with_bar("Reading pictures", training_data(data, KINDS.get(choices.kind)))
    say_skipped(skipped)
    return dataset if choices.classes is None else _named(dataset, choices.classes)


def _named(dataset: Dataset, given: Sequence[str]) -> Dataset:
    """Label 0 gets the first name, and so on."""
    names = tuple(map(str, given))
    if isinstance(given, str) or len(set(names)) < len(names):
        raise CnnvizError("classes is a list of names, all different, with label 0's first.")
    if names == dataset.classes:
        return dataset
    if not all(label.isdecimal() for label in dataset.classes):
        raise CnnvizError("classes names labels that are numbers, but this data's have names already.")
    if (highest := max(map(int, dataset.classes))) >= len(names):
        raise CnnvizError(
            f"There is a label {highest}, but the {len(names)} classes name labels 0 to {len(names) - 1}."
        )
    if unused := [name for label, name in enumerate(names) if label not in map(int, dataset.classes)]:
        raise CnnvizError(f"The class “{unused[0]}” has no examples to train on. Add some, or remove it.")
    labels = torch.tensor([int(label) for label in dataset.classes])[dataset.examples.labels]
    return replace(dataset, classes=names, examples=Examples(dataset.examples.images, labels), name=None)


def _in_words(setup: Setup, dataset: Dataset) -> str:
    architecture = setup.start.architecture
    kind = "drawings" if dataset.preparation == "handwriting" else "photos"
    data = f"{len(setup.training):,} {kind} in {len(dataset.classes)} classes"
    weights = f"{weights_to_learn(architecture, tuple(setup.frozen)):,} weights"
    if setup.last_layer == "only":
        _, height, width = architecture.input.shape
        return f"Training a new last layer of {weights} on {data}, at {width}×{height} pixels."
    first = "a new last layer, and then " if setup.last_layer else ""
    steps = "1 step" if setup.steps == 1 else f"{setup.steps:,} steps"
    stopping = f"Press {stop_key()} to end early and keep the model."
    return f"Training {first}{weights} on {data}, for {steps}. {stopping}"


@contextmanager
def _stopped_by_ctrl_c() -> Iterator[threading.Event]:
    """A notebook's stop button sends the same signal. Only the main thread can listen for it."""
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    usual = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, usual)
