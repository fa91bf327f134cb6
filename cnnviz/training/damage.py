"""Finding which files of an ended run are cut short, garbled or missing."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter
from safetensors import SafetensorError, safe_open

from cnnviz.datasets import data_file
from cnnviz.errors import CnnvizError
from cnnviz.network import model_file
from cnnviz.storage import files
from cnnviz.training.record import Record
from cnnviz.training.result import LoggedPoint, Mistakes, Result

_FINITE = ConfigDict(allow_inf_nan=False)


class _Result(Result, Mistakes):
    model_config = _FINITE


_POINTS = TypeAdapter(list[LoggedPoint], config=_FINITE)


def damaged_files(record: Record) -> list[str]:
    """Their names. The list of runs asks twice a second, so files are read again only when one changes."""
    stamps = frozenset((path.name, files.stamp(path)) for path in record.folder.glob("*"))
    return _damaged_files(record.folder, hash(stamps))


@lru_cache(maxsize=4096)
def _damaged_files(folder: Path, stamp: int) -> list[str]:
    record = Record(folder)
    snapshots = [record.snapshot_file(step) for step in record.snapshots]
    checks: dict[Path, Callable[[Path], object]] = {record.heading_file: lambda _: record.heading}
    if os.path.lexists(record.result_file):
        checks[record.result_file] = lambda _: _Result.model_validate(record.result)
        checks[record.model_file] = model_file.read_header
        checks[record.gallery_file("mistakes")] = data_file.read_summary
    if os.path.lexists(record.points_file) or record.result_file in checks:
        checks[record.points_file] = lambda _: _has_its_points(record)
    if snapshots or record.result_file in checks:
        checks[record.gallery_file("samples")] = data_file.read_summary
        checks |= dict.fromkeys([record.snapshot_file(0), *snapshots], _is_whole)
    if os.path.lexists(record.input_file("data")):
        checks[record.input_file("data")] = data_file.read_summary
    return [path.name for path, check in checks.items() if not _passes(check, path)]


def sound_weights(record: Record, damaged: list[str]) -> str | None:
    """The key of a damaged run's model, or else of its last snapshot that is whole."""
    if _passes(model_file.read_header, record.model_file):
        return record.key
    steps = [step for step in record.snapshots if step and record.snapshot_file(step).name not in damaged]
    return f"{record.key}:{steps[-1]}" if steps else None


def _passes(check: Callable[[Path], object], path: Path) -> bool:
    try:
        return bool(check(path))
    except (OSError, ValueError, SafetensorError, CnnvizError):
        return False


def _has_its_points(record: Record) -> bool:
    """They parse, and they reach the step of the result, if that can be read."""
    last = max((point.step for point in _POINTS.validate_python(record.points)), default=0)
    try:
        return last >= _Result.model_validate(record.result).step
    except (OSError, ValueError):
        return True


def _is_whole(snapshot: Path) -> bool:
    """A run has up to a hundred, so their layers are not read."""
    with safe_open(snapshot, "pt", backend="pread") as file:
        return model_file.KEY in (file.metadata() or {})
