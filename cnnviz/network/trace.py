"""The record of one forward pass. Every view reads one of these."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.architecture import Architecture
from cnnviz.network.explanation import Explanation, Index
from cnnviz.network.layers.base import Cell, Layer, Weights, shape_text
from cnnviz.network.printing import Displayed, number, table


class Trace(Mapping[str, Tensor], Displayed):
    """Each layer's output by name, on the CPU and with no batch axis. "input" is there too."""

    def __init__(
        self,
        architecture: Architecture,
        weights_of: Callable[[Layer], Weights],
        outputs: Mapping[str, Tensor],
    ) -> None:
        self.architecture = architecture
        self._weights_of = weights_of
        self._outputs = outputs

    def __getitem__(self, name: str) -> Tensor:
        return self._outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        rows = [
            [name, shape_text(x.shape), *(number(float(value)) for value in (x.min(), x.mean(), x.max()))]
            for name, x in self.items()
        ]
        heading = f"Trace of {len(self.architecture.layers):,} layers"
        if self.architecture.task == "classes":
            heading += f": “{self.label}”, with probability {number(float(self.output.max()))}"
        return f"{heading}\n{table(['layer', 'shape', 'min', 'mean', 'max'], rows, text_columns=1)}"

    @property
    def output(self) -> Tensor:
        """The main output."""
        return self[self.architecture.layers[-1].name]

    @property
    def outputs(self) -> dict[str, Tensor]:
        """Every output by its layer's name, the main one first."""
        return {name: self[name] for name in self.architecture.outputs}

    @property
    def label(self) -> str:
        """A classifier's most probable class. Several sigmoids can round to 1, so the scores decide."""
        if self.architecture.task == "segmentation":
            raise CnnvizError(
                "A segmentation has a class at each pixel. trace.output.argmax(0) gives their numbers."
            )
        return self.architecture.classes[int(self[self.architecture.scores].argmax())]

    def explain(self, name: str, index: Index | int) -> Explanation:
        """How `trace[name][index]` was computed."""
        layer = self.architecture.layer(name)
        index = tuple(map(int, index if np.iterable(index) else [index]))
        self.architecture.check_cell(name, index)
        inputs = [self[source] for source in layer.inputs]
        weights = {key: tensor.detach() for key, tensor in self._weights_of(layer).items()}
        regions = layer.reads(index, self.architecture.shapes_into(layer))
        cell = Cell(index, float(self[name][index]), inputs, weights, regions)
        return replace(layer.explain(cell), layer=name, index=index)
