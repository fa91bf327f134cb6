"""Frames of the camera's video, on the live socket."""

import base64
import gc
import io
import json
import time

import numpy as np
import pytest
import torch
from PIL import Image

import cnnviz
from cnnviz.cli.predict import classify
from cnnviz.datasets import photos
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, Steps, prepare, read_picture
from cnnviz.inputs.placing import place_of
from cnnviz.interpret.edits import Edit, edited
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.network import InputSpec, Trace
from cnnviz.server.access import limits
from cnnviz.server.live.viewer import Viewer
from cnnviz.server.messages import MAX_SHOT_BYTES, MAX_SHOT_SIDE
from cnnviz.storage.workspace import OWNER, Workspace
from tests.browser.explore import eventually
from tests.clips import on_paper
from tests.harness import awaited
from tests.models import segmentation
from tests.server.client import unpack
from tests.sketches import FOUR, SEVEN

pytestmark = pytest.mark.usefixtures("empty_home")
HORSE = photos.picture("horse").preview()


def jpeg(picture, side=256):
    file = io.BytesIO()
    picture.resize((side, side)).save(file, "JPEG")
    return file.getvalue()


def answer(file, model, viewer=None, more=None, **scene):
    scene = {"model": model, "shot": {"jpeg": base64.b64encode(file).decode()}, **scene}
    return unpack(awaited((viewer or Viewer(OWNER)).reply(json.dumps({"scene": scene, **(more or {})}))))[0]


@pytest.mark.parametrize(("model", "picture"), [("objects", HORSE), ("digits", on_paper(FOUR))])
def test_a_frame_gives_what_predict_gives_for_its_file(model, picture):
    expected = classify(cnnviz.load(model, "cpu"), read_picture(io.BytesIO(jpeg(picture))))["probabilities"]
    assert answer(jpeg(picture), model)["prediction"]["probabilities"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("target", "edits"), [(None, []), (3, [{"layer": "conv4", "filter": 0, "bias": 9}])])
def test_grad_cam_is_of_the_frame_and_the_edited_network(target, edits):
    network = edited(cnnviz.load("objects", "cpu"), [Edit(**edit) for edit in edits])
    more = {"overVideo": {"camLayer": "relu3", "target": target}}
    frame = answer(jpeg(HORSE), "objects", more=more, edits=edits)
    cam, x = (
        frame["overVideo"]["cam"],
        prepare(read_picture(io.BytesIO(jpeg(HORSE))), network.architecture.input),
    )
    assert cam["target"] == (target or frame["prediction"]["best"])
    expected = grad_cam(network, x, cam["target"], "relu3")
    assert cam["evidence"]["limit"] == pytest.approx(float(expected.max()))
    assert (
        np.abs(cam["evidence"]["cells"][0] - (127 * expected / expected.max()).numpy().ravel()).max() < 0.51
    )


def test_paper_may_be_blank_or_hold_several_digits():
    assert answer(jpeg(on_paper()), "digits") == {"blank": True}
    assert answer(jpeg(on_paper(SEVEN, FOUR)), "digits")["several"]


def test_a_detectors_input_keeps_its_size_under_video():
    page = Image.new("RGB", (800, 800))
    for row in range(2):
        page.paste(on_paper(SEVEN, FOUR).crop((0, 200, 800, 600)), (0, 400 * row))
    views = {"views": [{"layer": "input"}]}
    scene = {"model": "digit-detector", "shot": {"jpeg": base64.b64encode(jpeg(page)).decode()}}
    frame, cells = unpack(awaited(Viewer(OWNER).reply(json.dumps({"scene": scene, **views}))))
    assert frame["crowded"] and len(cells) == 64 * 160


def test_a_segmentation_is_answered():
    segmentation().save(OWNER.models / "parts.safetensors")
    more = {"views": [{"layer": "input"}], "overVideo": {}}
    assert sum(answer(jpeg(on_paper(FOUR)), "parts", more=more)["segments"]["shares"]) == pytest.approx(1)


def test_nothing_of_a_frame_is_kept():
    def kept():
        gc.collect()
        return {id(each) for each in gc.get_objects() if type(each) in (Picture, Trace)}

    viewer, before = Viewer(OWNER), kept()
    frame = answer(jpeg(on_paper(SEVEN)), "digits", viewer, {"overVideo": {"camLayer": "relu2"}})
    assert frame["prediction"]["best"] == 7

    def check():  # the thread lets go of its work a moment after it answers
        assert kept() <= before

    eventually(check)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (jpeg(HORSE, MAX_SHOT_SIDE + 1), "640 pixels a side"),
        (jpeg(HORSE) + bytes(MAX_SHOT_BYTES), "400 kB"),
        (jpeg(HORSE)[:2000], "damaged"),
        (b"words", "not a picture"),
    ],
    ids=["wide", "long", "cut", "words"],
)
def test_a_bad_frame_is_refused(file, words):
    with pytest.raises(CnnvizError, match=words):
        answer(file, "objects")


def test_a_class_shares_one_rate(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0)
    rate = limits.Rate(10, burst=1, shared=True)
    assert [rate.wait(Workspace(name * 32)) for name in "abc"] == pytest.approx([0, 0.1, 0.2], abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "steps"),
    [
        (InputSpec((1, 28, 28)), Steps()),
        (InputSpec((1, 32, 32), border=2, inverted=True, transposed=True), Steps(centre=False)),
        (InputSpec((1, 28, 28)), Steps(crop=False)),
        (InputSpec((1, 64, 160), "scene"), Steps()),
        (InputSpec((1, 40, 60), "photo", crop=0.8), Steps()),
        (InputSpec((1, 60, 60), "photo", crop=0.8), Steps()),
        (InputSpec((1, 40, 60), "photo", stretched=True), Steps()),
    ],
)
def test_the_inputs_ink_is_placed_over_the_pictures(spec, steps):
    picture = Picture.from_image(on_paper(SEVEN).crop((100, 200, 600, 600)))
    x = prepare(picture, spec, steps)
    top, left, height, width = place_of(x, picture, spec)
    pixels = spec.arranged(spec.denormalize(x))[0]
    ink = (pixels < 0.55 if spec.preparation == "photo" else pixels > 0.5).nonzero()
    box = torch.stack([ink.amin(0), ink.amax(0) + 1]).numpy() / pixels.shape * [height, width] + [top, left]
    dark = np.argwhere(picture.pixels[..., 0] < 100)
    assert np.abs(box - np.array([dark.min(0), dark.max(0)]) / [400, 500]).max() < 0.04
