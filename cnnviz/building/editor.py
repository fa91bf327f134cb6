"""What the editor needs to know about each layer kind. It is all read from the kind's class."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, TypedDict

from pydantic import TypeAdapter

from cnnviz.network.layers import FAMILIES, Layer
from cnnviz.network.layers.pooling import Pool

Shown = Literal["always", "more", "changed"]  # under "More", or only where it is not at its default
Control = Literal["count", "number", "switch", "menu"]
CONTROLS: dict[str, Control] = {"integer": "count", "number": "number", "boolean": "switch", "string": "menu"}
LABELS = {"ceil": "round up", "eps": "ε"}  # where PyTorch's name is unclear
RARE = {"dilation", "groups", "ceil", "output_padding", "approximate"}


class KindSetting(TypedDict):
    key: str
    label: str
    control: Control
    choices: list[str]  # for a menu
    default: Any  # what it is where a design does not give it
    shown: Shown


class KindInfo(TypedDict):
    title: str
    sentence: str
    family: str
    start: dict[str, Any] | None  # a new layer's settings. None if the editor cannot add one
    settings: list[KindSetting]
    joins: bool


def _shown(kind: type[Layer], key: str, default: Any) -> Shown:
    offered = kind.offered or {}
    if key not in offered:
        return "changed"  # by a model from elsewhere
    is_rare = key in RARE or (key == "padding" and issubclass(kind, Pool))
    return "more" if is_rare and offered[key] == default else "always"


def _settings(kind: type[Layer]) -> Iterator[KindSetting]:
    offered, schemas = kind.offered or {}, TypeAdapter(kind).json_schema()["properties"]
    own = [key for key, schema in schemas.items() if "default" in schema and key != "inputs"]
    for key in dict.fromkeys([*offered, *own]):
        schema = schemas[key]
        simplest = schema.get("anyOf", [schema])[0]  # one number, where a pair would also do
        if simplest["type"] in CONTROLS:
            yield {
                "key": key,
                "label": LABELS.get(key, schema["title"].lower()),
                "control": CONTROLS[simplest["type"]],
                "choices": simplest.get("enum", []),
                "default": schema.get("default"),
                "shown": _shown(kind, key, schema.get("default")),
            }


@cache
def describe_kinds() -> dict[str, KindInfo]:
    return {
        kind.kind: {
            "title": kind.title,
            "sentence": kind.sentence,
            "family": family,
            "start": kind.offered,
            "settings": list(_settings(kind)),
            "joins": kind.joins,
        }
        for family, kinds in FAMILIES.items()
        for kind in kinds
    }
