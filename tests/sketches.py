"""Digits to draw, as strokes in pad units, and the same digits as files."""

import io

import numpy as np
from PIL import Image, ImageDraw

import cnnviz
from cnnviz.inputs import Drawing, Steps, prepare

SEVEN = [[280, 220, 500, 220, 720, 200, 600, 480, 450, 830]]
FOUR = [[420, 180, 280, 580, 750, 560], [630, 240, 590, 840]]


def png(strokes):
    image = Image.new("L", (250, 250), 255)
    for stroke in strokes:
        ImageDraw.Draw(image).line([value / 4 for value in stroke], fill=0, width=12, joint="curve")
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def trace_of(strokes, network=None, **steps):
    network = network or cnnviz.load("digits", "cpu")
    drawing = Drawing([np.reshape(stroke, (-1, 2)) / 1000 for stroke in strokes])
    return network.trace(prepare(drawing, network.architecture.input, Steps(**steps)))
