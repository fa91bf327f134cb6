"""`cnnviz train`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import get_args

import torch

from cnnviz.building.presets import PRESETS
from cnnviz.cli import recipes
from cnnviz.cli.destination import add_destination, destination
from cnnviz.cli.training import KINDS, Choices, run_in_terminal
from cnnviz.datasets import public
from cnnviz.errors import CnnvizError
from cnnviz.network import choose_device
from cnnviz.recipes.catalog import RECIPES
from cnnviz.terminal import printable
from cnnviz.training import Point, Settings


def add_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--data",
        help=f"{', '.join(public.SOURCES)}, a folder, a zip, a .csv, .npz or IDX file, or data in the app",
    )
    add("--kind", choices=KINDS, help="what the pictures are (default: judge by looking)")
    add("--examples", type=at_least(2), metavar="N", help="train on only this many pictures")
    add = command.add_mutually_exclusive_group().add_argument
    add("--arch", metavar="A", help=f"{', '.join(PRESETS)}, a design's .json file, or a model's layers")
    add("--from", dest="start", metavar="M", help="fine-tune this model, such as resnet18")
    add("--recipe", choices=RECIPES, metavar="R", help=f"rebuild a bundled model: {', '.join(RECIPES)}")
    add = command.add_mutually_exclusive_group().add_argument
    add("--unfreeze", action="store_true", help="after a new last layer, train the blocks before it too")
    add("--freeze", metavar="LAYER", help="in fine-tuning, keep the layers up to this one, or none")
    add_destination(command)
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


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and int(text) >= least):
            raise argparse.ArgumentTypeError(f"it takes a whole number from {least} up")
        return int(text)

    return count


def train(args: argparse.Namespace) -> int:
    if not (args.data or args.recipe):
        raise CnnvizError("Say what to train on, as in --data mnist.")
    torch.set_num_threads(args.threads or torch.get_num_threads())
    path, device = destination(args), choose_device(args.device)
    chosen = {name: value for name in Settings.model_fields if (value := getattr(args, name)) is not None}
    if args.recipe and (chosen or args.examples or args.kind or args.freeze or args.unfreeze):
        raise CnnvizError("A recipe has its own settings. Use --arch to train its layers in another way.")
    if args.recipe:
        return recipes.rebuild(args, path)
    choices = Choices(
        args.arch, args.start, args.freeze, args.unfreeze, args.examples, args.kind, args.device, chosen
    )
    trained = run_in_terminal(args.data, choices, print_point if args.json else None)
    outcome, diverged = trained.outcome, trained.status == "diverged"
    while diverged and path.exists():  # the model that is there is worth more than this one
        path = path.with_stem(f"{path.stem}-diverged")
    replace(outcome.network, title=printable(path.stem)[:200]).save(path)
    result = {
        "test_accuracy": outcome.test.accuracy,
        "seconds": outcome.seconds,
        "device": str(device),
        "validation_accuracy": outcome.validation.accuracy,
        "calibration_error": outcome.test.calibration_error,
        "seen": trained.seen,
        "status": trained.status,
        "file": str(path),
    }
    print(json.dumps(result) if args.json else printable(f"{trained} Saved {path}"))
    return int(diverged)


def print_point(point: Point) -> None:
    print(json.dumps(asdict(point)), flush=True)
