"""Recognizing an activation by its curve.

Exporters write SiLU as x × sigmoid(x), and GELU in half a dozen ways. So each step that works cell by cell
keeps its recipe, and the steps so far become one layer as soon as they draw the curve of a known activation.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from cnnviz.importers.nodes import UNNAMED, Value
from cnnviz.network import layers as kinds
from cnnviz.network.layers.activations import Activation

MOST_STEPS = 24
Recipe = tuple[Callable[..., Tensor], Sequence[Value | Tensor]]

# Far out as well, so that a ReLU that is cut off at 100 does not pass for a plain one.
_FAR = torch.logspace(1, 9, 17, dtype=torch.float64)
XS = torch.cat([-_FAR.flip(0), torch.arange(-80, 81, dtype=torch.float64) / 10, _FAR])
WITHOUT_SETTINGS = (
    *(kinds.ReLU, kinds.ReLU6, kinds.SiLU, kinds.GELU, kinds.Mish),
    *(kinds.Hardswish, kinds.Hardsigmoid, kinds.Sigmoid, kinds.Tanh),
)


def as_activation(recipe: Recipe) -> tuple[Activation, Value] | None:
    """The activation that this step completes, and the value that it is applied to."""
    sources = [x for x in recipe[1] if isinstance(x, Value)]
    for source in sources:  # which grows, so the nearest are tried first
        ys = _result(recipe, {id(source): XS})
        if ys is not None and (activation := _recognized(ys.double())):
            return activation, source
        if source.recipe and len(sources) < MOST_STEPS:
            sources += [x for x in source.recipe[1] if isinstance(x, Value) and x not in sources]
    return None


def _result(recipe: Recipe, known: dict[int, Tensor | None]) -> Tensor | None:
    """What a recipe gives from the values that are `known` by their ids, or None if it needs others."""
    terms = []
    for term in recipe[1]:
        if id(term) not in known:
            known[id(term)] = None
            if isinstance(term, Tensor):
                known[id(term)] = term.double().reshape(()) if term.numel() == 1 else None
            elif term.recipe and len(known) <= 2 * MOST_STEPS:
                known[id(term)] = _result(term.recipe, known)
        if (found := known[id(term)]) is None:
            return None
        terms.append(found)
    return recipe[0](*terms)


def _recognized(ys: Tensor) -> Activation | None:
    if ys.shape != XS.shape or not ys.isfinite().all():
        return None
    slope, floor = (float(f"{float(x):.7g}") for x in (ys[0] / XS[0], -ys[0]))
    candidates: list[Activation] = [
        *(kind(UNNAMED) for kind in WITHOUT_SETTINGS),
        kinds.GELU(UNNAMED, "tanh"),
        kinds.ELU(UNNAMED, floor),
    ]
    if 0 < slope < 1:
        candidates.append(kinds.LeakyReLU(UNNAMED, slope))
    for candidate in candidates:
        theirs = candidate.function(XS)
        # A floor of 1e-12 is there to keep a divisor from 0, so it must not pass for a ReLU.
        if torch.allclose(theirs, ys, 1e-6, 1e-6) and (theirs[XS == 0] == 0) == (ys[XS == 0] == 0):
            return candidate
    return None
