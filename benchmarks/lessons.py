"""How long each lesson takes to train, and whether its experiment holds for other seeds.

python -m benchmarks.lessons [--seeds 1 2 3 4 5]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from cnnviz.lessons import COURSE

Facts = dict[str, Any]
# What each experiment is meant to show, as accuracies without the lesson's idea and with it.
EFFECTS: dict[str, Callable[[Facts], tuple[float, ...]]] = {
    "batch-norm": lambda facts: tuple(points[-1][1] for points in facts["runs"]["0.3"].values()),
    "residual": lambda facts: tuple(statistics.mean(each[:-1]) for each in facts["taken_out"].values()),
    "augmentation": lambda facts: tuple(facts["points"][-1][run]["shifted"] for run in ("without", "with")),
    "transfer-learning": lambda facts: (facts["runs"]["3"]["scratch"], facts["runs"]["3"]["by_frozen"][0]),
}


def run(path: str, seed: int) -> str:
    lesson, began = COURSE[path], time.perf_counter()
    assert lesson.retrain
    with tempfile.TemporaryDirectory() as folder:
        for _ in lesson.retrain(lesson.settings(seed=seed), Path(folder)):
            pass
        facts = json.loads(Path(folder, "result.json").read_bytes())
    effect = " against ".join(f"{x:.1%}" for x in EFFECTS[path](facts)) if path in EFFECTS else ""
    return f"seed {seed}: {time.perf_counter() - began:4.1f} s  {effect}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1])
    seeds = parser.parse_args().seeds
    torch.set_num_threads(1)
    for path in (path for path, lesson in COURSE.items() if lesson.retrain):
        for seed in seeds:
            print(f"/{path:24} {run(path, seed)}", flush=True)


if __name__ == "__main__":
    main()
