"""`cnnviz.from_torch`."""

import warnings
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from cnnviz.errors import CnnvizError
from cnnviz.importers import evidence, limits
from cnnviz.importers.assembly import Assembled, assemble, at_one_size
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import Value
from cnnviz.importers.numbering import numbered
from cnnviz.importers.pytorch.copying import private_copy
from cnnviz.importers.pytorch.recorder import Recorder, Refused, WithoutDropout, labels_in, tensors_in
from cnnviz.importers.questions import Answers, stated
from cnnviz.importers.scaling import scaling_from
from cnnviz.importers.settling import finished, settle
from cnnviz.importers.source import Source
from cnnviz.network import Network
from cnnviz.network.architecture import shape_text
from cnnviz.work import finish

EXAMPLES_MEASURED = 64
FAILS = "The model fails on an example"


def from_torch(
    module: nn.Module,
    example: Tensor,
    *,
    classes: str | Iterable[Any] = (),
    title: str | None = None,
    **answers: Any,
) -> Network:
    """A network that computes what `module` does after `eval()`. The module is left as it was.

    `example` is a batch as the module takes it, best of real pictures. The other keywords say how it takes
    them: `mean` and `std` as in your `Normalize`, `preparation` ("handwriting" or "photo"), `crop`,
    `resampling`, `border`, `inverted`, `transposed` and `bgr`. What is left out is worked out from the
    example or tried on MNIST. If that fails too it is unknown, and only `trace` takes an input.
    """
    if not isinstance(classes, str | Mapping | Set):
        classes = [] if classes is None else list(classes)
    said = stated(answers)
    with torch.inference_mode(False), torch.no_grad(), torch.random.fork_rng(devices=[]):
        model, batch = private_copy(module), as_batch(example)
        title = " ".join(str(title or "").split())[:200] or type(model).__name__
        source = Source.of(replace(_converted(model, batch), title=title))
        source = _with_evidence(source, said, as_pictures(batch), getattr(model, "pretrained_cfg", None))
        settled = finish(settle(source, said, classes))
        return finish(finished(source, settled.answers, settled.classes))


def _with_evidence(source: Source, said: Answers, pictures: Tensor, timm: Any) -> Source:
    known = evidence.from_timm(timm, len(source.example.classes))
    # At a size other than the published one, its owner has a preparation of their own.
    known = known | source.known if known.get("size") == source.known["size"] else source.known
    if (found := evidence.scaling_of(pictures)) and found.text != known.get("scaling"):
        known = source.known | {"scaling": found.text}  # the batch is what its owner really feeds it
    seen = {"crop": "1"}  # a batch cannot show how it was cropped, and this is the documented default
    if (scaling := (known | said).get("scaling")) and evidence.are_pictures(pictures):
        seen |= evidence.look_of(pictures, scaling_from(scaling))
        if seen["preparation"] == "photo" and pictures.shape[1] == 3:  # MNIST has nothing to add
            known = seen | known
    elif scaling and pictures.shape[1] == 3:
        seen["preparation"] = "photo"  # unless it turns out to read digits, colour goes in as it is
    return replace(source, known=known, unless_tried=seen)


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


def _run(model: nn.Module, batch: Tensor, mode: WithoutDropout) -> Any:
    try:
        with mode:
            return model(batch)
    except CnnvizError:
        raise
    except Exception as error:
        raise CnnvizError(f"{FAILS} of {shape_text(batch.shape)}: {error}") from error


def _outputs_for(model: nn.Module, batch: Tensor) -> list[Tensor] | None:
    """None unless the model takes a batch of this size, and gives a result for each picture."""
    try:
        outputs = list(tensors_in(_run(model, batch.clone(), WithoutDropout())))
    except CnnvizError:
        return None
    return outputs if all(x.shape[:1] == batch.shape[:1] for x in outputs if x.ndim) else None


def _enough_of(model: nn.Module, batch: Tensor) -> Tensor:
    """One picture is simplest to follow, but some models need two, or have a batch size written in."""
    fewer = (batch[:count] for count in (1, 2) if count < len(batch))
    return next((each for each in fewer if _outputs_for(model, each)), batch)


def _converted(model: nn.Module, examples: Tensor) -> Network:
    batch, graph = _enough_of(model, examples), Graph(limits.OWNER)
    given = batch.clone()  # the model may work in place
    recorder = Recorder(graph, given, graph.start(tuple(batch.shape[1:])))
    hooks = recorder.follow(model)
    returned = _run(model, given, recorder)
    for hook in hooks:
        hook.remove()
    results, outputs, labels = list(tensors_in(returned)), {}, {}
    for position, tensor in enumerate(results):
        # An output of whole numbers is a label, as in `return scores, scores.argmax(1)`.
        if tensor.is_floating_point() or len(results) == 1:
            if isinstance(value := recorder.value_of(tensor), Refused):
                raise CnnvizError(value.reason)
            if isinstance(value, Value):
                outputs[position], labels[value] = value, labels_in(returned).get(id(tensor))
    assembled, observed, left_on = assemble(graph, labels), recorder.observed, recorder.left_on
    del recorder  # it holds every tensor of the pass
    assembled.check(as_pictures(batch)[0], observed)
    observed.clear()

    # Whatever the model took from the example by a way that cannot be watched shows on another input, and
    # whatever it takes from the rest of a batch shows when there are two.
    two = torch.cat([batch, examples])[: max(2, len(batch))]
    noise = torch.randn(two.shape, generator=torch.Generator().manual_seed(0))
    other = two.roll(1, -1) + noise * (two.std().nan_to_num() + 0.1)
    if (theirs := _outputs_for(model, other)) is None:
        other = other[: len(batch)]
        theirs = list(tensors_in(_run(model, other.clone(), WithoutDropout())))
    firsts = [(value, theirs[position].reshape(len(other), -1)[0]) for position, value in outputs.items()]
    assembled.check(as_pictures(other)[0], firsts)
    if left_on:
        warnings.warn(
            "The model calls dropout without training=self.training, so it drops cells even after eval(). "
            "cnnviz shows it with dropout off.",
            stacklevel=3,
        )
    agrees = _agrees_at_other_sizes(model, batch, assembled, outputs)
    return assembled.network if agrees else at_one_size(assembled.network)


def _agrees_at_other_sizes(
    model: nn.Module, batch: Tensor, assembled: Assembled, outputs: dict[int, Value]
) -> bool:
    """A size that the model reads off a tensor, as in `avg_pool2d(x, x.size(2))`, is fixed in the copy."""
    channels, height, width = assembled.copy.input_shape
    is_channels_last = batch.ndim == 4 and batch.shape[1:] != (channels, height, width)
    if any(x.node not in assembled.names for x in outputs.values()):  # it was replaced by an operation
        return False
    for more in (0, 1):  # a size that halves as the example's does, and then an odd one
        shape = (channels, height + 32 + more, width + 64 + more)
        try:
            shapes = assembled.copy.architecture.resized(shape).shapes
        except CnnvizError:
            return bool(more)  # a U-Net, say, refuses odd sizes by itself
        other = batch.mean() + torch.randn(len(batch), *shape, generator=torch.Generator().manual_seed(0))
        if (theirs := _outputs_for(model, other.movedim(1, -1) if is_channels_last else other)) is None:
            return False
        firsts = [
            (
                replace(value, cells=numbered(shapes[assembled.names[value.node]])),
                theirs[position].reshape(len(other), -1)[0],
            )
            for position, value in outputs.items()
        ]
        try:
            assembled.check(other[0], firsts)
        except CnnvizError:
            return False
    return True
