"""Two classifiers' answers for the same pictures."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from cnnviz.evaluation.results import Evaluation


def _only(evaluation: Evaluation, rows: Tensor) -> Evaluation:
    places = torch.isin(evaluation.rows, rows).nonzero().flatten()
    places = places[evaluation.rows[places].argsort()]
    return replace(
        evaluation,
        rows=evaluation.rows[places],
        labels=evaluation.labels[places],
        predictions=evaluation.predictions[places],
        confidences=evaluation.confidences[places],
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each mask has a value for each picture."""

    first: Evaluation
    second: Evaluation

    @classmethod
    def of(cls, first: Evaluation, second: Evaluation) -> "Comparison":
        """On the pictures that both were scored on. A model for ink, say, skips one that has none."""
        return cls(_only(first, second.rows), _only(second, first.rows))

    @cached_property
    def disagree(self) -> Tensor:
        """Each model may have its classes in an order of its own, so their numbers cannot be compared."""
        first, second = self.first, self.second
        numbers = {name: number for number, name in enumerate(second.classes)}
        in_second = torch.tensor([numbers.get(name, -1) for name in first.classes])
        in_second[first.labels] = second.labels  # one class of the data, however each model spells it
        both_wrong = ~first.right & ~second.right
        return (first.right != second.right) | both_wrong & (
            in_second[first.predictions] != second.predictions
        )

    @property
    def only_first_right(self) -> Tensor:
        return self.first.right & ~self.second.right

    @property
    def only_second_right(self) -> Tensor:
        return self.second.right & ~self.first.right

    def most_confident(self, chosen: Tensor) -> Tensor:
        """The places of the chosen pictures, from those where even the less confident model is surest."""
        places = chosen.nonzero().flatten()
        lower = torch.minimum(self.first.confidences, self.second.confidences)
        return places[lower[places].argsort(descending=True, stable=True)]
