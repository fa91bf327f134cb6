"""Small models that have really learnt something, and their owners' pictures."""

import contextlib
import io
import json
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import nn

from cnnviz import cli
from cnnviz.datasets import mnist

SHAPES = ("Zigzag", "ball", "block", "cross")  # as ImageFolder sorts them, capitals first


def fit(model, inputs, labels, steps=150, rate=0.004, loss=F.cross_entropy):
    optimizer = torch.optim.Adam(model.parameters(), rate)
    for step, rows in enumerate(torch.randint(len(labels), (steps, 32))):
        optimizer.param_groups[0]["lr"] = rate * min(1, 2 - 2 * step / steps)
        optimizer.zero_grad()
        loss(model(inputs[rows]), labels[rows]).backward()
        optimizer.step()
    return model.eval()


def digit_reader(*layers, transform=lambda x: x, steps=300):
    torch.manual_seed(0)
    images, labels = mnist.first_training_digits(4000)
    model = nn.Sequential(*layers or (nn.LazyConv2d(8, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()))
    model.append(nn.LazyLinear(10))(transform(images[:2, None] / 255))
    return fit(model, transform(images[:, None] / 255), labels, steps)


@cache
def plain_reader():
    """It takes 0 to 1. Do not change it."""
    return digit_reader()


def unseen_digits(count=40):
    return mnist.load("test")[0][:count]


def shape_picture(label, rng, size):
    """A filled shape of any colour, on a mottled ground."""
    image = Image.fromarray(rng.integers(60, 150, (6, 6, 3), np.uint8)).resize((96, 96), Image.BICUBIC)
    (x, y), colour, pen = (
        rng.integers(36, 60, 2),
        tuple(rng.integers(190, 256, 3).tolist()),
        ImageDraw.Draw(image),
    )
    if label == 0:
        pen.line([x - 30, y - 20, x - 10, y + 20, x + 10, y - 20, x + 30, y + 20], colour, 10)
    elif label == 3:
        pen.line([x - 30, y, x + 30, y], colour, 12)
        pen.line([x, y - 30, x, y + 30], colour, 12)
    else:
        (pen.ellipse if label == 1 else pen.rectangle)(
            [x - 26, y - 26 + 14 * (label - 1), x + 26, y + 26], colour
        )
    return image.resize(size, Image.BICUBIC)


def shape_pictures(count, seed, size=(32, 32), make=shape_picture, classes=4):
    rng, labels = np.random.default_rng(seed), torch.arange(count) % classes
    return [make(int(label), rng, size) for label in labels], labels


def as_tensor(images):
    return torch.tensor(np.stack(images)).permute(0, 3, 1, 2) / 255


def write_folder(folder, images, labels, names=SHAPES):
    paths = [folder / names[label] / f"{number}.png" for number, label in enumerate(labels)]
    for image, path in zip(images, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path)
    return paths


def command(*words):
    """Its exit status, its lines of JSON, and what it said."""
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(said := io.StringIO()):
        status = cli.main([*map(str, words), "--json"])
    return status, [json.loads(line) for line in out.getvalue().splitlines()], said.getvalue()


def predicted(model, files):
    status, lines, said = command("predict", *files, "--model", model, "--device", "cpu")
    assert status == 0, said
    return [line["label"] for line in lines], torch.tensor([line["probabilities"] for line in lines])
