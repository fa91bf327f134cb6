"""Python's type annotations, written as TypeScript declarations of the JSON that they become."""

import dataclasses
import json
from collections.abc import Container, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

SIMPLE = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "any"}


class Declarations:
    """Collects an interface for each class that it meets."""

    def __init__(self, aliases: Mapping[str, object]) -> None:
        """Python does not remember what a union or a Literal was called, so `aliases` names them."""
        self._aliases = aliases
        self._classes: dict[str, type] = {}
        self._texts: dict[str, str] = {}
        for name, hint in aliases.items():
            self._texts[name] = f"export type {name} = {self._spelt_out(hint)};\n"

    def __str__(self) -> str:
        return "\n".join(text for _, text in sorted(self._texts.items()))

    def type_of(self, hint: Any) -> str:
        return next((name for name, x in self._aliases.items() if x == hint), None) or self._spelt_out(hint)

    def _spelt_out(self, hint: Any) -> str:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is None:
            return SIMPLE.get(hint or NoneType) or self._declare(hint)
        if origin is Annotated:
            return self.type_of(arguments[0])
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.type_of, arguments)))
        if origin in (dict, Mapping):
            return f"Record<string, {self.type_of(arguments[1])}>"
        if origin in (list, Sequence) or (origin is tuple and arguments[-1] is ...):
            item = self.type_of(arguments[0])
            return f"({item})[]" if " | " in item else f"{item}[]"
        if origin is tuple:
            return f"[{', '.join(map(self.type_of, arguments))}]"
        raise TypeError(f"{hint} has no TypeScript form.")

    def add_interface(self, name: str, fields: Mapping[str, object], optional: Container[str] = ()) -> None:
        lines = [
            f"  {key if key.isidentifier() else json.dumps(key)}{'?' if key in optional else ''}: "
            f"{self.type_of(hint)};\n"
            for key, hint in fields.items()
        ]
        self._texts[name] = f"export interface {name} {{\n{''.join(lines)}}}\n"

    def _declare(self, kind: Any) -> str:
        name: str = kind.__name__
        if name not in self._classes:
            self._classes[name] = kind  # before its fields, which may mention it
            if issubclass(kind, tuple):  # a NamedTuple becomes a list
                items = ", ".join(f"{key}: {self.type_of(hint)}" for key, hint in _fields(kind).items())
                self._texts[name] = f"export type {name} = [{items}];\n"
            else:
                self.add_interface(name, _fields(kind), getattr(kind, "__optional_keys__", ()))
        if self._classes[name] is not kind or name in self._aliases:
            raise TypeError(f"Two types are named {name}. Rename one.")
        return name


def _fields(kind: Any) -> dict[str, Any]:
    if issubclass(kind, BaseModel):
        return {key: field.annotation for key, field in kind.model_fields.items()}
    if is_typeddict(kind) or dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        return get_type_hints(kind)
    raise TypeError(f"{kind} has no TypeScript form.")
