"""A search for a digit that some members misread and their vote reads rightly."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import Drawing, prepare
from cnnviz.network import InputSpec, Network

LEANS = (0.15, -0.15, 0.3, -0.3, 0.45, -0.45)  # sideways, for each unit of height


class Candidate(NamedTuple):
    digit: int
    drawing: Drawing
    x: Tensor


def leaning(drawing: Drawing, lean: float) -> Drawing:
    shear = np.array([[1, 0], [-lean, 1]])
    return Drawing([((stroke - 0.5) @ shear + 0.5).round(3) for stroke in drawing.strokes])


@cache
def candidates(spec: InputSpec) -> list[Candidate]:
    """The gallery's ten digits, leaning more and more."""
    drawn = [(int(name), leaning(drawing, lean)) for lean in LEANS for name, drawing in DIGITS.items()]
    return [Candidate(digit, one, x) for digit, one in drawn if (x := prepare(one, spec)) is not None]


@lru_cache(maxsize=64)
def corrected_by_vote(members: tuple[Network, ...]) -> Candidate | None:
    """The first candidate that most members read rightly, but not all."""
    every = candidates(members[0].architecture.input)
    batch, digits = torch.stack([one.x for one in every]), torch.tensor([one.digit for one in every])
    answers = torch.stack([member.forward(batch)["softmax"].argmax(1) for member in members])
    right = (answers == digits).sum(0).tolist()
    return next((one for one, n in zip(every, right, strict=True) if n < len(members) < 2 * n), None)
