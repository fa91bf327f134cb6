"""A lesson's real training run. One result comes with the lesson, and the learner can make their own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import torch

from cnnviz.datasets.dataset import Examples
from cnnviz.errors import CnnvizError
from cnnviz.lessons.kit.block_types import RetrainBlock
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import Network
from cnnviz.storage import files
from cnnviz.training import snapshot
from cnnviz.training.record import Record

STORED = Path(__file__).parents[1] / "stored"


@dataclass(frozen=True)
class Result:
    """Equal until its file changes, so it can be the argument of a cached function."""

    folder: Path
    text: bytes  # of result.json
    facts: dict[str, Any] = field(compare=False)
    own: bool
    trouble: str = ""  # why the learner's own run is not the one on show
    shared: bool = False  # someone else had asked for the same run


def random_sample(examples: Examples, count: int, seed: int) -> Examples:
    """Other pictures for each seed, so that a result does not rest on one lucky choice of them."""
    return examples[torch.randperm(len(examples), generator=torch.Generator().manual_seed(seed))[:count]]


def write_result(folder: Path, **facts: Any) -> None:
    """Called again and again as a run goes, so that the page can follow it."""
    files.write(folder / "result.json", json.dumps(facts).encode())


def save_network(folder: Path, name: str, network: Network) -> None:
    """Call it before the `write_result` that speaks of this network."""
    snapshot(network).save(folder / f"{name}.safetensors")


@lru_cache(maxsize=128)
def _network(path: Path, saved: int) -> Network:
    return Network.read(path)


def saved_network(folder: Path, name: str) -> Network:
    """The same object until its file is written again, so it can be the key of a further cache."""
    path = folder / f"{name}.safetensors"
    return _network(path, path.stat().st_mtime_ns)


def _read(folder: Path, own: bool) -> Result:
    text = (folder / "result.json").read_bytes()
    return Result(folder, text, json.loads(text), own, shared=Record(folder).shared_file.exists())


@cache
def _stored(lesson: str) -> Result:
    return _read(STORED / lesson, own=False)


def read_result(settings: LessonSettings, lesson: str, check: Callable[[Result], object]) -> Result:
    """The learner's own run if it has a result that `check` can read, and otherwise the stored one."""
    own, trouble = settings.own.trained, ""
    if own and (own / "result.json").is_file():
        try:
            check(result := _read(own, own=True))
            return result
        except (CnnvizError, OSError, ValueError, LookupError, TypeError):
            trouble = "Your run's files are damaged."
    elif own and own.is_dir():
        trouble = "Your run was stopped before it had a result."
    return replace(_stored(lesson), trouble=trouble)


def deciding_settings(settings: LessonSettings, lesson: str) -> dict[str, Any]:
    """Those that a run depends on, which its result names. The others only choose what is shown."""
    facts = _stored(lesson).facts
    return {key: value for key, value in vars(settings).items() if key in facts}


def retrain_button(result: Result, settings: LessonSettings, describes: str, stopped: bool) -> RetrainBlock:
    """`describes` the run on show. The facts named like settings say whether it is the one now set."""
    changed = any(
        getattr(settings, key) != result.facts[key] for key in settings.names() & result.facts.keys()
    )
    whose = "Your run, stopped early" if stopped else "Your run" if result.own else "A stored run"
    words = f"{result.trouble} {whose}: {describes}.".strip()
    if result.shared:
        words += " The same run had been asked for already, so it was computed only once."
    return {"type": "retrain", "text": words, "own": result.own or bool(result.trouble), "changed": changed}
