"""Digits recorded as pen strokes, from the UCI pen digits of E. Alpaydin and F. Alimoglu.

The file is not bundled. It is gzipped JSON lines of `label`, `writer` and `strokes`, each stroke a
list of [x, y] from 0 to 500 with y pointing down.
"""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np

from cnnviz.datasets.dataset import Split
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing

TABLET_SIDE = 500


def split_of(writer: int) -> Split:
    """Split by writer, because a model that has seen someone's 7s will read their other 7s."""
    if writer % 6 == 0:
        return "test"
    return "validation" if writer % 6 == 3 else "train"


def is_at(path: str) -> bool:
    """Whether the file is gzipped JSON, as no other form of data is."""
    try:
        with gzip.open(Path(path).expanduser()) as file:
            return file.read(1) == b"{"
    except (OSError, EOFError, zlib.error):
        return False


def load(path: Path, split: Split) -> list[tuple[Drawing, int]]:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            return [
                (Drawing([np.array(stroke) / TABLET_SIDE for stroke in record["strokes"]]), record["label"])
                for record in map(json.loads, lines)
                if split_of(record["writer"]) == split
            ]
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        raise CnnvizError(f"{path} is not the pen digits, as gzipped JSON lines.") from error
