"""Where `cnnviz train` and `cnnviz import` save their model."""

import argparse
from pathlib import Path

from cnnviz.errors import CnnvizError
from cnnviz.storage import leftovers
from cnnviz.storage.files import check_writable
from cnnviz.storage.workspace import OWNER
from cnnviz.terminal import agrees
from cnnviz.zoo import saved


def add_destination(command: argparse.ArgumentParser) -> None:
    add = command.add_mutually_exclusive_group(required=True).add_argument
    add("--out", type=Path, metavar="FILE", help="where to save the model")
    add("--name", help="save it among the app's models instead")
    command.add_argument("--force", action="store_true", help="replace a model that is already there")


def destination(args: argparse.Namespace) -> Path:
    """Checked before the work, so that none is lost for want of a place to save it."""
    leftovers.clear()  # the server does this by itself
    path: Path = args.out.expanduser() if args.out else saved.path_for(args.name, OWNER)
    check_writable(path)
    if path.exists() and path.stat().st_size and not (args.force or agrees(f"Replace {path}?")):
        raise CnnvizError(f"{path} is already there. Choose another name, or add --force to replace it.")
    return path
