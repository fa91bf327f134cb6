"""`cnnviz train --recipe` and `cnnviz score`, for the bundled models."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from cnnviz.errors import CnnvizError
from cnnviz.network import Network, choose_device
from cnnviz.recipes.catalog import RECIPES, Recipe
from cnnviz.terminal import printable, say, with_bar


def _data(args: argparse.Namespace, recipe: Recipe) -> Path | None:
    if args.data is None and "digit" in recipe.dataset:
        say("With no --data for the pen digits, the scenes are of MNIST's digits alone.")
    if args.data is not None and not Path(args.data).expanduser().exists():
        raise CnnvizError(f"There is no file or folder at {args.data}.")
    return None if args.data is None else Path(args.data).expanduser()


def _report(args: argparse.Namespace, figures: dict[str, Any]) -> int:
    lines = (f"{name}: {f'{x:.4f}' if isinstance(x, float) else printable(x)}" for name, x in figures.items())
    print(json.dumps(figures) if args.json else "\n".join(lines))
    return 0


def rebuild(args: argparse.Namespace, path: Path) -> int:
    recipe, device, began = RECIPES[args.recipe], choose_device(args.device), time.perf_counter()
    data = _data(args, recipe)
    network = with_bar("Training", recipe.build(recipe.untrained(device), data))
    seconds = time.perf_counter() - began
    network.save(path)
    figures = with_bar("Testing", recipe.score(network, data))
    return _report(args, figures | {"seconds": seconds, "device": str(device), "file": str(path)})


def score(args: argparse.Namespace, network: Network, recipe: Recipe) -> int:
    return _report(args, with_bar("Testing", recipe.score(network, _data(args, recipe))))
