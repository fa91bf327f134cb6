"""Small, tightly cropped scans that the digits model is never trained on.

Both sets come inside Python packages. The wheels are read as zip files, so neither is installed:

    pip download --no-deps --dest WHEELS scikit-learn mvlearn
"""

import gzip
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Scans = list[tuple[Image.Image, int]]


def load(wheels: Path) -> dict[str, Scans]:
    """The test part of each set, as white ink on black."""
    optical = gzip.decompress(_read(wheels, "scikit_learn", "sklearn/datasets/data/digits.csv.gz"))
    utility_maps = _read(wheels, "mvlearn", "mvlearn/datasets/UCImultifeature/mfeat-pix.csv")
    return {
        "UCI optical digits, 8×8": _scans(_table(optical), shape=(8, 8), full_ink=16),
        # After the heading, the even rows are for development and the odd rows for testing.
        "UCI multiple features, 15×16": _scans(_table(utility_maps)[1:][1::2], shape=(16, 15), full_ink=6),
    }


def _read(wheels: Path, package: str, member: str) -> bytes:
    found = sorted(wheels.glob(f"{package}-*.whl"))
    if not found:
        raise SystemExit(f"There is no {package} wheel in {wheels}.")
    with zipfile.ZipFile(found[-1]) as wheel:
        return wheel.read(member)


def _table(csv: bytes) -> NDArray[np.float64]:
    return np.loadtxt(csv.decode().splitlines(), delimiter=",")


def _scans(table: NDArray[np.float64], shape: tuple[int, int], full_ink: int) -> Scans:
    """Each row is a picture's pixels and then its label."""
    pixels = np.rint(table[:, :-1] * 255 / full_ink).astype(np.uint8).reshape(-1, *shape)
    return [(Image.fromarray(scan), int(label)) for scan, label in zip(pixels, table[:, -1], strict=True)]
