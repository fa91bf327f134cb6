"""`cnnviz.evaluate`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from torch import nn

from cnnviz import zoo
from cnnviz.datasets import kept, opening
from cnnviz.datasets.labelled import Labelled
from cnnviz.errors import CnnvizError
from cnnviz.evaluation import Evaluation, score
from cnnviz.evaluation.scoring import check_classifier
from cnnviz.importers.given import AnyModel, read_given
from cnnviz.importers.shown_example import Example
from cnnviz.network import InputSpec, Network, choose_device
from cnnviz.storage.workspace import OWNER
from cnnviz.terminal import say, say_skipped, with_bar
from cnnviz.zoo import attached


def evaluate(model: AnyModel, data: Any = None, **about: Any) -> Evaluation:
    """Score a classifier on labelled pictures.

    `model` is a Network, a model's name or file, or a PyTorch module with `from_torch`'s keywords.
    `data` is a Dataset, a DataLoader, (images, labels), a path, or a data set's name. The default is the
    model's own.
    """
    drawn_as = None
    if isinstance(model, str | os.PathLike | Network) and not about:
        network = model if isinstance(model, Network) else zoo.load(model)
    elif isinstance(data, str | os.PathLike) and isinstance(model, nn.Module):
        raise CnnvizError(
            "Files do not show how a module takes its pictures. Give a Dataset with its transform, or "
            "first make a network of it: cnnviz.from_torch(module, batch, classes=…, mean=…, std=…)."
        )
    else:
        data = list(data) if isinstance(data, Iterator) else data  # a module reads it more than once
        given = read_given(model, data, **about)
        network, drawn_as = given.as_fed.to(choose_device()), given.network.architecture.input
    return evaluated(network, data, model if isinstance(model, str) else None, drawn_as)[0]


def evaluated(
    network: Network, source: Any, name: str | None, drawn_as: InputSpec | None = None
) -> tuple[Evaluation, kept.Part]:
    """With the part of the data that was scored. `name` is what the model was asked for by."""
    check_classifier(network)
    spec = drawn_as or network.architecture.input  # so that mistakes look as they do in a trace
    with _opened(network, source, name if name in zoo.available() else None) as data:
        evaluation = with_bar("Scoring", score(network, data, lambda x: Example(x, spec).image))
    say_skipped(evaluation.skipped)
    for note in evaluation.notes:
        say(note)
    return evaluation, data.part


def _opened(network: Network, source: Any, name: str | None) -> AbstractContextManager[Labelled]:
    """Of a data set that is kept in the app, only the pictures that the model did not learn from."""
    if source is None:
        source = attached.data_of(name, OWNER) if name else network.dataset
        if source is None:
            raise CnnvizError(
                "This model has no data of its own. Say which labelled pictures to score it on."
            )
    if (key := opening.key_of(source)) is None:
        return opening.open_data(source)
    opening.download(key)
    unseen = attached.unseen_part(name, key, OWNER) if name else kept.usual_part(key, OWNER)
    return nullcontext(kept.open_kept(key, OWNER, "test" if key == network.dataset else unseen))
