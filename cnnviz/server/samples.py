"""The gallery, in the form that the browser's pad keeps."""

from functools import cache
from typing import Any

from PIL import Image, ImageOps

from cnnviz.datasets import mnist
from cnnviz.inputs import PEN_WIDTH, Drawing
from cnnviz.server.messages import PAD_UNITS
from cnnviz.server.pictures import data_url
from cnnviz.zoo.samples import DIGITS, PUZZLES


@cache
def gallery() -> dict[str, Any]:
    def strokes(drawing: Drawing) -> list[list[int]]:
        return [(stroke * PAD_UNITS).round().astype(int).flatten().tolist() for stroke in drawing.strokes]

    images, labels = mnist.load("test")
    firsts = [ImageOps.invert(Image.fromarray(images[labels == digit][0].numpy())) for digit in range(10)]
    return {
        "penWidth": PEN_WIDTH * PAD_UNITS,
        "drawings": [{"name": name, "strokes": strokes(x)} for name, x in (DIGITS | PUZZLES).items()],
        "pictures": [{"name": f"MNIST {digit}", "url": data_url(x)} for digit, x in enumerate(firsts)],
    }
