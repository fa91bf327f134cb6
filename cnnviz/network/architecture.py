"""A network without its weights: the input, the layers and what the output means."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Literal

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Index, Region, Shape
from cnnviz.network.input_spec import InputSpec
from cnnviz.network.layers import Layer, Sigmoid, Softmax
from cnnviz.network.layers.base import shape_text

INPUT = "input"
Task = Literal["classes", "boxes", "points", "image", "segmentation"]

# A small file can describe a huge network. NASNet-A Large has 1,271 layers, and 336 million values
# in a trace.
MAX_LAYERS = 5000
MAX_VALUES = 500_000_000


def shape_after(layer: Layer, shapes: Mapping[str, Shape]) -> Shape:
    """A layer's output, given those of the layers before it. The error says why it does not fit."""
    if layer.name in shapes:
        raise CnnvizError("its name is already taken")
    if unknown := [name for name in layer.inputs if name not in shapes]:
        raise CnnvizError(f"it reads “{unknown[0]}”, which does not come before it")
    return layer.fit([shapes[name] for name in layer.inputs])


class Architecture:
    """Layers in the order that they run. Building one checks that they fit together."""

    def __init__(
        self, input: InputSpec, layers: Sequence[Layer], classes: Sequence[str] = (), task: Task = "classes"
    ) -> None:
        if not 1 <= len(layers) <= MAX_LAYERS:
            raise CnnvizError(f"A network has from 1 to {MAX_LAYERS:,} layers, not {len(layers):,}.")
        self.input, self.classes, self.task = input, tuple(classes), task
        before = [INPUT, *(layer.name for layer in layers[:-1])]
        self.layers = tuple(
            replace(layer, inputs=layer.inputs or (name,)) for layer, name in zip(layers, before, strict=True)
        )
        self._by_name = {layer.name: layer for layer in self.layers}
        self.shapes = self._find_shapes()
        self.values = sum(map(math.prod, self.shapes.values()))  # in a trace
        if self.values > MAX_VALUES:
            raise CnnvizError(f"The layers' outputs hold more than the limit of {MAX_VALUES:,} values.")
        last = self.layers[-1]
        if task == "classes" and not (
            isinstance(last, Softmax | Sigmoid) and self.shapes[last.name] == (len(classes),)
        ):
            raise CnnvizError(
                f"A classifier must end in a softmax or sigmoids for its {len(classes)} class names."
            )
        if task == "segmentation" and not (
            isinstance(last, Softmax) and self.shapes[last.name][:-2] == (len(classes),)
        ):
            raise CnnvizError(
                f"A segmentation must end in a softmax over a map for each of its {len(classes)} classes."
            )

    def _find_shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {INPUT: self.input.shape}
        for layer in self.layers:
            try:
                shapes[layer.name] = shape_after(layer, shapes)
            except CnnvizError as error:
                raise CnnvizError(f"Layer “{layer.name}” does not fit: {error}.") from None
        return shapes

    def layer(self, name: str) -> Layer:
        if name not in self._by_name:
            raise CnnvizError(f"There is no layer named “{name}”.")
        return self._by_name[name]

    @property
    def scores(self) -> str:
        """The name of the layer that feeds the last softmax or sigmoids."""
        if self.task not in ("classes", "segmentation"):
            raise CnnvizError("This network is not a classifier.")
        return self.layers[-1].inputs[0]

    def shape_into(self, layer: Layer) -> Shape:
        return self.shapes[layer.inputs[0]]

    def shapes_into(self, layer: Layer) -> list[Shape]:
        return [self.shapes[name] for name in layer.inputs]

    @property
    def cost(self) -> int:
        """The work of one pass, in multiplications. Writing a value out costs about a hundred."""
        return self.multiply_adds + 100 * self.values

    @cached_property
    def outputs(self) -> list[str]:
        """The layers that no other reads. The main one comes first, and it is the last to run."""
        read = {name for layer in self.layers for name in layer.inputs}
        *others, main = (layer.name for layer in self.layers if layer.name not in read)
        return [main, *others]

    @cached_property
    def weight_shapes(self) -> dict[str, Shape]:
        """Every tensor that the network needs, by its key, such as "conv1.weight"."""
        return {
            f"{layer.name}.{name}": shape
            for layer in self.layers
            for name, shape in layer.weight_shapes(self.shape_into(layer)).items()
        }

    def parameters_in(self, layer: Layer) -> int:
        """How many numbers the layer learns."""
        shapes = layer.weight_shapes(self.shape_into(layer))
        return sum(math.prod(shape) for name, shape in shapes.items() if name not in layer.statistics)

    @cached_property
    def parameters(self) -> int:
        return sum(map(self.parameters_in, self.layers))

    def multiply_adds_in(self, layer: Layer) -> int:
        """For one picture."""
        return layer.multiply_adds(self.shapes_into(layer))

    @cached_property
    def multiply_adds(self) -> int:
        return sum(map(self.multiply_adds_in, self.layers))

    # Making one takes longer than a small pass. They hold no weights, so keeping a few costs little.
    @lru_cache(maxsize=64)  # noqa: B019
    def resized(self, shape: Shape) -> "Architecture":
        """The same layers on another input size, which works if they are fully convolutional."""
        if shape == self.input.shape:
            return self
        wrong = f"This network takes a {shape_text(self.input.shape)} input, not {shape_text(shape)}."
        if len(shape) != 3 or shape[0] != self.input.shape[0] or 0 in shape or self.input.one_size:
            raise CnnvizError(wrong)
        spec = replace(self.input, shape=(shape[0], shape[1], shape[2]), border=0, transposed=False)
        resized = Architecture(spec, self.layers, self.classes, self.task)
        if resized.weight_shapes != self.weight_shapes:
            raise CnnvizError(wrong)
        return resized

    def check_cell(self, name: str, index: Index) -> None:
        shape = self.shapes[name if name == INPUT else self.layer(name).name]
        if len(index) != len(shape) or not all(0 <= i < size for i, size in zip(index, shape, strict=True)):
            raise CnnvizError(f"Layer “{name}” is {shape_text(shape)}, so it has no cell {index}.")

    def reads(self, layer: Layer, index: Index) -> list[tuple[str, Region]]:
        """The inputs that a cell reads, and where. A cell of a concatenation reads only one of them."""
        regions = layer.reads(index, self.shapes_into(layer))
        return [(source, region) for source, region in zip(layer.inputs, regions, strict=True) if region]
