"""Watching a module run. A `TorchFunctionMode` hears of every call, in this thread only."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch.nn.functional as F
from pydantic import ValidationError
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cnnviz.errors import CnnvizError, first_problem, is_out_of_memory
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import Unsupported, Value
from cnnviz.importers.pytorch.calls import TAKE_SEVERAL, Calls
from cnnviz.importers.pytorch.cell_calls import cell_by_cell
from cnnviz.importers.pytorch.composites import COMPOSITES

RESHAPES = {"view", "view_as", "reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"}
COPIES = {"contiguous", "clone", "detach", "data", "to", "float", "type", "type_as", "cpu", "requires_grad"}
EXPANSIONS = {"expand", "expand_as", "broadcast_to"}
# These only move cells, so they are done to the cells' numbers.
MOVES = {
    *("permute", "transpose", "movedim", "moveaxis", "swapaxes", "t", "T", "mT", "flip", "roll", "rot90"),
    *(
        "getitem",
        "narrow",
        "select",
        "index_select",
        "chunk",
        "split",
        "split_with_sizes",
        "tensor_split",
        "unbind",
    ),
    *("repeat", "tile", "repeat_interleave", "unfold", "pixel_shuffle", "pixel_unshuffle", "channel_shuffle"),
}
# These take only a shape or a type from a tensor.
NEW_CONSTANTS = {"zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full", "new_tensor"}
READS = {"bool", "item", "int", "float", "index", "tolist"}
SYNONYMS = {
    **{"iadd": "add", "radd": "add", "isub": "sub", "subtract": "sub", "ipow": "pow"},
    **{"imul": "mul", "rmul": "mul", "multiply": "mul", "divide": "div", "true_divide": "div"},
    **{"idiv": "div", "itruediv": "div", "truediv": "div", "rtruediv": "rdiv"},
}
NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


@dataclass(frozen=True)
class Refused:
    """A tensor that no layer gives. It matters only if the output comes to depend on it."""

    reason: str


def tensors_in(thing: Any) -> Iterator[Tensor]:
    if isinstance(thing, Tensor):
        yield thing
    elif isinstance(thing, list | tuple | dict):
        for part in thing.values() if isinstance(thing, dict) else thing:
            yield from tensors_in(part)
    elif is_dataclass(thing):
        yield from tensors_in([getattr(thing, field.name, None) for field in fields(thing)])
    elif isinstance(thing, SimpleNamespace):
        yield from tensors_in(vars(thing))


def labels_in(thing: Any) -> dict[int, str]:
    """What a model calls its outputs, by their ids, if it returns a dict or a named tuple."""
    named = thing if isinstance(thing, dict) else thing._asdict() if hasattr(thing, "_asdict") else {}
    return {id(tensor): label for label, tensor in named.items() if isinstance(label, str)}


def name_of(function: Any) -> str:
    name: str = getattr(function, "__name__", "")
    name = function.__self__.__name__ if name == "__get__" else name  # a property, such as x.T
    name = name.strip("_").removesuffix("_with_indices")
    return "im2col" if function is F.unfold else SYNONYMS.get(name, name)  # Tensor.unfold is another thing


class WithoutDropout(TorchFunctionMode):
    """`F.dropout(x)` drops cells even after `eval()`, unless it is told `training=self.training`."""

    def __init__(self) -> None:
        super().__init__()
        self.left_on = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if "dropout" not in name_of(func):
            return func(*args, **kwargs)
        self.left_on |= bool(kwargs.get("training", kwargs.get("train", args[2:3] == (True,))))
        return args[0].view_as(args[0])  # another object, so that a skip connection can pass it by


class Known(NamedTuple):
    tensor: Tensor  # held, so that its id is not used again
    version: int  # PyTorch counts each change in place
    value: Value | Refused


class Recorder(WithoutDropout):
    def __init__(self, graph: Graph, batch: Tensor, start: Value) -> None:
        super().__init__()
        self.graph, self.calls, self.batch_size = graph, Calls(graph), len(batch)
        self.known = {id(batch): Known(batch, batch._version, start)}
        self.observed: list[tuple[Value, Tensor]] = []  # the original's numbers, for the first picture
        self.inside: list[tuple[str, nn.Module]] = []
        self.depth = 0  # of composites. The original has no numbers for the steps inside one

    def follow(self, model: nn.Module) -> list[Any]:
        """Keep track of which module is running, for the layers' names. Returns the hooks' handles."""

        def enter(name: str) -> Callable[..., None]:
            return lambda module, _: self.inside.append((name, module))

        def leave(*_: Any) -> None:
            self.inside.pop()

        return [
            handle
            for name, module in model.named_modules()
            for handle in (module.register_forward_pre_hook(enter(name)), module.register_forward_hook(leave))
        ]

    def value_of(self, thing: Any) -> Any:
        """A call's argument, with values in place of the tensors that come from the input."""
        if isinstance(thing, list | tuple):
            return (list if isinstance(thing, list) else tuple)(map(self.value_of, thing))
        if (known := self.known.get(id(thing))) is None:
            return thing
        if known.version != thing._version:
            return Refused("cnnviz cannot show a tensor that was changed in place through a slice or a view.")
        return known.value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, name_of(func)
        takes_from_first = name in RESHAPES | COPIES | EXPANSIONS and args  # as in x.view_as(y)
        tensors = [
            x for x in tensors_in(args[0] if takes_from_first else [args, kwargs]) if id(x) in self.known
        ]
        if not tensors or name in NEW_CONSTANTS:
            return func(*args, **kwargs)
        if name == "data":  # the same tensor, but PyTorch then counts what is changed in place through it
            func = Tensor.detach
        if name == "setitem" and (known := self.known.get(id(args[0]))):
            # `x[:, :4] += y` has already changed x through a view, but only where it is now written over.
            self.known[id(args[0])] = known._replace(version=args[0]._version)
        # The arguments are looked up first, since the call may change them in place.
        sources = [self.value_of(x) for x in tensors]
        given = self.value_of(args)
        named = {NUMPY_KEYWORDS.get(key, key): self.value_of(x) for key, x in kwargs.items()}
        values = self._watched(name, args, kwargs) if name in COMPOSITES else None
        result = super().__torch_function__(func, types, args, kwargs)
        outputs = [args[0]] if name == "setitem" else list(tensors_in(result))
        if name in READS and not outputs:
            raise CnnvizError(
                f"cnnviz cannot show {self._place('a forward pass')} that reads a value out of a tensor, as "
                "`if x.sum() > 0` or `x.item()` does. Its steps could differ from picture to picture."
            )
        if outputs and values is None:
            values = self._explained(name, lambda: self._converted(func, given, named, sources, outputs))
        for number, output in enumerate(outputs):
            value = values[number] if values and number < len(values) else self._refusal(name)
            self.known[id(output)] = Known(output, output._version, value)
            is_old = any(getattr(value, "node", None) is getattr(x, "node", None) for x in sources)
            if isinstance(value, Value) and not is_old and not self.depth:
                self.observed.append((value, output.reshape(self.batch_size, -1)[0].clone()))
        return result

    def _place(self, name: str) -> str:
        path, module = self.inside[-1] if self.inside else ("", None)
        name = {"getitem": "indexing or slicing", "setitem": "assignment to a slice"}.get(name, name)
        return f"{name} (in “{path}”, {type(module).__name__})" if path else name

    def _refusal(self, name: str, why: str = "") -> Refused:
        return Refused(f"cnnviz cannot show {self._place(name)} {why}".strip() + ".")

    def _explained(
        self, name: str, convert: Callable[[], Sequence[Value | Refused]]
    ) -> Sequence[Value | Refused]:
        """A value for each of a call's results, or the reason why it has none."""
        try:
            return convert()
        except Unsupported as error:
            return [self._refusal(name, str(error))]
        except ValidationError as error:
            return [self._refusal(name, f"with these settings ({first_problem(error)})")]
        except (TypeError, AttributeError, IndexError, ValueError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            return [self._refusal(name, "with these arguments")]

    def _watched(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Sequence[Value | Refused]:
        """Runs a function's steps in its place, and hears of each."""

        def convert() -> list[Value | Refused]:
            with self:
                results = COMPOSITES[name](*args, **kwargs)
            return [self.value_of(x) for x in tensors_in(results)]

        self.depth += 1
        try:
            return self._explained(name, convert)
        finally:
            self.depth -= 1

    def _converted(
        self,
        func: Any,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        sources: list[Any],
        outputs: list[Tensor],
    ) -> Sequence[Value | Refused]:
        name = name_of(func)
        if refused := next((x for x in sources if isinstance(x, Refused)), None):
            return [refused] * len(outputs)
        path, module = self.inside[-1] if self.inside else ("", nn.Module())
        is_layer = type(module).__module__.startswith("torch.nn.") or next(module.children(), None) is None
        self.graph.name = path if is_layer and (name != "pad" or "Pad" in type(module).__name__) else None
        if found := cell_by_cell(self.graph, name, args, kwargs):
            return [found]
        is_move = name in RESHAPES | COPIES | EXPANSIONS | MOVES
        if not (is_move or hasattr(Calls, name)):
            if name.startswith(("rand", "bernoulli")):
                raise Unsupported("because it is random. Draw random numbers only `if self.training`")
            return []
        if name not in TAKE_SEVERAL and (
            len(sources) > 1 or sources[0] is not (args or [kwargs.get("input")])[0]
        ):
            raise Unsupported("with weights or places that depend on the picture")
        if is_move:
            return self._moved(func, args, kwargs, outputs)
        made = getattr(self.calls, name)(*args, **kwargs)
        return made if isinstance(made, tuple) else [made]

    def _moved(
        self, func: Any, args: Sequence[Any], kwargs: dict[str, Any], outputs: list[Tensor]
    ) -> list[Value]:
        x, name, output = args[0], name_of(func), outputs[0]
        if not output.is_floating_point():
            raise Unsupported(f"to {output.dtype}")
        if name in COPIES:
            return [x]
        if self.batch_size > 1 and output.shape[:1] != (self.batch_size,):
            raise Unsupported("when it mixes the pictures of a batch")
        shape = (1, *output.shape[1:]) if self.batch_size > 1 else output.shape or (1,)
        if name in ("pixel_shuffle", "pixel_unshuffle"):  # students look for these as layers
            return [self.graph.as_layer(self.graph.moved(x, func(x.cells, *args[1:], **kwargs)))]
        if name in MOVES:
            return [self.graph.moved(x, cells) for cells in tensors_in(func(x.cells, *args[1:], **kwargs))]
        return [self.graph.expand(x, shape) if name in EXPANSIONS else self.graph.reshape(x, shape)]
