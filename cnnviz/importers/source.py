"""A model as its file gives it, and the networks that it could be."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers import variants
from cnnviz.importers.limits import OWNER, Limits
from cnnviz.importers.questions import ABOUT_LAYERS, QUESTIONS, Answers, answers_in, size_from, size_text
from cnnviz.importers.weights.chain import Chain
from cnnviz.importers.weights.layouts import AS_GIVEN, STEMS, Size, layout_from
from cnnviz.importers.weights.matching import Match
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import AvgPool, MaxPool

USUAL_SIDES = (28, 32, 224, 64, 128, 48, 96, 150, 256, 100, 160, 180, 200, 50, 120)
MOST_LAYOUTS = 60


@dataclass(frozen=True, eq=False)
class Source:
    weights: Mapping[str, Tensor]  # by the file's keys
    given: Match | None  # the file's own layers, or those of the architecture that was chosen
    chain: Chain | None = None  # the weights read as a plain chain, in any layout
    layers_known: bool = True
    known: Answers = field(default_factory=dict)
    unless_tried: Answers = field(default_factory=dict)  # weaker evidence, which a trial can overrule
    classes: tuple[str, ...] = ()  # if the file names them
    limits: Limits = OWNER
    title: str = "Untitled"
    whole: Network | None = None  # a cnnviz file that leaves nothing open

    @classmethod
    def of(cls, network: Network, limits: Limits = OWNER) -> "Source":
        architecture, chain = network.architecture, None
        layers_known = "activations" not in architecture.input.unknown
        if not layers_known:
            with suppress(CnnvizError):
                chain = Chain.of({key: tuple(x.shape) for key, x in network.weights.items()}, True)
        given = Match(architecture, {key: key for key in network.weights}, {})
        known, whole = answers_in(architecture.input), None if architecture.input.unknown else network
        source = cls(network.weights, given, chain, layers_known, known, classes=network.classes)
        return replace(source, limits=limits, title=network.title, whole=whole)

    @cached_property
    def example(self) -> Architecture:
        """One of its architectures, for what they all share: the channels, the classes and the weights."""
        if self.given:
            return self.given.architecture
        assert self.chain
        for _, shape in self.shapes({}, None):
            return self.network(shape).architecture
        raise CnnvizError("No usual padding and pooling fit these weights. Export the model as ONNX.")

    def questions(self, answers: Answers) -> list[str]:
        """Those that make a difference to this model, given the answers so far."""
        example, preparation = self.example, answers.get("preparation")
        if self.known.get("preparation") == "scene" or example.task in ("boxes", "points"):
            return []  # these are cnnviz's own
        layout = answers.get("layout", AS_GIVEN if self.given else None)
        is_chain = self.chain is not None and layout not in STEMS
        pools = (
            "pool" in (layout or "pool")
            if is_chain
            else any(isinstance(x, MaxPool | AvgPool) for x in example.layers)
        )
        activations = {len(example.shapes[x.name]) for x in variants.hidden_activations(example)}
        matters = {
            "layout": bool(self.chain and self.chain.convs) or variants.has_strided_stem(example),
            "activation": bool(activations) and not variants.mixes_activations(example),
            "pooling": pools,
            "dense_activation": len(activations) == 2,
            "order": is_chain and (pools or bool(self.chain and self.chain.norms)),
            "dense_order": is_chain and bool(self.chain and self.chain.norms.keys() & self.chain.denses),
            "ending": example.task == "classes",
            "segmentation": example.task == "segmentation",
            "size": "size" not in self.known,
            "crop": preparation == "photo",
            "resampling": preparation == "photo",
            "border": preparation == "handwriting",
            "on_black": preparation == "photo" and example.input.shape[0] == 1,
            "bgr": preparation == "photo" and example.input.shape[0] == 3,
        }
        return [
            x for x in QUESTIONS if matters.get(x, True) and not (self.layers_known and x in ABOUT_LAYERS)
        ]

    def shapes(self, answers: Answers, data_size: Size | None) -> list[tuple[float, Answers]]:
        """The sizes and layouts that fit the weights and the answers, each with how unusual it is."""
        sizes = {(side, side): 1 + rank / 8 for rank, side in enumerate(USUAL_SIDES)}
        if (
            self.chain and (last := round(self.chain.places**0.5)) > 1
        ):  # with padding, each pool halves a side
            sizes = {(last << pools,) * 2: 2.5 for pools in range(6) if 16 <= last << pools <= 512} | sizes
        if self.given:
            sizes[self.given.architecture.input.shape[1:]] = 0.5
        if self.chain and not self.chain.convs:
            sizes = {(round(self.chain.places**0.5),) * 2: 0}
        elif data_size and max(data_size) <= 512:
            sizes[data_size] = 0
        if size := (self.known | answers).get("size"):
            sizes = {size_from(size): 0}
        found = [
            (cost + more, {"size": size_text(size), "layout": layout})
            for size, cost in sizes.items()
            for more, layout in ([(0, answers["layout"])] if "layout" in answers else self._layouts(size))
        ]
        fitting = (each for each in sorted(found, key=lambda each: each[0]) if self._fits(each[1]))
        return list(islice(fitting, MOST_LAYOUTS))

    def _layouts(self, size: Size) -> Iterator[tuple[float, str]]:
        if self.given:
            architecture = self.given.architecture
            yield 0, AS_GIVEN
            if not self.layers_known and max(size) <= 96 and variants.has_strided_stem(architecture):
                has_pool = any(isinstance(layer, MaxPool) for layer in architecture.layers)
                yield from ((2, stem) for stem in STEMS[1:] if has_pool or "pool" not in stem)
        if self.chain:
            # Where an architecture fits as well, that comes first.
            yield from ((cost + bool(self.given), x.text) for cost, x in self.chain.layouts(size))

    def _fits(self, answers: Answers) -> bool:
        try:
            self.network(answers)
        except CnnvizError:
            return False
        return True

    def network(self, answers: Answers) -> Network:
        """With these answers about its layers and its size. Those about its pictures are not looked at."""
        layout = answers.get("layout", AS_GIVEN)
        if layout in STEMS and self.given:
            architecture, keys, _ = self.given
            architecture = variants.with_stem(architecture, layout) if layout != AS_GIVEN else architecture
            if "size" in answers:
                architecture = architecture.resized(
                    (architecture.input.shape[0], *size_from(answers["size"]))
                )
        elif layout not in STEMS and self.chain:
            orders = (answers.get(name, str(QUESTIONS[name].usual)) for name in ("order", "dense_order"))
            architecture, keys, _ = self.chain.match(size_from(answers["size"]), layout_from(layout), *orders)
        else:
            raise CnnvizError(f"This model cannot be laid out as “{layout}”.")
        if activation := answers.get("activation"):
            on_vectors = answers.get("dense_activation", "same").replace("same", activation)
            architecture = variants.with_activations(architecture, activation, on_vectors)
        if "pooling" in answers:
            architecture = variants.with_pooling(architecture, answers["pooling"])
        if answers.get("ending") == "sigmoid" and architecture.task == "classes":
            architecture = variants.with_sigmoids(architecture)
        if answers.get("segmentation") == "no" and architecture.task == "segmentation":
            architecture = Architecture(architecture.input, architecture.layers[:-1], task="image")
        self.limits.check(architecture)
        try:
            return Network(architecture, {ours: self.weights[key] for ours, key in keys.items()}, self.title)
        except CnnvizError as error:
            raise CnnvizError(f"That layout and size do not fit the file. {error}") from None

    def spec(self, network: Network) -> InputSpec:
        """The input that answers are applied to. Only a whole cnnviz file has more than its size to keep."""
        spec = network.architecture.input
        return (
            spec
            if self.whole or not self.questions({})
            else InputSpec(spec.shape, "photo", levels=spec.levels, as_is=True, one_size=spec.one_size)
        )


def with_input(network: Network, spec: InputSpec, classes: tuple[str, ...] | None = None) -> Network:
    old = network.architecture
    return replace(network, architecture=Architecture(spec, old.layers, classes or old.classes, old.task))
