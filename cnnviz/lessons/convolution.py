"""Convolution: overlay, multiply, sum, repeat."""

import random
from typing import Annotated, Any

from cnnviz.figures.scales import limit_of
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, explanation, formula, matrix, row, sign, text
from cnnviz.lessons.kit.by_hand import products_in, run, tensor
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import Photo, buttons, editable, photo, photo_code, problem
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View, random_rows
from cnnviz.lessons.kit.maths import equals, literal, num, term, typed
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.lessons.kit.sliding import Slide
from cnnviz.network import Trace
from cnnviz.network.layers import Conv

SIDE = 160
PHASES = [
    "**Overlay** the filter on the image.",
    "**Multiply** each pixel by the weight on top of it.",
    "**Sum** the products, and write the total down. Then slide along, and repeat.",
]
FILTERS = {
    "Vertical edges": "1,0,-1;1,0,-1;1,0,-1",
    "Horizontal edges": "1,1,1;0,0,0;-1,-1,-1",
    "Blur": ";".join([",".join(["1/9"] * 3)] * 3),
    "Sharpen": "0,-1,0;-1,5,-1;0,-1,0",
}


class ConvolutionSettings(LessonSettings):
    image: Annotated[Matrix, sized((1, 1), (10, 10))] = rows(";".join(["10,10,10,0,0,0"] * 6))
    filter: Annotated[Matrix, sized((1, 1), (5, 5))] = rows(FILTERS["Vertical edges"])
    photo: Photo = "astronaut"


def convolve(image: Any, kernel: Any) -> Trace:
    return run(
        image, [Conv("output", 1, (len(kernel), len(kernel[0])), bias=False)], {"output.weight": kernel}
    )


def filter_buttons(s: ConvolutionSettings) -> Block:
    chosen = next((name for name, kernel in FILTERS.items() if rows(kernel) == s.filter), None)
    return buttons("Filter", {name: {"filter": kernel} for name, kernel in FILTERS.items()}, chosen)


@cached
def on_a_picture(s: ConvolutionSettings) -> Section:
    colour, chooser = photo(s, s.photo, SIDE)
    grey = colour.mean(0, keepdim=True)
    output = convolve(grey, s.filter).output
    keeps_brightness = abs(float(tensor(s.filter).sum()) - 1) < 0.01  # so the result is still a photo
    if keeps_brightness:
        result = picture("Feature map, in grey", output, "filtered", side=280)
    else:
        result = picture(
            "Feature map", output, "filtered", "activation", limit_of(output), side=280, legend=True
        )
    return Section(
        "The same filter on a picture",
        [
            "An edge filter's weights add up to 0, so it gives 0 wherever the picture is all one shade. It "
            "answers where light meets dark: blue one way round, orange the other.",
            "Blur takes the mean of nine pixels, so each weight is 1/9. Sharpen boosts a pixel and "
            "subtracts its neighbours.",
            "People designed these filters. A convolutional network starts with random ones, and learns "
            "its own.",
        ],
        [
            row(chooser, filter_buttons(s)),
            row(
                picture("The picture, from 0 (black) to 1 (white)", grey, "grey", side=280),
                sign("∗"),
                matrix("Filter", s.filter, ramp="weight", as_typed=True),
                sign("="),
                result,
            ),
        ],
    )


def too_large(s: ConvolutionSettings) -> Block:
    height, width = min(len(s.filter), len(s.image)), min(len(s.filter[0]), len(s.image[0]))
    cut = ";".join(",".join(typed(x).replace("−", "-") for x in line[:width]) for line in s.filter[:height])
    return problem(
        f"A {len(s.filter)}×{len(s.filter[0])} filter does not fit on a {len(s.image)}×{len(s.image[0])} "
        "image.",
        {
            f"Cut the filter down to {height}×{width}": {"filter": cut},
            "Go back to the 6×6 image": {"image": None},
        },
    )


def view(s: ConvolutionSettings) -> View:
    words: list[str | Block] = [
        "A **filter** is a small grid of weights. **Convolution**, written ∗, slides it over an image and "
        "asks at each place: how much does this part look like me? The part under the filter is the "
        "**window**.",
    ]
    code = [
        literal("image", s.image),
        literal("filter", s.filter),
        "output = F.conv2d(image[None], filter[None, None])[0]\n",
        *photo_code(s, s.photo),
        f"grey = photos.square(photo, {SIDE}).mean(0, keepdim=True)",
        "filtered = F.conv2d(grey.double(), filter[None, None])",
    ]
    kernel = editable(s, "filter", "Filter", "weight")
    if len(s.filter) > len(s.image) or len(s.filter[0]) > len(s.image[0]):
        instrument = [row(editable(s, "image", "Image"), sign("∗"), kernel), too_large(s)]
        return View([Section("", words, instrument), on_a_picture(s)], code[:2])

    trace = convolve(s.image, s.filter)
    slide = Slide(s, trace, "output", phases=len(PHASES))
    words += [
        column(text(phase), dim=s.step is not None and i != slide.phase) for i, phase in enumerate(PHASES)
    ]
    products = list(products_in(trace, "output", slide.index).flatten())
    terms = [x for x in products if x] or products  # zeros are left out, unless there is nothing else
    total = trace.output[slide.index]
    if len(terms) <= 9:
        added = " + ".join(map(term, terms))
        words.append(formula(f"{added} {equals(total, terms=terms)} {num(total)}", dim=slide.phase < 2))
    words += [
        "The totals make a **feature map**. It is large where the image has the pattern that the filter "
        "looks for.",
        "Press **Step**, or click a cell of the feature map. You can type over any number, or paste a "
        "whole matrix in.",
    ]
    overlay = [f"×{typed(w)}" for w in tensor(s.filter).flatten()]
    instrument = [
        row(
            editable(
                s,
                "image",
                "Image",
                cell=36 if len(s.image) <= 6 else 30,
                overlay=overlay,
                chars=max(map(len, overlay)) - 1,  # the overlay's type is smaller
                **slide.window,
            ),
            sign("∗"),
            kernel,
            sign("="),
            matrix("Feature map", trace.output[0], "output", as_results=True, **slide.filling),
        ),
        explanation(trace, "output", slide.index, parts=2 + slide.phase, focus=slide.phase > 0),
        filter_buttons(s),
    ]
    return View([Section("", words, instrument), on_a_picture(s)], code, slide.steps, slide.tour, patience=2)


def exercise(rng: random.Random) -> Exercise:
    image, kernel = (
        random_rows(rng, 3, 4, 0, 5),
        [[rng.randint(1, 3), 0], [rng.randint(-2, -1), rng.randint(1, 2)]],
    )
    trace, (down, across) = convolve(image, kernel), (rng.randrange(2), rng.randrange(3))
    return Exercise(
        "The filter lies on the marked window. What number goes into the feature map?",
        [
            matrix("Image", image, "image", window=[[down, 2, 1], [across, 2, 1]]),
            sign("∗"),
            matrix("Filter", kernel, "filter", "weight"),
        ],
        float(trace.output[0, down, across]),
        [explanation(trace, "output", (0, down, across))],
    )


QUESTION = Question(
    "One cell of an edge filter's map holds a large number. What does that tell you?",
    (
        "The image there has the filter's pattern",
        "The sum is large where large pixels lie under positive weights, and small ones under negative "
        "weights.",
    ),
    {
        "The image is very bright at that place": (
            "An edge filter gives 0 on any even patch, however bright. Its plus and minus weights cancel."
        ),
        "The filter has larger weights at that place": (
            "The filter is the same at every place. Only the pixels under it change."
        ),
        "The network has recognised an object there": (
            "One filter sees a few pixels, and finds something as simple as an edge. Objects take many "
            "layers."
        ),
    },
)

LESSON = Lesson(
    "convolution",
    "Convolution",
    "Slide a filter over an image, and find its edges.",
    ConvolutionSettings,
    view,
    exercise,
    {
        "A vertical edge": {},
        "The wrong filter for it": {"filter": FILTERS["Horizontal edges"]},
        "A horizontal edge": {
            "image": ";".join(["10,10,10,10,10,10"] * 3 + ["0,0,0,0,0,0"] * 3),
            "filter": FILTERS["Horizontal edges"],
        },
    },
    ("See a learnt filter slide over a handwritten digit", "layer=conv1"),
    ["image", "filter", "output"],
    question=QUESTION,
)
