"""Occlusion (Zeiler and Fergus, 2014): cover each part of the input, and see what the class loses."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.interpret.channels import output_of
from cnnviz.interpret.data import batch_size
from cnnviz.network import Network
from cnnviz.work import Early, Work

PATCHES_ACROSS = 7
PASSES = (2 * PATCHES_ACROSS - 1) ** 2  # about, since the patches overlap by half
PREVIEW_STEPS = (4, 2)  # a coarse map has every fourth patch each way, and the next one every second


def spans(length: int) -> Tensor:
    """A row for each patch along an axis, with 1 where it lies. The last is flush with the edge."""
    size = max(length // PATCHES_ACROSS, 1)
    starts = torch.tensor(sorted({*range(0, length - size, max(size // 2, 1)), length - size}))
    offsets = torch.arange(length) - starts[:, None]
    return ((offsets >= 0) & (offsets < size)).float()


def widened(patches: Tensor) -> Tensor:
    """Spans that leave no gap between them: each pixel goes to the patch whose middle is nearest."""
    places = torch.arange(patches.shape[1]).float()
    middles = patches @ places / patches.sum(1)
    return F.one_hot((places - middles[:, None]).abs().argmin(0), len(patches)).T.float()


def spread(falls: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """From a value for each patch to the mean, at each pixel, of the patches that cover it."""
    return rows.T @ falls @ columns / rows.sum(0).outer(columns.sum(0))


def occlusion(
    network: Network, x: Tensor, target: int, preview: Callable[[Tensor], object] | None = None
) -> Work[Tensor]:
    """For each pixel, the mean fall in the class's score over the patches that cover it.

    Coarse maps, from some of the same patches, are given to `preview`. What it makes of them is yielded.
    """

    def scores(batch: Tensor) -> Tensor:
        return output_of(network, network.architecture.scores, batch)[:, target].cpu()

    spec, rows, columns = network.architecture.input, spans(x.shape[1]), spans(x.shape[2])
    whole, cover = scores(x[None]), spec.normalize(torch.full_like(x, spec.blank))
    falls = torch.zeros(len(rows), len(columns))
    tried = torch.zeros_like(falls, dtype=torch.bool)
    for step in (*PREVIEW_STEPS, 1) if preview else (1,):
        patches = step * (~tried[::step, ::step]).nonzero()
        for first in range(0, len(patches), size := batch_size(network)):
            i, j = patches[first : first + size].T
            masks = rows[i, None, :, None] * columns[j, None, None, :]
            falls[i, j], tried[i, j] = whole - scores(torch.where(masks == 1, cover, x)), True
            yield float(tried.float().mean())
        if preview and step > 1:
            coarse = spread(falls[::step, ::step], widened(rows[::step]), widened(columns[::step]))
            yield Early(float(tried.float().mean()), preview(coarse))
    return spread(falls, rows, columns)
