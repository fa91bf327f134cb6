"""A convolution in two halves, on a photo: depthwise, then pointwise."""

from cnnviz.figures.scales import limit_of
from cnnviz.lessons.efficient_convolutions.pointwise import MAPS, image_of
from cnnviz.lessons.efficient_convolutions.settings import COLOURS, SIDE, EfficientSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, largest, row, sign
from cnnviz.lessons.kit.by_hand import tensor
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import editable
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import literal
from cnnviz.lessons.kit.pictures import picture
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv


def separable(maps_in: int, maps_out: int, window: int, kernels: int = 1, bias: bool = False) -> list[Conv]:
    """With this many kernels for each map that comes in."""
    return [
        Conv("depthwise", maps_in * kernels, window, groups=maps_in, bias=False),
        Conv("pointwise", maps_out, 1, bias=bias),
    ]


@cached
def section(s: EfficientSettings) -> Section:
    image, kernels, mix = image_of(s), tensor([s.red, s.green, s.blue]), tensor(s.mix)
    architecture = Architecture(InputSpec((3, SIDE, SIDE)), separable(3, len(mix), 3), task="image")
    weights = {"depthwise.weight": kernels[:, None], "pointwise.weight": mix[:, :, None, None]}
    trace = Network(architecture, weights).trace(image)
    as_full = mix[:, :, None, None] * kernels
    limit = limit_of(trace["pointwise"][:, ::3, ::3])

    def filtered(i: int, colour: str) -> Block:
        return row(
            picture(colour.title(), image[i][None], light=i, side=92),
            sign("∗"),
            editable(s, colour, "Kernel", "weight", cell=28),
            sign("="),
            picture("Filtered", trace["depthwise"][i][None], "", "activation", limit, side=92),
            tight=True,
        )

    def made(j: int, name: str) -> Block:
        same = (picture("", x[None], "", "weight", largest(as_full), side=42) for x in as_full[j])
        plane = trace["pointwise"][j][None]
        return column(
            picture(name.capitalize(), plane, f"out{j + 1}", "activation", limit, side=180, legend=True),
            column(row(*same, tight=True), title="As one full filter"),
        )

    return Section(
        "Filter first, mix afterwards",
        [
            "A full convolution does two jobs at once: it looks at neighbours, and it mixes maps. They can "
            "be done one after the other.",
            "A **depthwise** convolution gives each map one kernel, and keeps the maps apart. A 1×1, or "
            "**pointwise**, convolution then mixes them.",
            f"The pair is a **depthwise separable** convolution. This one has {architecture.parameters} "
            f"weights, where a full one has {as_full.numel()}.",
            "There is a price. Map 1 and map 2 must share the same three kernels, only stronger, weaker or "
            "with the sign turned. A full convolution may give each map kernels of its own.",
        ],
        [
            row(
                column(
                    *(filtered(i, x) for i, x in enumerate(COLOURS)), title="Depthwise: each map by itself"
                ),
                sign("→"),
                column(
                    editable(
                        s, "mix", "Weights of the three filtered maps", "weight", rowLabels=MAPS, chars=4
                    ),
                    row(*(made(j, name) for j, name in enumerate(MAPS)), name="mixed_maps"),
                    title="Pointwise: mix them",
                ),
                name="two_halves",
            )
        ],
        clicks=[{"mix": "1,0,0;0,1,0"}, {"mix": "1,0,0;-1,0,0"}],
    )


def code(s: EfficientSettings) -> list[str]:
    return [
        literal("kernels", [s.red, s.green, s.blue]),
        literal("mix", s.mix),
        "apart = F.conv2d(image, kernels[:, None], groups=3)",
        "out1, out2 = F.conv2d(apart, mix[:, :, None, None])\n",
    ]
