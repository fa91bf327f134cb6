"""How much of a photo each convolution of VGG-16 sees. It takes the layers alone, and no weights."""

from functools import cache

import torch.nn.functional as F

from cnnviz.lessons.kit.blocks import readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import photo, slider
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.receptive_field.fields import as_window, field_of, square
from cnnviz.lessons.receptive_field.settings import FieldSettings
from cnnviz.network.geometry import Layout, layouts_of
from cnnviz.network.layers import Conv
from cnnviz.zoo.famous import FAMOUS

VGG = FAMOUS["vgg16"].architecture
SIDE = VGG.input.shape[-1]
EYE = {"photo_row": 44, "photo_column": 89}  # the astronaut's


@cache
def convolutions() -> list[tuple[str, Layout]]:
    layouts = layouts_of(VGG)
    return [(layer.name, layouts[layer.name]) for layer in VGG.layers if isinstance(layer, Conv)]


@cached
def section(s: FieldSettings) -> Section:
    (whole, chooser), (name, (sweep, _)) = photo(s, s.photo, SIDE), convolutions()[s.vgg_layer - 1]
    jump, side = int(sweep.stride), int(sweep.span)
    cell = s.photo_row // jump, s.photo_column // jump
    field = field_of(VGG, name, cell)
    top, left = (int(sweep.first + at * jump - (side - 1) / 2) for at in cell)
    seen = F.pad(whole, (-left, left + side - SIDE, -top, top + side - SIDE))  # below 0, it crops
    height, width = (axis.stop - axis.start for axis in field)
    on_picture = (
        "All of this field is on the picture."
        if height == width == side
        else f"Only {height}×{width} of this field is on the picture. The black is padding."
    )
    return Section(
        "From a speck to nearly everything",
        [
            f"[VGG-16](architectures?network=vgg16) is a well-known network for {square(SIDE)} photos. "
            f"It has {len(convolutions())} convolutions, all 3×3, with a pool after every two or three.",
            "Each pool doubles the distance between neighbouring cells, so every later layer widens the "
            f"field twice as fast. The first convolution sees {square(convolutions()[0][1].rows.span)} "
            f"pixels, and the last **{square(convolutions()[-1][1].rows.span)}**.",
            "So an early cell can find no more than an edge or a speck, while a late one has room for a "
            "whole face.",
            "Point at the photo to choose a cell.",
        ],
        [
            row(chooser, slider(s, "vgg_layer", "Convolution")),
            row(
                picture(
                    f"The field of one cell of convolution {s.vgg_layer}",
                    whole,
                    side=310,
                    window=as_window(field),
                    point=["photo_row", "photo_column"],
                    at=(s.photo_row, s.photo_column),
                ),
                sign("→"),
                picture("All that the cell sees", seen, side=310),
                name="field_and_seen",
            ),
            row(
                readout("The field's side", side, "vgg_side"),
                readout("Pixels between cells", jump, "vgg_jump"),
            ),
            text(on_picture, centred=True),
        ],
        clicks=[EYE | {"vgg_layer": number} for number in (1, 4, 7, 10, 13)],
    )
