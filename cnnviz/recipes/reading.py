"""What a network's output says, for the tasks whose answer is not one class."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, scene
from cnnviz.inputs.ink import Writing
from cnnviz.network import Architecture, Network, Trace
from cnnviz.recipes import localization, yolo
from cnnviz.recipes.boxes import Found, best_of


def says_boxes(architecture: Architecture) -> bool:
    """Whether its output is localization's vector, or a grid of them."""
    shape = architecture.shapes[architecture.layers[-1].name]
    return architecture.task == "boxes" and shape[0] == len(localization.PARTS) + len(architecture.classes)


def reads_pages(architecture: Architecture) -> bool:
    """Whether it is a detector of handwriting, whose grid can grow with the page."""
    is_grid = len(architecture.shapes[architecture.layers[-1].name]) == 3
    return says_boxes(architecture) and architecture.input.preparation == "scene" and is_grid


def output_names(architecture: Architecture) -> list[str]:
    """What each cell of the last layer means or, in a grid, each map."""
    if says_boxes(architecture):
        return [*localization.PARTS, *(f"c{name}" for name in architecture.classes)]
    points = architecture.classes if architecture.task == "points" else ()
    return [f"{name} {axis}" for name in points for axis in "xy"]


def boxes_in(trace: Trace) -> Found:
    """In the input's pixels."""
    if (vector := trace.output).ndim == 3:
        return best_of(yolo.candidates(trace.output), yolo.THRESHOLD, yolo.OVERLAP).in_reading_order()
    _, height, width = trace.architecture.input.shape
    box = localization.box_of(vector) * torch.tensor([width, height] * 2)
    label = vector[localization.WHICH].argmax()
    return Found(box[None], vector[localization.PRESENT][None], label[None]).above(0.5)


@lru_cache(maxsize=4)  # a lesson asks again at each move of a slider
def _laid_out(writing: Writing, height: int, width: int, grows: bool) -> scene.FittedPage:
    return scene.from_writing(writing, height, width, grow=yolo.CELL if grows else 0)


def page_input(picture: Picture, architecture: Architecture) -> tuple[Tensor, scene.FittedPage]:
    """A picture as the input of a network that finds digits, and where on that input the picture lies.

    A detector's input grows to suit a page with many digits. Explore, the lessons and `predict` all use this.
    """
    spec = architecture.input
    spec.check_known()
    _, height, width = spec.picture_shape
    if picture.writing is None:
        laid = scene.FittedPage(np.zeros((height, width), np.float32), (width, height), (0, 0))
    else:
        laid = _laid_out(picture.writing, height, width, reads_pages(architecture))
    return spec.from_pixels(torch.tensor(laid.pixels).expand(spec.shape[0], -1, -1)), laid


def find_in_picture(network: Network, picture: Picture) -> Found:
    """In the pixels of the picture's file."""
    architecture = network.architecture
    if not (says_boxes(architecture) and architecture.input.preparation == "scene"):
        raise CnnvizError("This model's output is not a vector of pc, bx, by, bh, bw and its classes.")
    if picture.writing is None:
        return Found(torch.empty(0, 4), torch.empty(0), torch.empty(0, dtype=torch.long))
    x, laid = page_input(picture, architecture)
    found = boxes_in(network.trace(x))
    on_page = (found.boxes - torch.tensor(laid.corner * 2)) / torch.tensor(laid.size * 2)
    return found._replace(
        boxes=on_page.clamp(0, 1) * torch.tensor((picture.file_size or picture.preview().size) * 2)
    )
