"""How true the data maps are, and what they say of scribbles and of drawn digits.

python -m benchmarks.data_map [--pen-digits pen-digits.jsonl.gz]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor

import cnnviz
from cnnviz.datasets import pen_digits
from cnnviz.datasets.dataset import as_input
from cnnviz.datasets.kept import open_kept
from cnnviz.inputs import Drawing, prepare
from cnnviz.interpret.data import flattened, sample
from cnnviz.interpret.data_map import MAX_VALUES, make_map, stages_of
from cnnviz.server.api.data_map import MAX_POINTS
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish


def scribble(generator: np.random.Generator) -> Drawing:
    """A smooth line through 6 to 15 random points."""
    count = int(generator.integers(6, 16))
    curve = CubicSpline(range(count), generator.uniform(0.1, 0.9, (count, 2)))
    return Drawing([curve(np.linspace(0, count - 1, 12 * count))])


def truth(name: str, drawn: dict[str, list[Drawing]]) -> None:
    network, data = cnnviz.load(name, "cpu"), sample(open_kept("mnist", OWNER, "test"), MAX_POINTS)
    examples = data.dataset.examples[data.rows]
    spec, start = network.architecture.input, None
    real, outputs = network.forward(as_input(examples.images, spec)), dict[str, dict[str, Tensor]]()
    for kind, drawings in drawn.items():
        inputs = (prepare(drawing, spec) for drawing in drawings)
        outputs[kind] = network.forward(torch.stack([x for x in inputs if x is not None]))
    for layer in stages_of(network):
        made = finish(make_map(network, data, layer, start))
        start, points = made.points, torch.from_numpy(made.points)
        around = torch.cdist(points, points).fill_diagonal_(torch.inf).topk(5, largest=False).indices
        voted = (examples.labels[around].mode().values == examples.labels).double().mean()
        print(f"{name}, {layer}: five neighbours on the map give the class for {voted:.1%}")
        for kind, own in outputs.items():
            found = [made.locate(output) for output in own[layer]]
            values, others = (flattened(x[layer], MAX_VALUES) for x in (own, real))
            exact = torch.cdist(values, others).argmin(1)
            same = np.mean([each.nearest[0] == row for each, row in zip(found, exact.tolist(), strict=True)])
            far, alone = (np.mean([each.further_than >= share for each in found]) for share in (0.95, 0.99))
            print(
                f"  {len(found):>5} {kind:<10} far out or near nothing {far:4.0%}, near nothing {alone:4.0%},"
                f" true nearest found {same:6.1%}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pen-digits", type=Path, help="drawn digits, to compare with the scribbles")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    generator = np.random.default_rng(1)
    drawn = {"scribbles": [scribble(generator) for _ in range(500)]}
    if arguments.pen_digits:
        drawn["pen digits"] = [drawing for drawing, _ in pen_digits.load(arguments.pen_digits, "test")]
    for name in ("digits", "lenet5"):
        truth(name, drawn)


if __name__ == "__main__":
    main()
