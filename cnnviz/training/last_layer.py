"""Teaching a trained network new classes by its last layer alone, which is often called a linear probe.

What that layer reads is a picture's features. The layers before it do not change, so each picture goes
through them once. The last layer then learns as a tiny network of its own, the head.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from cnnviz.datasets.dataset import Examples
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Dense, Flatten, Softmax
from cnnviz.training import defaults
from cnnviz.training.evaluation import outputs
from cnnviz.training.loop import snapshot, train
from cnnviz.work import Work

VALUES_A_STEP = 30_000_000  # about ten pictures in ResNet-18, so that a bar moves and a stop is heard
MAX_CACHED = 500_000_000  # features in all, which is 2 GB
FEW_PICTURES, MANY_CLASSES = 2000, 100
LENGTH = 10  # of a picture's features, once scaled. One learning rate then suits every network


def last_layer_of(architecture: Architecture) -> Dense:
    last = architecture.layer(architecture.scores)
    if not isinstance(last, Dense):
        raise CnnvizError("This model's scores do not come from a dense layer, so its classes cannot change.")
    return last


def can_cache(architecture: Architecture, pictures: int) -> bool:
    (size,) = architecture.shape_into(last_layer_of(architecture))
    return size * pictures <= MAX_CACHED


def features(network: Network, images: Tensor) -> Work[Tensor]:
    """What the last layer reads, N×D×1×1: for the head, each picture is one pixel with D channels."""
    architecture = network.architecture
    last = last_layer_of(architecture)
    made = torch.empty(len(images), *architecture.shape_into(last))
    count = math.ceil(VALUES_A_STEP / architecture.values)
    for first in range(0, len(images), count):
        made[first : first + count] = outputs(network, images[first : first + count], last.inputs[0])
        yield min(1, (first + count) / len(images))
    if not made.isfinite().all():
        raise CnnvizError("This model's layers give numbers that are not finite, so it cannot be fine-tuned.")
    return made[:, :, None, None]


def old_scores(old_weight: Tensor | None, training: Tensor) -> Tensor:
    """A row of weights for each further feature: the old last layer's scores, scaled to vary like the rest.

    A few pictures cannot show which mixtures of features matter, and a thousand old classes do.
    """
    rows = training.flatten(1)
    if old_weight is None or len(old_weight) < MANY_CLASSES or len(rows) > FEW_PICTURES:
        return torch.empty(0, rows.shape[1])
    weight = (old_weight - old_weight.mean(0)).cpu()
    return weight * (rows.var(0).sum() / (rows @ weight.T).var(0).sum().clamp(min=1e-12)).sqrt()


def with_old_scores(examples: Examples, old: Tensor) -> Examples:
    if not len(old):
        return examples
    rows = examples.images.flatten(1)
    return Examples(torch.cat([rows, rows @ old.T], 1)[:, :, None, None], examples.labels)


def new_head(network: Network, training: Tensor) -> Network:
    """The last layer by itself, with no weights yet. Its input centres and scales the features."""
    last, size = last_layer_of(network.architecture), training.shape[1]
    variance, mean = torch.var_mean(training.flatten(1), dim=0, correction=0)
    spec = InputSpec(
        (size, 1, 1),
        "photo",
        tuple(mean.tolist()) if last.bias else (0.0,),  # it takes a bias to undo the centring
        (max(float(variance.sum() + (0 if last.bias else mean.square().sum())) ** 0.5 / LENGTH, 1e-4),),
    )
    layers = [Flatten(f"before {last.name}"), replace(last, inputs=()), Softmax(f"after {last.name}")]
    architecture = Architecture(spec, layers, network.classes)
    zeros = {key: torch.zeros(shape) for key, shape in architecture.weight_shapes.items()}
    return Network(architecture, zeros, device=network.device)


def with_head(network: Network, head: Network, old: Tensor) -> Network:
    """The whole network, giving the head's scores. Centring, scaling and old scores go into the weights."""
    name, spec = network.architecture.scores, head.architecture.input
    weight = head.weights[f"{name}.weight"] / spec.std[0]
    own, of_old = weight.split([old.shape[1], len(old)], dim=1)
    changes = {f"{name}.weight": own + of_old @ old.to(weight.device)}
    if (bias := head.weights.get(f"{name}.bias")) is not None:
        changes[f"{name}.bias"] = bias - weight @ weight.new_tensor(spec.mean)
    return network.with_weights(changes)


def fit_last_layer(network: Network, training: Examples, old_weight: Tensor | None = None) -> Network:
    """`training` holds features in place of pictures. It takes a fraction of a second."""
    old = old_scores(old_weight, training.images)
    training = with_old_scores(training, old)
    head = new_head(network, training.images)
    for step in train(head, training, defaults.last_layer_settings(len(training), {}, calibrated=False)):
        head = step.network
    return with_head(network, snapshot(head), old)
