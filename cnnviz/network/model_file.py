"""The model file: safetensors, with the architecture as versioned JSON in its metadata."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cnnviz.errors import CnnvizError, first_problem
from cnnviz.network.architecture import Architecture, Task
from cnnviz.network.input_spec import InputSpec
from cnnviz.network.layers import KINDS, Layer
from cnnviz.network.layers.base import Name

VERSION = (
    3  # each version only adds kinds, and settings whose defaults keep the old meaning, so all read alike
)
KEY = "cnnviz"
IMPORT = "Models from elsewhere come in through Upload on the Models page, or the command cnnviz import."


class Header(NamedTuple):
    architecture: Architecture
    title: str
    dataset: str | None


class Versioned(BaseModel):
    version: int


class Metadata(Versioned):
    title: Name
    dataset: Name | None
    task: Task
    classes: list[str]
    input: InputSpec
    layers: list[dict[str, Any]]


def _metadata(header: Header) -> dict[str, str]:
    architecture = header.architecture
    metadata = Metadata(
        version=VERSION,
        title=header.title,
        dataset=header.dataset,
        task=architecture.task,
        classes=list(architecture.classes),
        input=architecture.input,
        layers=[{"kind": layer.kind, **asdict(layer)} for layer in architecture.layers],
    )
    return {KEY: metadata.model_dump_json()}


def encode(header: Header, weights: Mapping[str, Tensor]) -> bytes:
    # Cloned because safetensors refuses two keys that share memory.
    tensors = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in weights.items()}
    _check_finite(tensors)
    return safetensors.torch.save(tensors, _metadata(header))


def write_large(path: Path, header: Header, weights: Mapping[str, Tensor]) -> None:
    """Straight from the tensors' own memory, which they must not share. It is not atomic."""
    safetensors.torch.save_file(dict(weights), path, _metadata(header))


def read_header(path: Path) -> Header:
    """The architecture and title, without reading any weights."""
    with _reading(path), safe_open(path, "pt", backend="pread") as file:
        text = (file.metadata() or {}).get(KEY)
        if text is None:
            raise CnnvizError(f"It holds weights but no cnnviz architecture. {IMPORT}")
        if (version := Versioned.model_validate_json(text).version) not in range(1, VERSION + 1):
            raise CnnvizError(f"Its format is version {version}. Upgrade cnnviz to read it.")
        metadata = Metadata.model_validate_json(text)
        layers = [_layer(**settings) for settings in metadata.layers]
        architecture = Architecture(metadata.input, layers, metadata.classes, metadata.task)
        return Header(architecture, metadata.title, metadata.dataset)


def read_weights(path: Path, mapped: bool = False) -> dict[str, Tensor]:
    """Left `mapped`, they take no memory but the system's cache of the file, which must then never change.

    Windows refuses to delete, rename or replace a file while it is mapped.
    """
    with _reading(path), safe_open(path, "pt", backend="mmap" if mapped else "pread") as file:
        # A copy is aligned in memory as PyTorch's own tensors are.
        weights = {key: file.get_tensor(key).to(torch.float32, copy=not mapped) for key in file.offset_keys()}
        _check_finite(weights)
        return weights


def _layer(kind: object = None, **settings: Any) -> Layer:
    if str(kind) not in KINDS:
        raise CnnvizError(f"It has a layer of an unknown kind, {json.dumps(kind)}.")
    return KINDS[str(kind)](**settings)


def _check_finite(weights: Mapping[str, Tensor]) -> None:
    for key, tensor in weights.items():
        # The two ends say as much as every value would, with no second tensor as large as this.
        if tensor.numel() and not torch.stack(tensor.aminmax()).isfinite().all():
            raise CnnvizError(f"The weights “{key}” are not all finite numbers.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    failed = f"Could not open the model {path.name.encode(errors='replace').decode()}."
    try:
        if not path.is_file() and os.path.lexists(path):  # opening a pipe would wait for ever
            raise CnnvizError(
                "It is a folder, not a file." if path.is_dir() else "No file lies behind that name or link."
            )
        yield
    except OSError as error:
        raise CnnvizError(f"{failed} The file cannot be read.") from error
    except UnicodeEncodeError as error:
        raise CnnvizError(f"{failed} Its name is not in UTF-8.") from error
    except SafetensorError as error:
        raise CnnvizError(f"{failed} It is cut short, or is not a .safetensors file. {IMPORT}") from error
    except ValidationError as error:
        raise CnnvizError(f"{failed} Its architecture is damaged ({first_problem(error)}).") from error
    except CnnvizError as error:
        raise CnnvizError(f"{failed} {error}") from error
