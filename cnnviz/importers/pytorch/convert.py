"""`cnnviz.from_torch`."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from cnnviz.errors import CnnvizError
from cnnviz.importers import limits
from cnnviz.importers.arithmetic import Pending
from cnnviz.importers.assembly import assemble, final
from cnnviz.importers.graph import Graph, Value
from cnnviz.importers.labels import channel_values, labelled
from cnnviz.importers.pytorch.copying import private_copy
from cnnviz.importers.pytorch.recorder import Recorder, WithoutDropout, tensors_in
from cnnviz.importers.scaling import scaling_of
from cnnviz.network import Network
from cnnviz.network.architecture import shape_text
from cnnviz.network.input_spec import Preparation

EXAMPLES_MEASURED = 64


def from_torch(
    module: nn.Module,
    example: Tensor,
    *,
    classes: str | Iterable[Any] = (),
    mean: Any = None,
    std: Any = None,
    preparation: Preparation | None = None,
    title: str | None = None,
) -> Network:
    """A network that computes what `module` does after `eval()`. The module is left as it was.

    `example` is a batch, as the module takes it. `mean` and `std` are those of your `Normalize`, and are
    otherwise worked out from the example. `preparation` is "handwriting" (light ink on black) or "photo".
    """
    if not isinstance(classes, str | Mapping):
        classes = [] if classes is None else list(classes)
    with torch.inference_mode(False), torch.no_grad(), torch.random.fork_rng(devices=[]):
        model, batch = private_copy(module), as_batch(example)
        network = _converted(model, batch, classifies=bool(classes))
    if mean is None and std is None:
        (_, mean, std), sure = scaling_of(as_pictures(batch))
        if not sure:
            guess = ", ".join(
                f"{name}={[round(x, 4) for x in xs]}" for name, xs in (("mean", mean), ("std", std))
            )
            warnings.warn(
                "The example does not show how your pictures are scaled, so cnnviz prepares drawings and "
                f"photos with {guess}. If your Normalize has other values, pass them as mean= and std=.",
                stacklevel=2,
            )
    network = labelled(
        network,
        classes,
        mean=channel_values(0 if mean is None else mean, "mean"),
        std=channel_values(1 if std is None else std, "std"),
        preparation=preparation or network.architecture.input.preparation,
    )
    return replace(network, title=" ".join(str(title or "").split())[:200] or type(model).__name__)


def as_batch(example: Any) -> Tensor:
    if isinstance(example, list | tuple) and example and isinstance(example[0], Tensor):
        example = example[0]  # a data loader's (pictures, labels)
    try:
        batch = torch.as_tensor(example).detach().to("cpu", torch.float32)
    except (TypeError, ValueError, RuntimeError):
        raise CnnvizError(f"The example must be a tensor, not {type(example).__name__}.") from None
    if not (2 <= batch.ndim <= 4 and batch.numel() and batch.isfinite().all()):
        shape = shape_text(batch.shape) or "one number"
        raise CnnvizError(f"The example must be a batch of finite pictures, N×C×H×W. This one is {shape}.")
    return batch[None] if batch.ndim == 3 and len(batch) in (1, 3) else batch


def as_pictures(batch: Tensor) -> Tensor:
    """The first few examples as N×C×H×W, however the module takes them."""
    start = Graph(limits.OWNER).start(tuple(batch.shape[1:]))
    return batch.flatten(1)[:EXAMPLES_MEASURED, start.cells.flatten().argsort()].view(-1, *start.node.shape)


def _run(model: nn.Module, batch: Tensor, mode: WithoutDropout) -> list[Tensor]:
    try:
        with mode:
            return list(tensors_in(model(batch)))
    except CnnvizError:
        raise
    except Exception as error:
        raise CnnvizError(f"The model fails on an example of {shape_text(batch.shape)}: {error}") from error


def _enough_of(model: nn.Module, batch: Tensor) -> Tensor:
    """Two pictures show which axis is the batch's. A model that has its batch size written in needs all."""
    if len(batch) > 2:
        try:
            if all(x.shape[:1] == (2,) for x in _run(model, batch[:2].clone(), WithoutDropout())):
                return batch[:2]
        except CnnvizError:
            pass
    return batch


def _converted(model: nn.Module, batch: Tensor, classifies: bool) -> Network:
    batch, graph = _enough_of(model, batch), Graph(limits.OWNER)
    given = batch.clone()  # the model may work in place
    recorder = Recorder(graph, given, graph.start(tuple(batch.shape[1:])))
    hooks = recorder.follow(model)
    # An output of whole numbers is a label, as in `return scores, scores.argmax(1)`.
    results = _run(model, given, recorder)
    labels = [not x.is_floating_point() and len(results) > 1 for x in results]
    outputs = [None if label else recorder.value_of(x) for x, label in zip(results, labels, strict=True)]
    output = final([x for x in outputs if isinstance(x, Value | Pending)])
    assembled = assemble(graph, output, classifies)
    assembled.check(as_pictures(batch)[0], recorder.observed)
    for hook in hooks:
        hook.remove()

    # Whatever the model took from the example by a way that cannot be watched shows on another input.
    noise = torch.randn(batch.shape, generator=torch.Generator().manual_seed(0))
    other = batch.roll(1, -1) + noise * (batch.std().nan_to_num() + 0.1)
    position = next(i for i, x in enumerate(outputs) if x is output)
    theirs = _run(model, other.clone(), WithoutDropout())[position]
    assembled.check(as_pictures(other)[0], [(output, theirs.reshape(len(batch), -1)[0])])
    if recorder.left_on:
        warnings.warn(
            "The model calls dropout without training=self.training, so it drops cells even after eval(). "
            "cnnviz shows it with dropout off.",
            stacklevel=3,
        )
    return assembled.network
