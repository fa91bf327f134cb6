"""`cnnviz score`."""

import argparse
import json
from typing import Any

from cnnviz.cli import recipes
from cnnviz.cli.named import load
from cnnviz.datasets import pen_digits
from cnnviz.errors import CnnvizError
from cnnviz.evaluation import Evaluation
from cnnviz.figures.words import probability
from cnnviz.importers.evaluating import evaluated
from cnnviz.network.printing import table
from cnnviz.recipes.catalog import recipe_of
from cnnviz.terminal import printable

MISTAKES_LISTED = 10


def score(args: argparse.Namespace) -> int:
    try:
        return _score(args)
    except CnnvizError as error:
        if args.json:
            print(json.dumps({"error": str(error)}))
        raise


def _score(args: argparse.Namespace) -> int:
    network = load(args.model, args.device)
    recipe = recipe_of(network)
    if recipe and (not args.data or network.architecture.task != "classes" or pen_digits.is_at(args.data)):
        return recipes.score(args, network, recipe)
    evaluation, part = evaluated(network, args.data, args.model)
    if not args.json:
        print(printable(f"“{evaluation.title}”: {'all its' if part == 'all' else f'its {part}'} pictures"))
        print("\n".join(map(printable, _in_words(evaluation))))
        return 0
    figures = _figures(evaluation) | {"part": part}
    if recipe and recipe.dataset == "cifar10":  # the key under which `objects` is scored without --data
        figures["test_accuracy"] = evaluation.accuracy
    print(json.dumps(figures))
    return 0


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    def shares(values: list[float]) -> list[float | None]:
        return [x if x >= 0 else None for x in values]  # JSON has no NaN

    return {
        "accuracy": evaluation.accuracy,
        "count": evaluation.count,
        "classes": evaluation.classes,
        "confusion": evaluation.confusion.tolist(),
        "precision": shares(evaluation.precision.tolist()),
        "recall": shares(evaluation.recall.tolist()),
        "calibration_error": evaluation.calibration.error,
        "notes": evaluation.notes,
        "mistakes": [mistake._asdict() for mistake in evaluation.mistakes],
        "skipped": [{"file": path, "reason": reason} for path, reason in evaluation.skipped],
    }


def _in_words(evaluation: Evaluation) -> list[str]:
    rows = [
        [printable(x.name), printable(x.label), printable(x.predicted), probability(x.confidence)]
        for x in evaluation.mistakes[:MISTAKES_LISTED]
    ]
    mistakes = table(["most confident mistakes", "true", "predicted", "confidence"], rows, text_columns=3)
    return f"{evaluation!r}\n\n{mistakes if rows else ''}".strip().split("\n")
