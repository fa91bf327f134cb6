"""Watching a module run. A `TorchFunctionMode` hears of every call, in this thread only."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

from pydantic import ValidationError
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cnnviz.errors import CnnvizError, first_problem
from cnnviz.importers.arithmetic import Pending
from cnnviz.importers.graph import Graph, Unsupported, Value
from cnnviz.importers.pytorch.calls import Calls, cell_by_cell

RESHAPES = {"view", "view_as", "reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"}
COPIES = {"contiguous", "clone", "detach", "data", "to", "float", "type", "type_as", "cpu", "requires_grad"}
MOVES = {"permute", "transpose", "movedim", "swapaxes"}
READS = {"bool", "item", "int", "float", "index", "tolist"}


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


def name_of(function: Any) -> str:
    name: str = getattr(function, "__name__", "")
    name = function.__self__.__name__ if name == "__get__" else name  # a property, such as x.T
    name = name.strip("_").removesuffix("_with_indices")
    return {
        "iadd": "add",
        "radd": "add",
        "isub": "sub",
        "imul": "mul",
        "rmul": "mul",
        "idiv": "div",
        "itruediv": "div",
        "truediv": "div",
        "rtruediv": "rdiv",
    }.get(name, name)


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
    value: Value | Pending


class Recorder(WithoutDropout):
    def __init__(self, graph: Graph, batch: Tensor, start: Value) -> None:
        super().__init__()
        self.graph, self.calls, self.batch_size = graph, Calls(graph), len(batch)
        self.known = {id(batch): Known(batch, batch._version, start)}
        self.observed: list[tuple[Value, Tensor]] = []  # the original's numbers, for the first picture
        self.inside: list[tuple[str, nn.Module]] = []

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
            return [self.value_of(part) for part in thing]
        if (known := self.known.get(id(thing))) is None:
            return thing
        if known.version != thing._version:
            return Pending("cnnviz cannot show a tensor that was changed in place through a slice or a view.")
        return known.value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, name_of(func)
        sources = [self.value_of(x) for x in tensors_in([args, kwargs]) if id(x) in self.known]
        if not sources:
            return func(*args, **kwargs)
        given, named = self.value_of(args), {key: self.value_of(x) for key, x in kwargs.items()}
        result = super().__torch_function__(func, types, args, kwargs)
        outputs = [args[0]] if name == "setitem" else list(tensors_in(result))
        if name in READS and not outputs:
            raise CnnvizError(
                f"cnnviz cannot show {self._place('a forward pass')} that reads a value out of a tensor, as "
                "`if x.sum() > 0` or `x.item()` does. Its steps could differ from picture to picture."
            )
        for number, output in enumerate(outputs):
            value: Value | Pending = Pending(f"cnnviz cannot show {self._place(name)}.")
            if number == 0:
                value = self._converted(func, given, named, sources, output)
            self.known[id(output)] = Known(output, output._version, value)
            if isinstance(value, Value) and all(value.node is not getattr(x, "node", None) for x in sources):
                self.observed.append((value, output.reshape(self.batch_size, -1)[0].clone()))
        return result

    def _place(self, name: str) -> str:
        path, module = self.inside[-1] if self.inside else ("", None)
        name = {"getitem": "indexing or slicing", "setitem": "assignment to a slice"}.get(name, name)
        return f"{name} (in “{path}”, {type(module).__name__})" if path else name

    def _converted(
        self, func: Any, args: Sequence[Any], kwargs: dict[str, Any], sources: list[Any], output: Tensor
    ) -> Value | Pending:
        name = name_of(func)
        refusal = f"cnnviz cannot show {self._place(name)}"
        path, module = self.inside[-1] if self.inside else ("", nn.Module())
        is_layer = type(module).__module__.startswith("torch.nn.") or next(module.children(), None) is None
        self.graph.name = path if is_layer and (name != "pad" or "Pad" in type(module).__name__) else None
        try:
            if found := cell_by_cell(self.graph, name, args, kwargs, f"{refusal}."):
                return found
            if pending := next((x for x in sources if isinstance(x, Pending)), None):
                return Pending(pending.refusal)
            if name in RESHAPES | COPIES | MOVES or (name == "getitem" and _keeps_all(args[1])):
                return self._rearranged(func, args, kwargs, output)
            if not callable(method := getattr(self.calls, name, None)):
                return Pending(f"{refusal}.")
            if len(sources) > 1 and method != self.calls.cat:
                raise Unsupported("on two tensors that both come from the input")
            value: Value = method(*args, **kwargs)
            return value
        except Unsupported as error:
            return Pending(f"{refusal} {error}.")
        except ValidationError as error:
            return Pending(f"{refusal} with these settings ({first_problem(error)}).")
        except (TypeError, AttributeError, IndexError, ValueError):
            return Pending(f"{refusal} with these arguments.")

    def _rearranged(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any], output: Tensor) -> Value:
        x, name = args[0], name_of(func)
        if not output.is_floating_point():
            raise Unsupported(f"to {output.dtype}")
        if name in COPIES:
            return Value(x.node, x.cells, x.logged)
        if self.batch_size > 1 and output.shape[:1] != (self.batch_size,):
            raise Unsupported("when it mixes the pictures of a batch")
        if name in MOVES:
            return Value(x.node, func(x.cells, *args[1:], **kwargs), x.logged)
        if output.numel() != self.batch_size * x.cells.numel():
            raise Unsupported("when it leaves cells out")
        return self.graph.reshape(x, (1, *output.shape[1:]) if self.batch_size > 1 else output.shape or (1,))


def _keeps_all(index: Any) -> bool:
    """As in x[:, :, 0, 0] or x[:, None]. The count of cells is checked too."""
    parts = index if isinstance(index, list) and not all(isinstance(x, int) for x in index) else [index]
    return all(x is None or x is Ellipsis or isinstance(x, int | slice) for x in parts)
