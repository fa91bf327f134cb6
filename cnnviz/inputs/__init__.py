"""Turn pen strokes and picture files into a network's input tensor."""

import numpy as np

from cnnviz.inputs.drawing import PEN_WIDTH, Drawing
from cnnviz.inputs.files import MAX_FILE_BYTES, read_picture
from cnnviz.inputs.handwriting import Steps
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.preparation import prepare

# Finding ink makes and drops dozens of page-sized arrays. Linux's allocator hands each back to the system,
# and pays for every page of the next, until it has seen a larger one go. That is a quarter of the time.
np.empty(2**24, np.uint8)

__all__ = ["MAX_FILE_BYTES", "PEN_WIDTH", "Drawing", "Picture", "Steps", "prepare", "read_picture"]
