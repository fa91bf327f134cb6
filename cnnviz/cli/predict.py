"""`cnnviz predict`."""

import argparse
import glob
import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from cnnviz import zoo
from cnnviz.cli.named import load
from cnnviz.errors import CnnvizError
from cnnviz.figures.words import probability
from cnnviz.importers.endings import gives_one_number
from cnnviz.importers.questions import how_to_settle
from cnnviz.inputs import Picture, prepare, read_picture
from cnnviz.network import Network
from cnnviz.recipes.counting import DETECTOR, has_several_digits
from cnnviz.recipes.reading import find_in_picture
from cnnviz.terminal import printable, say

SEVERAL = f"There are several digits, and this model reads only one. Use --model {DETECTOR}."


@cache
def detector() -> Network:
    return zoo.load(DETECTOR, "cpu")


def files_named(name: str) -> list[str]:
    """Windows' shells leave ~ and patterns such as *.jpg to the program. A file of that very name wins."""
    if not os.path.lexists(name):
        name = os.path.expanduser(name)  # noqa: PTH111 (Path would respell the name, and raises for ~nobody)
    if os.path.lexists(name) or glob.escape(name) == name:
        return [name]
    # No shell there takes brackets as a pattern, and folders such as "scans [old]" are common.
    for pattern in (name.replace("[", "[[]"), name):
        matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        if files := sorted(filter(os.path.isfile, matches)):
            return files
    return []


def classify(network: Network, picture: Picture) -> dict[str, Any]:
    if (x := prepare(picture, network.architecture.input)) is None:
        return {"label": None, "probabilities": []}
    if has_several_digits(picture, network, detector()):
        return {"label": None, "probabilities": [], "note": SEVERAL}
    trace = network.trace(x)
    return {"label": trace.label, "probabilities": trace.output.tolist()}


def detect(network: Network, picture: Picture) -> dict[str, Any]:
    boxes, scores, labels = (part.tolist() for part in find_in_picture(network, picture))
    found = [
        {"label": network.classes[label], "score": score, "box": [round(x, 1) for x in box]}
        for box, score, label in zip(boxes, scores, labels, strict=True)
    ]
    return {"boxes": found}


def read(network: Network, file: str) -> dict[str, Any]:
    if os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return {"error": f"This is a folder. For the files in it, use {Path(file) / '*'}"}
    try:
        with Path(file).open("rb") as opened:
            return (detect if network.architecture.task == "boxes" else classify)(
                network, read_picture(opened)
            )
    except OSError as error:
        return {"error": f"The file cannot be read: {error.strerror}."}
    except CnnvizError as error:
        return {"error": str(error)}


def in_words(result: dict[str, Any]) -> str:
    if "boxes" in result:
        each = (
            f"{x['label']} ({probability(x['score'])}) at {[round(at) for at in x['box']]}"
            for x in result["boxes"]
        )
        return ", ".join(each) or "nothing here"
    if result["label"] is None:
        return str(result.get("note", "no ink"))
    return f"{result['label']} ({probability(max(result['probabilities']))})"


def results(network: Network, names: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in names:
        if not (files := files_named(name)):
            yield name, {"error": "No file matches this pattern."}
        for file in files:
            yield file, read(network, file)


def predict(args: argparse.Namespace) -> int:
    network = load(model := zoo.DEFAULT if args.model is None else args.model, args.device)
    if gives_one_number(network.architecture):
        raise CnnvizError(
            f"“{model}” gives one number. If that is a logit, import it again with its two --classes."
        )
    if network.architecture.task == "segmentation":
        raise CnnvizError(f"“{model}” is a segmentation, with a class at each pixel. Open it in Explore.")
    if network.architecture.task not in ("classes", "boxes"):
        raise CnnvizError(f"“{model}” is not a classifier or a detector.")
    if unknown := network.architecture.input.unknown:
        raise CnnvizError(f"It is not known how “{model}” takes its pictures. {how_to_settle(unknown)}")
    failed = False
    for file, result in results(network, args.files):
        failed |= "error" in result
        if args.json:
            print(json.dumps({"file": file, **result}), flush=True)
        elif "error" in result:
            say(f"{file}: {result['error']}")
        else:
            print(printable(f"{file}: {in_words(result)}"))
    return int(failed)
