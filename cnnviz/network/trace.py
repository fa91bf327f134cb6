"""The record of one forward pass. Every view reads one of these."""

from collections.abc import Callable, Iterator, Mapping

from torch import Tensor

from cnnviz.network.architecture import Architecture
from cnnviz.network.explanation import Explanation, Index
from cnnviz.network.layers.base import Cell, Layer, Weights


class Trace(Mapping[str, Tensor]):
    """Each layer's output by name, on the CPU and with no batch axis. "input" is there too."""

    def __init__(
        self, architecture: Architecture, weights_of: Callable[[Layer], Weights], outputs: dict[str, Tensor]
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

    @property
    def output(self) -> Tensor:
        return self[self.architecture.layers[-1].name]

    @property
    def label(self) -> str:
        """A classifier's most probable class. Several sigmoids can round to 1, so the scores decide."""
        return self.architecture.classes[int(self[self.architecture.scores].argmax())]

    def explain(self, name: str, index: Index) -> Explanation:
        """How the cell at `index` of a layer's output was computed."""
        layer, index = self.architecture.layer(name), tuple(map(int, index))
        self.architecture.check_cell(name, index)
        inputs = [self[source] for source in layer.inputs]
        weights = {key: tensor.detach().cpu() for key, tensor in self._weights_of(layer).items()}
        region = layer.reads(index, self.architecture.shape_into(layer))
        return layer.explain(Cell(index, float(self[name][index]), inputs, weights, region))
