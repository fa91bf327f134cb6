import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from cnnviz.errors import CnnvizError
from cnnviz.figures.exports import as_gif
from cnnviz.work import finish

PAGE, CARD = (15, 19, 27), (20, 25, 35)


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def test_what_stands_still_keeps_its_exact_colour_while_the_rest_changes():
    steps = np.full((5, 60, 80, 3), PAGE, np.uint8)
    steps[:, 10:50, 10:70] = CARD
    steps[:, 20:40, 20:60] = np.random.default_rng(0).integers(0, 256, (5, 20, 40, 3))
    gif = Image.open(io.BytesIO(finish(as_gif([png(step) for step in steps], 200))))
    frames = np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(gif)])
    assert np.array_equal(frames[:, :20], steps[:, :20])
    assert np.abs(frames.astype(int) - steps)[:, 20:40, 20:60].mean() < 15


def test_frames_of_two_sizes_or_damaged_ones_are_refused():
    small, large = (png(np.zeros((side, side, 3), np.uint8)) for side in (8, 9))
    for pictures, reason in [([small, large], "one size"), ([small, small[:45]], "damaged")]:
        with pytest.raises(CnnvizError, match=reason):
            finish(as_gif(pictures, 200))
