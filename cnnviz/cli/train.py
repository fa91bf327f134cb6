"""`cnnviz train`."""

import argparse
import json
import signal
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import torch
from pydantic import ValidationError

from cnnviz import zoo
from cnnviz.building.design import Design, design_of
from cnnviz.building.presets import PRESETS
from cnnviz.cli import predict, recipes
from cnnviz.datasets import public
from cnnviz.datasets.dataset import Dataset
from cnnviz.datasets.opening import training_data
from cnnviz.errors import CnnvizError, first_problem
from cnnviz.network import choose_device
from cnnviz.network.input_spec import Preparation
from cnnviz.recipes.catalog import RECIPES
from cnnviz.storage.files import check_writable
from cnnviz.storage.workspace import OWNER
from cnnviz.terminal import ProgressBar, agrees, printable, say, with_bar
from cnnviz.training import Run, Settings
from cnnviz.training.advice import advice
from cnnviz.training.plan import Plan, set_up
from cnnviz.training.refitting import check_tunable
from cnnviz.zoo import saved

KINDS: dict[str | None, Preparation] = {"drawings": "handwriting", "photos": "photo"}
SKIPPED_LISTED = 20


def add_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--data", help=f"{', '.join(public.SOURCES)}, a folder, a zip, or data kept in the app")
    add("--kind", choices=KINDS, help="what a folder or a zip holds (default: judge by looking)")
    add("--examples", type=at_least(2), metavar="N", help="train on only this many pictures")
    add = command.add_mutually_exclusive_group().add_argument
    add("--arch", metavar="A", help=f"{', '.join(PRESETS)}, a design's .json file, or a model's layers")
    add("--from", dest="start", metavar="M", help="fine-tune this model")
    add("--recipe", choices=RECIPES, metavar="R", help=f"rebuild a bundled model: {', '.join(RECIPES)}")
    command.add_argument("--freeze", metavar="LAYER", help="in fine-tuning, keep the layers up to this one")
    add = command.add_mutually_exclusive_group(required=True).add_argument
    add("--out", type=Path, metavar="FILE", help="where to save the model")
    add("--name", help="save it among the app's models instead")
    command.add_argument("--force", action="store_true", help="replace a model that is already there")
    command.add_argument("--threads", type=at_least(1), metavar="N", help="CPU threads (default: one a core)")
    add = command.add_argument_group("settings", "Those left out are chosen to suit the data.").add_argument
    for name, field in Settings.model_fields.items():
        choices = get_args(field.annotation) or None
        add(
            f"--{name.replace('_', '-')}",
            choices=choices,
            metavar=None if choices else "N",
            help=field.description,
        )
    command.set_defaults(run=train)


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and int(text) >= least):
            raise argparse.ArgumentTypeError(f"it takes a whole number from {least} up")
        return int(text)

    return count


def read_data(name: str, kind: str | None) -> Dataset:
    dataset, skipped = with_bar("Reading pictures", training_data(name, KINDS.get(kind)))
    for file, reason in skipped[:SKIPPED_LISTED]:
        say(f"Skipped {file}: {reason}")
    if len(skipped) > SKIPPED_LISTED:
        say(f"Skipped {len(skipped) - SKIPPED_LISTED:,} more files.")
    return dataset


def read_design(name: str) -> Design:
    if name in PRESETS:
        if own_file := zoo.saved_in(OWNER).get(name):
            say(f"“{name}” means cnnviz's own design. For your saved model of that name, give {own_file}")
        return PRESETS[name].design
    if name.lower().endswith(".json"):
        try:
            return Design.model_validate_json(Path(name).expanduser().read_text("utf-8-sig"))
        except (OSError, UnicodeDecodeError) as error:
            raise CnnvizError(f"{name} cannot be read as UTF-8 text.") from error
        except ValidationError as error:
            raise CnnvizError(f"{name} is not a design ({first_problem(error)}).") from error
    if name not in zoo.available() | zoo.FAMOUS and not Path(name).expanduser().is_file():
        raise CnnvizError(
            f"There is no architecture “{name}”. Choose from "
            f"{', '.join(PRESETS | zoo.FAMOUS | zoo.available())}."
        )
    return design_of(zoo.layers_named(name))


def destination(args: argparse.Namespace) -> Path:
    """Checked before training, so that no run is lost for want of a place to save it."""
    path: Path = args.out.expanduser() if args.out else saved.path_for(args.name, OWNER)
    check_writable(path)
    if path.exists() and path.stat().st_size and not (args.force or agrees(f"Replace {path}?")):
        raise CnnvizError(f"{path} is already there. Choose another name, or add --force to replace it.")
    return path


def train(args: argparse.Namespace) -> int:
    if args.freeze and not args.start:
        raise CnnvizError("--freeze needs a model to fine-tune. Name one with --from.")
    if not (args.data or args.recipe):
        raise CnnvizError("Say what to train on, as in --data mnist.")
    torch.set_num_threads(args.threads or torch.get_num_threads())
    path, device = destination(args), choose_device(args.device)
    chosen = {name: value for name in Settings.model_fields if (value := getattr(args, name)) is not None}
    if args.recipe and (chosen or args.examples or args.kind):
        raise CnnvizError("A recipe has its own settings. Use --arch to train its layers in another way.")
    if args.recipe:
        return recipes.rebuild(args, path)
    design = read_design(args.arch) if args.arch else None
    plan = Plan(data="", examples=args.examples, design=design, freeze=args.freeze, settings=chosen)
    start = predict.load(args.start, "cpu") if args.start else None
    if start:
        check_tunable(start.architecture)  # before the data is read, which can take minutes
    dataset = read_data(args.data, args.kind)
    setup = set_up(plan, dataset, start, None, device)
    kind = "drawings" if dataset.preparation == "handwriting" else "photos"
    steps = "1 step" if setup.steps == 1 else f"{setup.steps:,} steps"
    say(
        f"Training {setup.start.architecture.parameters:,} weights on {len(setup.training):,} {kind} "
        f"in {len(dataset.classes)} classes, for {steps}. Ctrl+C stops early and saves."
    )

    torch.optim.Adam(
        [torch.zeros(1)]
    )  # the first optimizer spends seconds on imports, which are not training
    stop = threading.Event()
    usual = signal.signal(signal.SIGINT, lambda *_: stop.set())
    run, bar, words = Run(setup), ProgressBar("Training"), ""
    for step, point in enumerate(run, 1):
        if point:
            words = f"loss {point.loss:.3f}, validation {point.validation_accuracy:.1%}"
            if args.json:
                print(json.dumps(asdict(point)), flush=True)
        bar.show(step / setup.steps, words)
        if stop.is_set():
            run.measure()
            break
    signal.signal(signal.SIGINT, usual)
    bar.close()

    outcome = run.conclude(dataset["test"])
    while run.divergence and path.exists():  # the model that is there is worth more than this one
        path = path.with_stem(f"{path.stem}-diverged")
    replace(outcome.network, title=printable(path.stem)[:200]).save(path)
    result = {
        "test_accuracy": outcome.test.accuracy,
        "seconds": outcome.seconds,
        "device": str(device),
        "validation_accuracy": outcome.validation.accuracy,
        "calibration_error": outcome.test.calibration_error,
        "seen": (seen := dataset["test"].copies_in(setup.training)),
        "status": "diverged" if run.divergence else "stopped" if stop.is_set() else "finished",
        "file": str(path),
    }
    if run.divergence:
        say(f"The run diverged. {run.divergence}")
    elif hint := advice(run, outcome):
        say(hint)
    if seen:
        say(f"{seen:,} of the {len(dataset['test']):,} test pictures are also among the training pictures.")
    text = (
        f"Test accuracy {outcome.test.accuracy:.2%}, after {outcome.seconds:.1f} s on {device}. Saved {path}"
    )
    print(json.dumps(result) if args.json else printable(text))
    return int(run.divergence is not None)
