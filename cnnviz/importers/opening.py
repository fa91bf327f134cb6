"""From what `reading` found in a file to a source. Weights also need an architecture."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open

from cnnviz.building.design import Design, architecture_of
from cnnviz.errors import CnnvizError
from cnnviz.importers import evidence, variants
from cnnviz.importers.labels import numbers_as_names
from cnnviz.importers.limits import Limits
from cnnviz.importers.questions import answers_in, size_text
from cnnviz.importers.source import USUAL_SIDES, Source
from cnnviz.importers.weights.chain import Chain
from cnnviz.importers.weights.matching import Match, match
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.explanation import Shape
from cnnviz.zoo.famous import FAMOUS

PROPOSED = "proposed"
# Most networks with these two's shapes have other activations, so they are only ever chosen by name.
_TEACHING = ("lenet5", "tiny-cifar")


class Like(NamedTuple):
    """The same layers as a model. If it is the user's own, it also shows how they prepare pictures."""

    architecture: Architecture
    is_own: bool


Wanted = str | Design | Like
"""A famous network's name, `PROPOSED`, or "" for whichever of those fits."""


class StateDict(NamedTuple):
    shapes: dict[str, Shape]
    ordered: bool

    @classmethod
    def of(cls, contents: Mapping[str, Any], number: int) -> "StateDict":
        if number >= len(contents["sets"]):
            raise CnnvizError("The file has no such state dict.")
        return cls(
            {key: tuple(x) for key, x in contents["sets"][number]["shapes"].items()}, contents["ordered"]
        )

    def chain(self) -> Chain:
        try:
            return Chain.of(*self)
        except CnnvizError as error:
            raise CnnvizError(
                f"These weights are not those of a plain chain of layers: {error}. Choose the architecture "
                "that they belong to, export the model as ONNX, or use cnnviz.from_torch."
            ) from None

    def match(self, wanted: Wanted) -> Match:
        if not isinstance(wanted, Design):
            return match(*self, (FAMOUS[wanted] if isinstance(wanted, str) else wanted).architecture)
        # A design leaves its input to the data. If none fits, the first refusal is the likeliest to help.
        colour = any(shape[1:2] == (3,) and len(shape) == 4 for shape in self.shapes.values())
        problems = []
        for channels in (3, 1) if colour else (1, 3):
            for side in [wanted.side] if wanted.side else USUAL_SIDES:
                try:
                    return match(*self, architecture_of(wanted, InputSpec((channels, side, side)), "01"))
                except CnnvizError as error:
                    problems.append(error)
        raise problems[0]

    def fits(self, wanted: Wanted) -> bool:
        with suppress(CnnvizError):
            return bool(self.chain() if wanted == PROPOSED else self.match(wanted))
        return False

    def likeliest(self) -> str:
        return next((name for name in FAMOUS if name not in _TEACHING and self.fits(name)), PROPOSED)


def source_of(
    found: Path, contents: Mapping[str, Any], limits: Limits, number: int = 0, wanted: Wanted = ""
) -> Source:
    """`number` says which of a checkpoint's state dicts."""
    if contents["kind"] == "network":
        if wanted:
            raise CnnvizError("This file has its own layers, so it takes no architecture.")
        source = Source.of(Network.read(found), limits)
    else:
        source = _of_weights(found, contents, limits, number, wanted)
    timm = evidence.from_timm(contents.get("timm"), len(source.example.classes))
    return replace(source, unless_tried=source.unless_tried | timm)


def _is_timms(name: str, contents: Mapping[str, Any]) -> bool:
    """Whether timm's configuration names this famous network."""
    return str(contents.get("timm", {}).get("architecture")) == FAMOUS[name].timm_name


def _of_weights(
    found: Path, contents: Mapping[str, Any], limits: Limits, number: int, wanted: Wanted
) -> Source:
    state_dict = StateDict.of(contents, number)
    wanted = wanted or state_dict.likeliest()
    given = None if wanted == PROPOSED else state_dict.match(wanted)
    layers_known = (
        not isinstance(wanted, str)
        and given is not None
        and "activations" not in given.architecture.input.unknown
    )
    chain = state_dict.chain() if given is None or (not layers_known and state_dict.fits(PROPOSED)) else None
    with safe_open(found, "pt", backend="pread") as file:  # Windows cannot delete a file that is mapped
        weights = {key: file.get_tensor(f"{number}/{key}").clone() for key in state_dict.shapes}
    source = Source(weights, given, chain, layers_known, limits=limits)

    example, hints = source.example, dict[str, str]()
    is_own = isinstance(wanted, Like) and wanted.is_own
    if is_own:
        hints = answers_in(example.input)
    elif isinstance(wanted, Design) and wanted.side:
        hints = {"size": size_text(example.input.shape)}
    elif isinstance(wanted, str) and given and _is_timms(wanted, contents):
        hints = {"layout": "as given", "pooling": "max"}
        if not variants.mixes_activations(example):
            hints["activation"] = variants.hidden_activations(example)[0].kind
    elif (
        isinstance(wanted, str)
        and given
        and not chain
        and given.architecture.layers[0] == FAMOUS[wanted].architecture.layers[0]
    ):
        hints = {"layout": "as given"}
    named = (
        example.classes if is_own or len(example.classes) == 1000 else numbers_as_names(len(example.classes))
    )
    return replace(source, unless_tried=hints, classes=tuple(contents["classes"] or named))
