"""The bundled U-Net on the learner's own digits, with its skip connections and without them."""

import statistics
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.digit_masks import BACKGROUND, CLASSES, INK
from cnnviz.datasets.sample_drawings import OVERLAPPING
from cnnviz.figures.scales import limit_of
from cnnviz.figures.segments import mask_of
from cnnviz.lessons.kit.blocks import column, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, choice, counter
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import fixed
from cnnviz.lessons.kit.pictures import ClassesBlock, MaskBlock, UNetBlock, picture
from cnnviz.lessons.kit.scenes import Stage, model, pad_model, stage
from cnnviz.lessons.segmentation.settings import SegmentationSettings
from cnnviz.network import INPUT, Network, Trace
from cnnviz.network.architecture import shape_text
from cnnviz.recipes.segmentation import BOTTOM, HEIGHT, LEVELS, WIDTH, without_skips

CAPTIONS = {
    "overlapping": "Overlapping",
    "eight": "A 3 closed into an 8",
    "crowd": "A crowd",
    "twins": "Two of a kind",
}
DOWN, UP = ([f"{way}{n}_relu" for n in LEVELS] for way in ("down", "up"))
LOWEST = f"bottom{len(BOTTOM)}_relu"


@cache
def network(off: int) -> Network:
    return without_skips(model("digit-segmenter"), off)


def scene_of(s: SegmentationSettings) -> Stage:
    return stage(s, OVERLAPPING[CAPTIONS[s.sample]], network(0).architecture.input, stays=True)


@cache
def maps_shown() -> tuple[dict[str, int], float]:
    """Each level's map that looks most like a sample's ink, and a colour limit. Both then hold still."""
    inked = network(0).trace(scene_of(SegmentationSettings()).pixels)

    def most_like_the_ink(maps: Tensor) -> int:
        ink = F.interpolate(inked[INPUT][None], maps.shape[1:], mode="area")[0]
        return int(torch.cat([ink, maps]).flatten(1).corrcoef()[0, 1:].nan_to_num(-1).argmax())

    chosen = {name: most_like_the_ink(inked[name]) for name in (*DOWN, LOWEST, *UP)}
    return chosen, statistics.median_high(limit_of(inked[name][i]) for name, i in chosen.items())


def the_u(trace: Trace, off: int = 0) -> UNetBlock:
    chosen, limit = maps_shown()
    maps = {
        name: picture("", trace[name][i][None], "", "activation", limit, side=WIDTH * 2)
        for name, i in chosen.items()
    }
    return {
        "type": "unet",
        "title": "Inside the U-Net: one of the maps at each size",
        "down": [maps[name] for name in DOWN],
        "bottom": maps[LOWEST],
        "up": [maps[name] for name in UP],
        "off": off,
    }


def classes_of(trace: Trace) -> Tensor:
    return trace.output.max(0).indices


def outline_iou(trace: Trace) -> float | None:
    """Between the ink and the pixels that are given to any digit. Unlike its class, the ink is known."""
    ink, said = trace[INPUT][0] >= INK, classes_of(trace) != BACKGROUND
    return float((ink & said).sum() / (ink | said).sum()) if ink.any() else None


@cached
def writing(s: SegmentationSettings) -> Section:
    scene = scene_of(s)
    trace = pad_model(s, "digit-segmenter").trace(scene.pixels)
    legend: ClassesBlock = {
        "type": "classes",
        "name": "pixels",
        "title": "Pixels of each digit",
        "labels": CLASSES[:BACKGROUND],
        "values": classes_of(trace).flatten().bincount(minlength=len(CLASSES))[:BACKGROUND].tolist(),
    }
    samples = choice(s, "sample", "", CAPTIONS)
    if s.own.drawing:
        samples["chosen"] = None
    return Section(
        "Every pixel gets a digit",
        [
            "Close a 3 into an 8 with your pen, and watch the ink that you did not touch. Then press Clear, "
            "and write digits that run into each other.",
            f"The output is {shape_text(trace.output.shape)}: a softmax at every pixel, over ten digits and "
            "the background. The winners make a **mask**. It names kinds of thing, so two 3s share a colour, "
            "and a scribble gets a digit too.",
            "This is a **U-Net**. On the way down it pools, until a cell's "
            "[receptive field](receptive-field) holds a whole digit. On the way up, transposed convolutions "
            "bring the answer back to full size.",
        ],
        [row(scene.surface(640, mask=mask_of(trace)), column(legend, samples), top=True), the_u(trace)],
        clicks=[{"sample": name} for name in list(CAPTIONS)[1:] if samples],
    )


def finding(off: int, before: float | None, now: float | None) -> str:
    if before is None or now is None:
        return "There is no ink to outline. Write some digits on the pad."
    if not off:
        return "All the skips are on. Switch them off, and watch the edges."
    which = "every skip" if off == len(LEVELS) else "the top skip" if off == 1 else f"the top {off} skips"
    sizes = network(0).architecture.shapes[(*DOWN, LOWEST)[off]][1:]
    start = f"With {which} off, everything must pass through maps of {'×'.join(map(str, sizes))}."
    if round(now, 2) >= round(before, 2):
        return f"{start} For this ink, the outline is no worse."
    verdict = "The mask loses the ink's shape" if now < before - 0.1 else "The edges stray a little"
    if not now:
        verdict = "The background wins all of the ink"
    return f"{start} {verdict}: the IoU falls from {fixed(before, 2)} to {fixed(now, 2)}."


@cached
def skipping(s: SegmentationSettings) -> Section:
    traces = {off: network(off).trace(scene_of(s).pixels) for off in {0, s.off}}
    trace, before, now = traces[s.off], outline_iou(traces[0]), outline_iou(traces[s.off])
    score = readout("IoU with the ink", "none" if now is None else fixed(now, 2), "iou", large=True)
    switch = {"All on": {"off": 0}, "All off": {"off": len(LEVELS)}}
    chosen = next((caption for caption, changes in switch.items() if changes["off"] == s.off), None)
    mask: MaskBlock = {
        "type": "mask",
        "name": "mask",
        "title": "",
        "mask": mask_of(trace),
        "aspect": WIDTH / HEIGHT,
        "side": 640,
    }
    return Section(
        "What the skips are for",
        [
            "Pooling keeps what is there, and loses exactly where. So each arrow across the U is a **skip "
            "connection**: it stacks the sharp maps of the way down beside those of the way up.",
            row(text(finding(s.off, before, now)), note=True),
            "A digit wins the solid pixels, and the [IoU](localization) compares those with the ink. In the "
            "pale blur a digit has some chance, but the background wins.",
            "A skip that is off carries zeros. To make that fair, this network was trained with its skips "
            "off for some of the pictures.",
        ],
        [
            row(mask, column(score, buttons("", switch, chosen), counter(s, "off", "Skips off"))),
            the_u(trace, s.off),
        ],
        clicks=[{"off": 2}, {"off": len(LEVELS)}],
    )


def code(s: SegmentationSettings) -> list[str]:
    return [
        f'net = without_skips(cnnviz.load("digit-segmenter", "cpu"), {s.off})',
        *(["# The sample stands in for your drawing."] if s.own.drawing else []),
        f'strokes = OVERLAPPING["{CAPTIONS[s.sample]}"].in_pad_units()',
        "x = prepare(Drawing.from_pad_units(strokes), net.architecture.input)",
        "winners = net.trace(x).output.argmax(dim=0)",
    ]
