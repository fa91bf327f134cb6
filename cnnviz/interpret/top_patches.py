"""The patches of real pictures that excite each channel of a layer most."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets.kept import Kept
from cnnviz.interpret.channels import Patch, gradient, middle_cell, noise, output_of
from cnnviz.interpret.data import batch_size, inputs_of
from cnnviz.network import Architecture, Network
from cnnviz.network.geometry import layouts_of, receptive_field
from cnnviz.work import Work

COUNT = 9
SMALL_FIELD = 32  # pixels. A receptive field up to this wide is shown whole
LEAST_SIDE = 24  # of a wider one, at least this much is shown, or nothing could be recognised
EFFECTIVE_SHARE = 0.8  # of the squared gradient, that the effective receptive field holds
MOST_SEARCHED = 10_000  # pictures
MULTIPLY_ADDS = 3 * 10**11  # for one search of a test set: several seconds on one core


class Pictures(NamedTuple):
    """Where to look for patches."""

    total: int
    inputs: Callable[[Tensor], Tensor]  # a batch for the network, given the pictures' numbers
    name: Callable[[int], str]


def listed(named: Sequence[tuple[str, Tensor]]) -> Pictures:
    return Pictures(len(named), lambda rows: torch.stack([named[i][1] for i in rows]), lambda i: named[i][0])


def from_data(network: Network, data: Kept) -> Pictures:
    """All of its pictures or, for a large network, some at even steps, since they may be sorted by class."""
    architecture = network.architecture
    total = min(len(data.rows), MOST_SEARCHED, max(100, MULTIPLY_ADDS // max(architecture.multiply_adds, 1)))
    places = torch.arange(total) * len(data.rows) // total

    def inputs(numbers: Tensor) -> Tensor:
        return inputs_of(data, data.rows[places[numbers]], architecture.input)

    def name(number: int) -> str:
        """A person's own pictures have no numbers that they could look up, so they go by their classes."""
        place = int(places[number])
        return f"no. {place + 1}" if data.summary.name else data.classes[data.label_of(int(data.rows[place]))]

    return Pictures(total, inputs, name)


class Peaks(NamedTuple):
    """Each has a column for every channel, and a row for each of its best pictures, strongest first."""

    values: Tensor
    pictures: Tensor
    places: Tensor  # of the strongest cell in that picture's map, in reading order
    lowest: Tensor  # one row only: the weakest cell of any picture


def find_peaks(network: Network, layer: str, pictures: Pictures) -> Work[Peaks]:
    """One search serves all of a layer's channels."""
    none = torch.empty(0, network.architecture.shapes[layer][0])
    best, lowest = [none, none.long(), none.long()], torch.full((1, none.shape[1]), torch.inf)
    for first in range(0, pictures.total, batch_size(network)):
        rows = torch.arange(first, min(first + batch_size(network), pictures.total))
        output = output_of(network, layer, pictures.inputs(rows))
        cells = output.reshape(*output.shape[:2], -1)
        values, places = (x.cpu() for x in cells.max(2))
        lowest = lowest.minimum(cells.amin((0, 2)).cpu())
        found = (values, rows[:, None].expand_as(places), places)
        both = [torch.cat(parts) for parts in zip(best, found, strict=True)]
        order = both[0].topk(min(COUNT, len(both[0])), dim=0).indices
        best = [part.gather(0, order) for part in both]
        yield (first + len(rows)) / pictures.total
    return Peaks(best[0], best[1], best[2], lowest)


def effective_side(network: Network, layer: str) -> Work[int]:
    """The side of the square round a cell that holds most of its gradient, on pictures of noise.

    A deep cell can read the whole picture, but it depends mostly on the middle of what it reads.
    """
    architecture, spec = network.architecture, network.architecture.input
    _, row, column = middle_cell(architecture, layer, 0)
    energy = torch.zeros(spec.shape[1:])
    for seed in range(2):
        x = spec.normalize(noise(1, *spec.shape, seed=seed)).requires_grad_()
        values = output_of(network, layer, x)[0, :, row, column].cpu()
        mixed = values @ (noise(len(values), seed=seed) - 0.5)  # one backward pass for all the channels
        energy += gradient(network, mixed, x)[0].square().sum(0)
        yield (seed + 1) / 2
    rows, columns = (
        (torch.arange(length) - (sweep.first + sweep.stride * i)).abs()
        for length, sweep, i in zip(energy.shape, layouts_of(architecture)[layer], (row, column), strict=True)
    )
    distances, order = torch.maximum(rows[:, None], columns).flatten().sort()
    held = energy.flatten()[order].cumsum(0)
    return int(2 * distances[int((held < EFFECTIVE_SHARE * held[-1]).sum())]) + 1


def side_to_show(network: Network, layer: str) -> Work[int]:
    """The most of a cell's receptive field that a patch shows, in pixels."""
    architecture = network.architecture
    if all(length == 1 for length in architecture.shapes[layer][1:]):  # as a class's score is
        return max(architecture.input.shape[1:])
    if max(sweep.span for sweep in layouts_of(architecture)[layer]) <= SMALL_FIELD:
        return SMALL_FIELD
    return max((yield from effective_side(network, layer)), LEAST_SIDE)


def patch_at(
    architecture: Architecture, layer: str, cell: tuple[int, ...], side: int
) -> tuple[range, range, bool]:
    """The rows and columns to show for a cell, and whether they are all that it reads."""
    if (field := receptive_field(architecture, layer, cell)) is None:
        return range(architecture.input.shape[1]), range(architecture.input.shape[2]), True

    def middle(axis: int) -> range:
        read = field[1 + axis]
        if len(read) <= side:
            return read
        sweep = layouts_of(architecture)[layer][axis]
        start = round(sweep.first + sweep.stride * cell[1 + axis] - (side - 1) / 2)
        return read[min(max(start - read.start, 0), len(read) - side) :][:side]

    rows, columns = middle(0), middle(1)
    return rows, columns, (rows, columns) == field[1:]


def top_patches(
    architecture: Architecture,
    layer: str,
    channel: int,
    searches: Sequence[tuple[Pictures, Peaks]],
    side: int,
    count: int = COUNT,
) -> list[tuple[str, Patch]]:
    """The strongest that those searches found, at most one a picture, each with its picture's name."""
    found = [
        (value, pictures, number, place)
        for pictures, peaks in searches
        for value, number, place in zip(*(part[:, channel].tolist() for part in peaks[:3]), strict=True)
    ]
    lowest = min(float(peaks.lowest[0, channel]) for _, peaks in searches)
    if len(found) > 1 and all(value - lowest == 0 for value, *_ in found):
        return []  # it gives one value whatever it sees, as a map that is switched off does
    patches = []
    for value, pictures, number, place in sorted(found, key=lambda peak: -peak[0])[:count]:
        cell = (channel, *map(int, np.unravel_index(place, architecture.shapes[layer][1:])))
        x = pictures.inputs(torch.tensor([number]))[0]
        patches.append((pictures.name(number), Patch(value, x, *patch_at(architecture, layer, cell, side))))
    return patches
