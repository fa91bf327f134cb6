"""What a batch of examples and a timm configuration show of how a model takes its pictures."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers.labelled import are_drawn, are_on_black
from cnnviz.importers.questions import Answers, stated
from cnnviz.importers.scaling import Scaling, usual_scalings
from cnnviz.inputs import Picture
from cnnviz.inputs.preparation import edges_of

FEWEST_LEVELS = 24  # with fewer greys, some other mean and std might undo a batch by chance


def are_pictures(batch: Tensor) -> bool:
    """In a picture, neighbours are alike. In noise, their difference has twice the variance."""
    spread = batch.var((2, 3), correction=0).mean()
    return batch.shape[3] > 1 and bool(spread > 1e-8 and batch.diff().square().mean() < 1.5 * spread)


def scaling_of(batch: Tensor) -> Scaling | None:
    """The scaling that gives whole bytes again when it is undone on these N×C×H×W pictures."""
    if not are_pictures(batch):
        return None
    usual = [x for x in usual_scalings(batch.shape[1]).values() if _gives_bytes(x, batch)]
    if usual:  # bright pictures from −1 to 1 pass for 0 to 1 too, but then skip every other byte
        return min(usual, key=lambda scaling: scaling.std)
    # Any other mean and std show if each channel has both black and white in it.
    low, high = batch.amin((0, 2, 3)).double(), batch.amax((0, 2, 3)).double()
    if min(len(channel.unique()) for channel in batch.unbind(1)) < FEWEST_LEVELS:
        return None
    own = Scaling(*(tuple(float(f"{x:.5g}") + 0.0 for x in part / (high - low)) for part in (-low, 1)))
    steps = (255 * own.undone(batch)).round().unique().diff()
    return own if _gives_bytes(own, batch) and steps.min() == 1 else None


def _gives_bytes(scaling: Scaling, batch: Tensor) -> bool:
    levels = 255 * scaling.undone(batch)
    low, high = levels.aminmax()
    return bool(low > -0.5 and low + 16 < high < 255.5 and (levels.round() - levels).abs().max() < 0.02)


def look_of(batch: Tensor, scaling: Scaling) -> Answers:
    """Whether real pictures are handwriting or photos."""
    pixels = scaling.undone(batch).clamp(0, 1)
    arrays = (255 * pixels).round().byte().permute(0, 2, 3, 1).squeeze(3).numpy()
    # A sandal is as thin as a stroke. So a few pictures must also keep off their edges, as MNIST's do.
    edges = edges_of(pixels)
    is_framed = len(batch) >= 8 or bool(edges.std(2).median() < 0.01)
    if batch.shape[1] not in (1, 3):
        return {"preparation": "photo"}
    pictures = [Picture.from_array(x) for x in arrays]
    if is_framed and are_drawn(pictures):
        return stated({"preparation": "handwriting", "inverted": bool(edges.median() > 0.5)})
    return stated({"preparation": "photo", "on_black": are_on_black(pictures) or None})


def from_timm(config: Any, classes: int) -> Answers:
    """From a `pretrained_cfg`. A model with other classes was trained again, in its owner's own way."""
    if not isinstance(config, Mapping) or config.get("num_classes", classes) != classes:
        return {}
    try:
        return stated(
            {
                "preparation": "photo",
                "mean": config["mean"],
                "std": config["std"],
                "size": "×".join(map(str, config["input_size"][1:])),
                "crop": "none" if config.get("crop_mode") == "squash" else config.get("crop_pct", 0.875),
                "resampling": config.get("interpolation"),
            }
        )
    except (CnnvizError, KeyError, TypeError):
        return {}
