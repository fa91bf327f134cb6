import gzip
import hashlib
import json
import lzma

import numpy as np
import pytest
import torch

from cnnviz.datasets import mnist, pen_digits
from cnnviz.datasets.variations import as_coarse_scan, in_another_hand
from cnnviz.inputs import prepare
from tests.inputs.digits import DIGITS, SPEC, likeness

PUBLISHED_MD5 = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}


@pytest.mark.parametrize("name", PUBLISHED_MD5)
def test_the_bundled_mnist_files_are_the_originals(name):
    data = lzma.decompress((mnist.FOLDER / f"{name}.xz").read_bytes())
    assert hashlib.md5(data, usedforsecurity=False).hexdigest() == PUBLISHED_MD5[name]


def test_mnist_loads_as_bytes_and_labels():
    images, labels = mnist.load("test")
    assert (images.shape, images.dtype, labels.dtype) == ((10_000, 28, 28), torch.uint8, torch.int64)
    assert labels[:5].tolist() == [7, 2, 1, 0, 4]


def test_validation_digits_are_not_trained_on():
    (training, _), (validation, labels) = mnist.train_and_validation()
    assert (len(training), len(validation), len(labels)) == (55_000, 5_000, 5_000)
    held_out = {image.tobytes() for image in validation.numpy()}
    for images in (training, mnist.harder_training_digits()[0]):
        assert held_out.isdisjoint(image.tobytes() for image in images.numpy())


def test_each_pen_writer_is_in_one_split(tmp_path):
    path = tmp_path / "pen.jsonl.gz"
    records = [
        {"label": writer, "writer": writer, "strokes": [[[0, 250], [500, 125]]]} for writer in range(1, 7)
    ]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    splits = [pen_digits.load(path, split) for split in ("train", "validation", "test")]
    assert [[label for _, label in split] for split in splits] == [[1, 2, 4, 5], [3], [6]]
    assert splits[0][0][0].strokes[0].tolist() == [[0, 0.5], [1, 0.25]]


def test_variations_change_a_digit_but_keep_its_shape():
    random, original = np.random.default_rng(0), prepare(DIGITS[3], SPEC)
    hands = [in_another_hand(DIGITS[3], random) for _ in range(20)]
    scans = [as_coarse_scan(original[0].numpy(), random) for _ in range(20)]
    for varied in (hands, scans):
        assert 0.5 < np.median([likeness(prepare(source, SPEC), original) for source in varied]) < 0.97
