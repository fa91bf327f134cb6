"""Reading an uploaded file, whatever it is. The server runs this as a child process.

Parsing holds Python's lock, which would stall everyone's pen, and a process can be given limits.
What it finds is left beside the upload as safetensors, which the server can read safely and quickly.
"""

import gc
import importlib
import json
import queue
import shutil
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from cnnviz import children
from cnnviz.errors import CnnvizError, is_out_of_memory
from cnnviz.importers import formats, numbering
from cnnviz.importers.limits import OWNER, VISITOR, Limits, check_count
from cnnviz.importers.questions import size_from
from cnnviz.importers.source import USUAL_SIDES, with_input
from cnnviz.importers.weights import checkpoint
from cnnviz.importers.weights.checkpoint import Checkpoint
from cnnviz.importers.weights.layouts import Size
from cnnviz.network import Network, model_file

UPLOAD, SIDE_FILE, FOUND = "upload", "side-file", "found.safetensors"
VISITOR_MEMORY = 3 * 2**30
MOST_CONFIG_BYTES = 10**6


def model_and_side_file(names: Sequence[str]) -> list[int]:
    """Of the files that someone chose, the model's place, and then that of a file which goes with it."""
    lower = [name.lower() for name in names]
    others = [i for i, name in enumerate(lower) if name.endswith((".data", "_data", ".json"))]
    onnx = [i for i, name in enumerate(lower) if name.endswith(".onnx")]
    models = onnx or [i for i in range(len(names)) if i not in others]
    if any(name.endswith("model.json") for name in lower) and any(name.endswith(".bin") for name in lower):
        raise CnnvizError(formats.TENSORFLOW_JS)
    if len(names) == 1 and lower[0].endswith(("onnx.data", "onnx_data")):
        raise CnnvizError("This is the side file of weights. Choose the .onnx file, or both together.")
    if len(names) > 2 or (len(names) == 2 and len(models) != 1):
        raise CnnvizError(
            "Choose one model at a time. Only ONNX's side file or timm's config.json can come with it."
        )
    return sorted(range(len(names)), key=lambda i: i not in models)


def _is_safetensors(start: bytes) -> bool:
    return start[8:9] == b"{" and start[4:8] == bytes(4)


def is_model_file(path: Path) -> bool:
    """cnnviz's own, which is quick and safe to read in any process."""
    with path.open("rb") as file:
        if not _is_safetensors(start := file.read(9)):
            return False
        length = min(int.from_bytes(start[:8], "little"), checkpoint.MOST_HEADER_BYTES)
        return f'"{model_file.KEY}"'.encode() in file.read(length)


def read(
    path: Path, side: Path | None, found: Path, limits: Limits, size: Size | None = None
) -> dict[str, Any]:
    """Its `kind` is "network" or "weights", now in `found`, or what is wanted: "side-file" or "size"."""
    check_count(path.stat().st_size, limits.file_bytes, "bytes")
    with path.open("rb") as file:
        formats.refuse_by_start(start := file.read(formats.START_BYTES))
        file.seek(0)
        checkpoint.check_header(file)
        if is_model_file(path):
            limits.check(model_file.read_header(path).architecture)
            shutil.copyfile(path, found)
            return {"kind": "network"}
        if _is_safetensors(start):
            return _kept(checkpoint.read_safetensors(path, limits), found) | _timm_config(side)
        if start.startswith((b"PK", b"\x80")):
            return _kept(checkpoint.read_torch(file, limits), found) | _timm_config(side)
    if not start.startswith(b"\x08"):  # ONNX begins with its version
        raise CnnvizError(formats.UNKNOWN)
    return _read_onnx(path, side, found, limits, size)


def _timm_config(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    with suppress(ValueError, KeyError, TypeError, RecursionError), path.open("rb") as file:
        config = json.loads(file.read(MOST_CONFIG_BYTES))
        return {"timm": config["pretrained_cfg"] | {"architecture": config["architecture"]}}
    raise CnnvizError("The file that came with it is not a config.json from timm.")


def _read_onnx(
    path: Path, side: Path | None, found: Path, limits: Limits, size: Size | None
) -> dict[str, Any]:
    from cnnviz.importers.onnx import convert, tensors  # the other kinds need not wait for ONNX

    model = tensors.parse(path.read_bytes())
    if (wanted := tensors.side_file_name(model)) and side is None:
        return {"kind": "side-file", "name": wanted}
    with side.open("rb") if wanted and side else nullcontext() as side_file:

        def at(size: Size) -> Network | None:
            with suppress(CnnvizError):
                return convert.from_onnx(model, side_file, limits, size)
            return None

        convert.check_operators(model)
        if size or 0 not in convert.input_sizes(model)[1:]:
            network = convert.from_onnx(model, side_file, limits, size or (0, 0))
        elif first := next(filter(None, (at((side, side)) for side in USUAL_SIDES)), None):
            # The size can be left to a trial, unless the layers depend on it, as a crop to fit does.
            spec, (_, height, width) = first.architecture.input, first.input_shape
            larger = (at((height + more, width + more)) for more in (1, 32))
            if any(each and each.layers != first.layers for each in larger):
                return {"kind": "size"}
            network = with_input(first, replace(spec, unknown=(*spec.unknown, "size")))
        else:
            return {"kind": "size"}
    network.save(found)
    return {"kind": "network"}


def _kept(found: Checkpoint, path: Path) -> dict[str, Any]:
    tensors: dict[str, torch.Tensor] = {}
    sets = []
    for number, (where, state_dict) in enumerate(found.state_dicts.items()):
        plain = {_printable(key): x for key, x in state_dict.items()}
        tensors |= {f"{number}/{key}": x for key, x in plain.items()}
        sets.append({"where": _printable(where), "shapes": {key: list(x.shape) for key, x in plain.items()}})
    safetensors.torch.save_file(tensors, path)
    return {
        "kind": "weights",
        "sets": sets,
        "ordered": found.ordered,
        "classes": [*map(_printable, found.classes)],
    }


def _printable(text: str, most: int = 300) -> str:
    return text.encode(errors="replace").decode()[:most]


def read_staged(folder: Path, limits: Limits, size: str = "") -> dict[str, Any]:
    side = folder / SIDE_FILE
    return read(
        folder / UPLOAD,
        side if side.is_file() else None,
        folder / FOUND,
        limits,
        size_from(size) if size else None,
    )


def _answer(folder: Path, limits: Limits, size: str) -> dict[str, Any]:
    try:
        return read_staged(folder, limits, size)
    except CnnvizError as error:
        return {"error": _printable(str(error), 1000)}
    except (OSError, safetensors.SafetensorError):  # it was cancelled meanwhile, or the disk is full
        return {"error": "The server could not keep what it read. Please try again."}
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return {"error": "Reading it takes too much memory."}


def main() -> None:
    """For each line that names a folder and a size, it prints a line with the answer."""
    is_visitor, questions = sys.argv[1] == "visitor", queue.SimpleQueue[bytes]()
    children.ignore_ctrl_c()
    importlib.import_module("cnnviz.importers.onnx.convert")  # while the file is still being chosen
    gc.freeze()
    children.lower_priority()
    torch.set_num_threads(1)
    if is_visitor and sys.platform != "win32":  # a backstop, in case a check of sizes is missed
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (VISITOR_MEMORY, VISITOR_MEMORY))
    children.follow_parent(on_line=questions.put)
    while True:
        folder, size = json.loads(questions.get())
        answer = _answer(Path(folder), VISITOR if is_visitor else OWNER, size)
        numbering.counting_to.cache_clear()  # nothing of this file may count against the next one's memory
        gc.collect()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
