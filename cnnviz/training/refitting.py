"""Fitting a trained model's two ends to new data: its input to the pictures, its scores to the classes."""

import math
from contextlib import suppress
from dataclasses import replace

import torch

from cnnviz.datasets.dataset import Summary
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Softmax
from cnnviz.training.last_layer import last_layer_of

# A network looks for things at the scale that it learnt them, so tiny pictures are enlarged for it.
SMALLEST_SIDE = 128
STRIDE = 32  # most networks halve their maps five times


def check_tunable(start: Architecture) -> None:
    """Training settles a model's scaling and preparation, but not what its layers are or were sized for."""
    words = {"activations": "activation functions", "size": "input size"}
    if unknown := [words[setting] for setting in start.input.unknown if setting in words]:
        raise CnnvizError(
            f"cnnviz has not been told this model's {' or '.join(unknown)}, so it cannot be fine-tuned yet. "
            "Settle that on the Models page or with `cnnviz import`."
        )


def refitted(start: Architecture, data: Summary) -> Architecture:
    """The same layers, with a score for each of the data's classes, and a softmax."""
    check_tunable(start)
    *layers, end = start.layers
    if start.classes != data.classes:
        last = last_layer_of(start)
        layers = [replace(last, units=len(data.classes)) if layer is last else layer for layer in layers]
        start = sized_for(start, data) if start.input.preparation == "photo" else start
    if not isinstance(end, Softmax):  # the loss is a softmax's, so sigmoids would not give probabilities
        end = Softmax(end.name if "softmax" in start.shapes else "softmax", inputs=end.inputs)
    spec = data.passed_through(_refitted_input(start.input, data))
    if start.input.resampling == "bicubic" and max(data.shape[1:]) < min(spec.picture_shape[1:]):
        spec = replace(spec, resampling="bicubic")  # sharper than bilinear, and nearer to what it learnt from
    return Architecture(spec, [*layers, end], data.classes)


def refitted_network(start: Network, data: Summary, seed: int = 0) -> Network:
    """New classes get a new last layer. Everything before it carries over, and is shared with `start`."""
    architecture = refitted(start.architecture, data)
    weights = dict(start.weights)
    if start.classes != data.classes:
        last = last_layer_of(architecture)
        fresh = last.initial_weights(architecture.shape_into(last), torch.Generator().manual_seed(seed))
        weights |= {f"{last.name}.{name}": tensor for name, tensor in fresh.items()}
    return Network(architecture, weights, data.title, data.name, start.device)


def _refitted_input(spec: InputSpec, data: Summary) -> InputSpec:
    """Pictures are prepared as the data's were, and then arranged and scaled as the weights expect."""
    same_kind = spec.preparation == data.preparation
    return replace(
        data.spec,
        shape=spec.shape,
        mean=spec.mean,
        std=spec.std,
        border=spec.border,
        transposed=spec.transposed,
        bgr=spec.bgr,
        inverted=spec.inverted and same_kind,  # it means dark ink for drawings, but a negative for photos
        as_is=spec.as_is and same_kind and data.name == "mnist",  # all other writing was prepared first
    )


def sized_for(start: Architecture, data: Summary) -> Architecture:
    """With a smaller input for small pictures, if the layers allow it. The work grows with the area."""
    channels, height, width = start.input.shape
    wanted = max(SMALLEST_SIDE, STRIDE * math.ceil(max(data.shape[1:]) / STRIDE))
    scale = wanted / min(height, width)
    if scale < 1 and not (start.input.border or start.input.transposed):
        with suppress(CnnvizError):  # as when a dense layer reads whole maps
            return start.resized((channels, round(scale * height), round(scale * width)))
    return start
