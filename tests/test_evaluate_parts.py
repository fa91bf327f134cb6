"""Pieces of the Evaluate page that need no browser."""

import base64
import io
import re

import torch
from PIL import ExifTags, Image

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.datasets.kept import open_kept
from cnnviz.storage.workspace import OWNER
from cnnviz.ui import kit
from cnnviz.ui.evaluating import gallery, naming
from cnnviz.work import finish
from tests.kept import keep_data, kept


def test_a_command_in_a_message_is_code_and_a_users_backticks_are_text():
    assert kit.message("Use `cnnviz import --classes` now") == "Use `cnnviz import --classes` now"
    assert kit.message("No class `a`") == kit.plain("No class `a`") != "No class `a`"


def test_an_order_of_classes_is_offered_only_on_evidence(empty_home):
    images, labels = (x[:200] for x in mnist.load("test"))
    examples = Examples(images[:, None], (labels + 3) % 10)
    data = kept(Dataset("Shifted", tuple("abcdefghij"), "handwriting", examples, hold_out(examples.labels)))
    order = finish(naming.likeliest_order(cnnviz.load("digits", "cpu"), data))
    assert order.is_convincing and "".join(order.names) == "defghijabc" and order.right > 195
    examples = Examples(images[:, None], torch.arange(200) % 10)
    data = kept(Dataset("Unrelated", tuple("abcdefghij"), "handwriting", examples, hold_out(examples.labels)))
    assert not finish(naming.likeliest_order(cnnviz.load("digits", "cpu"), data)).is_convincing


def test_a_thumbnail_has_its_photos_proportions(empty_home, tmp_path):
    for name, size, orientation in [
        ("wide", (600, 300), 1),
        ("turned", (600, 300), 6),
        ("tall", (200, 600), 1),
    ]:
        (folder := tmp_path / "photos" / name).mkdir(parents=True)
        (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
        Image.merge("RGB", [Image.effect_noise(size, 80) for _ in range(3)]).save(folder / "0.jpg", exif=exif)
    data = open_kept(finish(keep_data(tmp_path / "photos", OWNER))[0], OWNER, "all")
    shapes = {}
    for row in range(3):
        encoded = re.search(r"base64,(\S+)", gallery.picture(data, row, "x"))[1]
        width, height = Image.open(io.BytesIO(base64.b64decode(encoded))).size
        shapes[data.classes[data.label_of(row)]] = round(width / height, 1)
    assert shapes == {"wide": 2, "turned": 0.5, "tall": 0.3}
