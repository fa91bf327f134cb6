"""One set of pictures, written out in each form with no help from cnnviz."""

import gzip
import io
import json
import struct

import numpy as np
import torch
from PIL import Image

from cnnviz.datasets import mnist
from cnnviz.datasets.opening import open_data
from cnnviz.network import InputSpec

DIGITS, LABELS = (each[:60].numpy() for each in mnist.load("test"))
NAMES = [str(label) for label in LABELS]
MNIST_SCALED = InputSpec((1, 28, 28), "handwriting", (0.1307,), (0.3081,), as_is=True)
EXPECTED = (torch.tensor(DIGITS)[:, None] / 255 - 0.1307) / 0.3081

# Smooth, with other colours in each, as photos are.
PHOTOS = np.stack(
    [
        np.asarray(Image.fromarray(coarse).resize((16, 16), Image.Resampling.BICUBIC))
        for coarse in np.random.default_rng(0).integers(256, size=(30, 3, 3, 3), dtype=np.uint8)
    ]
)
PETS = [("cat", "dog", "guinea pig")[row % 3] for row in range(len(PHOTOS))]
COLOUR = InputSpec((3, 16, 16), "photo")
COLOURS = torch.tensor(PHOTOS).permute(0, 3, 1, 2) / 255


def streamed(data, spec, size=25):
    """The inputs, the names of their classes, and their rows."""
    batches = list(data.batches(spec, size))
    assert all(0 < len(batch.rows) <= size for batch in batches)
    inputs, labels, rows = (torch.cat(each) for each in list(zip(*batches, strict=True))[:3])
    return inputs, [data.classes[label] for label in labels], rows.tolist()


def read(source, spec=MNIST_SCALED):
    with open_data(source) as data:
        return streamed(data, spec)[:2]


def check(source, inputs=EXPECTED, names=NAMES, spec=MNIST_SCALED):
    found, labels = read(source, spec)
    assert labels == names
    torch.testing.assert_close(found, inputs, atol=1e-5, rtol=0)


def table(rows, delimiter=",", end="\n", encoding="utf-8"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows).encode(encoding)


def kaggle(digits=DIGITS, labels=LABELS):
    header = ["label", *(f"pixel{number}" for number in range(digits[0].size))]
    return [header, *([label, *digit.flatten()] for label, digit in zip(labels, digits, strict=True))]


def npz(*arrays, **named):
    np.savez_compressed(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def idx(array):
    return struct.pack(f">3xB{array.ndim}I", array.ndim, *array.shape).replace(b"\0\0\0", b"\0\0\x08", 1) + (
        array.astype(np.uint8).tobytes()
    )


def idx_pair(prefix, digits=DIGITS, labels=LABELS, ending=""):
    pack = gzip.compress if ending else bytes
    return {
        f"{prefix}-images-idx3-ubyte{ending}": pack(idx(digits)),
        f"{prefix}-labels-idx1-ubyte{ending}": pack(idx(labels)),
    }


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def uploaded(files):
    """As the page sends a folder."""
    listing = json.dumps([[name, len(content)] for name, content in files.items()])
    return io.BytesIO(listing.encode() + b"\n" + b"".join(files.values()))
