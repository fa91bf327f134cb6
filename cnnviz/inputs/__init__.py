"""Turn pen strokes and picture files into a network's input tensor."""

from cnnviz.inputs.drawing import PEN_WIDTH, Drawing
from cnnviz.inputs.files import MAX_FILE_BYTES, read_picture
from cnnviz.inputs.handwriting import Steps
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.preparation import prepare

__all__ = ["MAX_FILE_BYTES", "PEN_WIDTH", "Drawing", "Picture", "Steps", "prepare", "read_picture"]
