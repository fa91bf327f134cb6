"""Finding the state dicts in a file from `torch.save` or safetensors."""

import io
import math
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers.formats import PLAIN_PICKLE, WHOLE_MODEL, refuse_by_contents
from cnnviz.importers.limits import Budget, Limits, check_count
from cnnviz.importers.weights import pickles
from cnnviz.importers.weights.pickles import Made
from cnnviz.importers.weights.reparametrized import WEIGHT_NAMES, plain_weights

MOST_PICKLE_BYTES = 32 * 2**20
MOST_HEADER_BYTES = 8 * 2**20
MOST_TENSORS = 5000
MOST_STATE_DICTS = 8
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
STORAGES = {
    f"{name}Storage": dtype
    for name, dtype in {
        "Float": torch.float32, "Double": torch.float64, "Half": torch.float16, "BFloat16": torch.bfloat16,
        "Long": torch.int64, "Int": torch.int32, "Short": torch.int16, "Char": torch.int8,
        "Byte": torch.uint8, "Bool": torch.bool,
    }.items()
}  # fmt: skip

DAMAGED = "It is cut short or damaged, or torch.save did not write it."

StateDict = dict[str, Tensor]


class Checkpoint(NamedTuple):
    state_dicts: dict[str, StateDict]  # by where each lies in the file. There may be an averaged copy too
    ordered: bool  # as the model defined its layers. safetensors sorts them
    classes: list[str]  # if it names them


def check_header(file: BinaryIO) -> None:
    """safetensors itself would parse 100 MB of JSON."""
    length = int.from_bytes(file.read(8), "little")
    if file.read(1) == b"{":
        check_count(length, MOST_HEADER_BYTES, "bytes in its header")
    file.seek(0)


def read_safetensors(path: Path, limits: Limits) -> Checkpoint:
    try:
        with path.open("rb") as file:
            check_header(file)
        with safe_open(path, "pt", backend="pread") as stored:
            keys = stored.keys()
            check_count(len(keys), MOST_TENSORS, "tensors")
            check_count(
                sum(math.prod(stored.get_slice(x).get_shape()) for x in keys), limits.weights, "weights"
            )
            tensors = {key: x.float() for key in keys if (x := stored.get_tensor(key)).is_floating_point()}
    except (SafetensorError, RuntimeError, TypeError, ValueError) as error:
        raise CnnvizError("It is cut short, or is not a .safetensors file.") from error
    return Checkpoint({"": plain_weights(tensors)}, False, [])


def read_torch(file: BinaryIO, limits: Limits) -> Checkpoint:
    try:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        content, bytes_of = _open_zip(file) if is_zip else _open_legacy(file)
        return _search(content, bytes_of, limits)
    except (CnnvizError, MemoryError):
        raise
    except Exception as error:  # any part of it may be missing, or of any type
        raise CnnvizError(DAMAGED) from error


BytesOf = Callable[[str, int, int], bytes]  # a storage's key, where to start, and how many


def _open_zip(file: BinaryIO) -> tuple[Any, BytesOf]:
    archive = zipfile.ZipFile(file)
    entries = {x.filename.partition("/")[2]: x for x in archive.infolist()}
    refuse_by_contents(archive.namelist())
    if "data.pkl" not in entries:
        raise CnnvizError("It is a zip file, but not one that torch.save wrote. Unzip it first.")
    if any(x.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for x in entries.values()):
        raise CnnvizError(DAMAGED)

    def bytes_of(key: str, start: int, count: int) -> bytes:
        with archive.open(entries[key]) as entry:
            entry.seek(start)
            return entry.read(count)

    check_count(entries["data.pkl"].file_size, MOST_PICKLE_BYTES, "bytes beside its tensors")
    content = pickles.read(io.BytesIO(bytes_of("data.pkl", 0, MOST_PICKLE_BYTES)))
    return content, lambda key, start, count: bytes_of(f"data/{key}", start, count)


def _open_legacy(file: BinaryIO) -> tuple[Any, BytesOf]:
    """Before PyTorch 1.6: five pickles, and then each storage's length and bytes."""
    head = io.BytesIO(file.read(MOST_PICKLE_BYTES))
    if (first := pickles.read(head)) != LEGACY_MAGIC:
        raise CnnvizError(PLAIN_PICKLE if _is_module(first) else DAMAGED)
    _, _, content, keys = (pickles.read(head) for _ in range(4))
    storages = (x.arguments for x in _everything_in(content) if isinstance(x, Made) and x.maker is None)
    widths = {x[2]: STORAGES[x[1].name].itemsize for x in storages if x[0] == "storage"}
    starts: dict[str, int] = {}

    def bytes_of(key: str, start: int, count: int) -> bytes:
        at = head.tell()
        for each in keys if not starts else ():
            file.seek(at)
            starts[each] = at + 8
            at += 8 + int.from_bytes(file.read(8), "little") * widths[each]
        file.seek(starts[key] + start)
        return file.read(count)

    return content, bytes_of


def _everything_in(content: Any) -> Iterator[Any]:
    """Each thing once, though a pickle can contain itself."""
    seen, waiting = set(), [content]
    while waiting:
        if id(thing := waiting.pop()) not in seen:
            seen.add(id(thing))
            yield thing
            if isinstance(thing, Made):
                waiting += [thing.arguments, thing.state]
            elif isinstance(thing, dict | list):
                waiting += thing.values() if isinstance(thing, dict) else thing


def _is_module(thing: Any) -> bool:
    return isinstance(thing, Made) and isinstance(thing.state, dict) and "_modules" in thing.state


def _as_tensor(thing: Any) -> Made | None:
    if isinstance(thing, Made) and thing.is_a("_rebuild_parameter", "_rebuild_parameter_with_state"):
        thing = thing.arguments[0]
    return thing if isinstance(thing, Made) and thing.is_a("_rebuild_tensor", "_rebuild_tensor_v2") else None


def _search(content: Any, bytes_of: BytesOf, limits: Limits) -> Checkpoint:
    found: dict[str, StateDict] = {}
    classes: list[str] = []
    budget, seen, waiting = Budget(2 * limits.weights, "stored numbers"), set(), [("", content)]
    for where, thing in waiting:  # which grows
        thing = thing.state if isinstance(thing, Made) and not _is_module(thing) else thing
        if not isinstance(thing, dict | list) or id(thing) in seen:
            continue
        seen.add(id(thing))
        items = {str(k): x for k, x in (thing.items() if isinstance(thing, dict) else enumerate(thing))}
        tensors = {key: tensor for key, x in items.items() if (tensor := _as_tensor(x))}
        if any(key.rpartition(".")[2] in WEIGHT_NAMES for key in tensors):
            check_count(len(tensors), MOST_TENSORS, "tensors")
            check_count(len(found) + 1, MOST_STATE_DICTS, "state dicts")
            loaded = {key[:300]: _load(x, bytes_of, budget) for key, x in tensors.items()}
            found[where] = plain_weights({key: x for key, x in loaded.items() if x is not None})
        classes = classes or _class_names(items)
        nested = (item for item in items.items() if isinstance(item[1], dict | list | Made))
        waiting += [(f"{where}.{key[:40]}".lstrip(".")[-100:], x) for key, x in nested if key not in tensors]
    if not found:
        raise CnnvizError(_why_none(content))
    return Checkpoint(found, True, classes)


def _why_none(content: Any) -> str:
    for key, thing in content.items() if isinstance(content, dict) else ():
        if _is_module(thing):
            return WHOLE_MODEL.replace("False)", f"False)[{repr(key)[:100]}]")
    return WHOLE_MODEL if any(map(_is_module, _everything_in(content))) else "There is no state dict in it."


def _class_names(items: dict[str, Any]) -> list[str]:
    for key in ("classes", "class_names", "class_to_idx"):
        names = items.get(key)
        if isinstance(names, dict) and all(isinstance(number, int) for number in names.values()):
            names = sorted(names, key=names.__getitem__)
        if isinstance(names, list) and len(names) <= 30_000 and all(isinstance(x, str) for x in names):
            return [name[:200] for name in names]
    return []


def _load(tensor: Made, bytes_of: BytesOf, budget: Budget) -> Tensor | None:
    """None for a counter, such as batch norm's num_batches_tracked."""
    storage, offset, shape, strides = tensor.arguments[:4]
    dtype, key = STORAGES[storage.arguments[1].name], storage.arguments[2]
    if not dtype.is_floating_point:
        return None
    numbers = [offset, *shape[:9], *strides[:9]]
    if not (
        isinstance(key, str)
        and len(shape) <= 8
        and all(isinstance(x, int) and 0 <= x < 2**40 for x in numbers)
    ):
        raise CnnvizError(DAMAGED)
    if 0 in shape:
        return None
    # With strides of 0, one stored number can stand for billions.
    stored = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    budget.spend(max(stored, math.prod(shape)))
    content = bytearray(bytes_of(key, offset * dtype.itemsize, stored * dtype.itemsize))
    return (
        torch.frombuffer(content, dtype=dtype, count=stored).as_strided(shape, strides).float().contiguous()
    )
