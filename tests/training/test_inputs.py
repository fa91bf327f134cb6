"""A trained model prepares a new picture as its data was prepared, whatever it started from."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import cnnviz
from cnnviz.datasets import library, public
from cnnviz.datasets.dataset import as_input
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, prepare
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Dense, Flatten, ReLU, Sigmoid, Softmax
from cnnviz.storage.workspace import OWNER
from cnnviz.training import Run
from cnnviz.training.plan import Plan, outline, set_up
from cnnviz.training.refitting import refitted
from tests.datasets.pictures import drawn, zipped
from tests.datasets.test_own import from_zip
from tests.inputs.test_depth import opened, saved

CPU, MNIST = torch.device("cpu"), public.SOURCES["mnist"].summary
SMALL = {"layers": [{"kind": "conv", "filters": 4, "size": 4, "stride": 4}, {"kind": "flatten"}]}


def model(spec, classes="ab", end=Softmax):
    layers = [Conv("conv", 4, 4, stride=4), ReLU("relu"), Flatten("flat"), Dense("fc", len(classes))]
    return Network.untrained(Architecture(spec, [*layers, end("end")], classes))


def strip(label, seed, tall=False):
    """The classes differ only in the last twentieth of one end."""
    pixels = np.random.default_rng(seed).integers(80, 170, (16, 100, 3))
    pixels[:, -5:] = [(220, 30, 30), (30, 30, 220)][label]
    return saved(pixels.transpose(1, 0, 2) if tall else pixels, "u1", "PNG")


def x_ray(label, seed):
    return saved(np.random.default_rng(seed).integers(900, 1500, (25, 64)) + 700 * label, "u2", "PNG")


def outline_drawing(label, seed):
    return saved(opened(drawn(("ring", "triangle")[label], seed)).preview().reduce(3), "u1")


@cache
def uploaded(make, count=3):
    """The data, and its files in the order of its examples."""
    files = {f"{'ab'[label]}/{i}.png": make(label, 50 * label + i) for label in (0, 1) for i in range(count)}
    return from_zip(zipped(files))[0], list(files.values())


def collected(make, count):
    key = library.start_collection("Mine", ["a", "b"], "photo", OWNER)
    files = [make(label, 50 * label + i) for label in (0, 1) for i in range(count)]
    for number, file in enumerate(files):
        library.edit(
            key, OWNER, lambda x, file=file, n=number: library.with_example(x, opened(file), n // count)
        )
    return library.load(key, OWNER), files


def assert_agrees(network, dataset, files):
    spec = network.architecture.input
    prepared = torch.stack([prepare(opened(file), spec) for file in files])
    rounding = 0.51 / 255 / min(spec.std)  # the data is kept as bytes
    torch.testing.assert_close(prepared, as_input(dataset.examples.images, spec), atol=rounding, rtol=0)


@pytest.mark.parametrize(
    ("source", "tall", "start"),
    [
        (uploaded, False, None),
        (uploaded, True, InputSpec((3, 32, 32), "photo", (0.5,), (0.25,), crop=0.875)),
        (collected, True, None),
        (collected, False, InputSpec((3, 32, 32), "photo", (0.5,), (0.25,), crop=0.5)),
    ],
)
def test_classes_that_differ_only_at_the_very_end_are_learnt(source, tall, start, empty_home):
    dataset, _ = source(lambda label, seed: strip(label, seed, tall), 10)
    setup = set_up(Plan(data="", design=SMALL), dataset, start and model(start), None, CPU)
    list(run := Run(setup))
    spec = run.network.architecture.input
    answers = [run.network.trace(prepare(opened(strip(i % 2, 200 + i, tall)), spec)).label for i in range(20)]
    assert answers == ["a", "b"] * 10 and setup.settings.augmentation == "none"


def test_a_cameras_photos_are_still_shifted():
    dataset, _ = uploaded(
        lambda _, seed: saved(np.random.default_rng(seed).integers(255, size=(27, 48)), "u1")
    )
    assert (
        dataset.stretched and outline(Plan(data=""), dataset.summary, None).settings.augmentation == "shift"
    )


@pytest.mark.parametrize("make", [strip, x_ray, outline_drawing])
def test_a_model_from_a_design_gives_a_file_the_tensor_that_training_saw(make, empty_home, tmp_path):
    dataset, files = uploaded(make)
    kept = library.load(library.keep(dataset, OWNER), OWNER)
    set_up(Plan(data=""), kept, None, None, CPU).start.save(tmp_path / "m.safetensors")
    assert_agrees(cnnviz.load(tmp_path / "m.safetensors"), dataset, files)


@pytest.mark.parametrize("make", [strip, x_ray, outline_drawing])
@pytest.mark.parametrize(
    "settings",
    [
        {"preparation": "photo", "crop": 0.875, "resampling": "bicubic", "levels": (0, 9), "enlarged": 2},
        {"preparation": "photo", "bgr": True, "inverted": True, "as_is": True, "mean": (0.1, 0.2, 0.3)},
        {"border": 2, "transposed": True, "inverted": True, "as_is": True},
        {"unknown": ("preparation", "scaling")},
    ],
    ids=lambda settings: " ".join(settings),
)
def test_so_does_a_fine_tuned_one(settings, make):
    dataset, files = uploaded(make)
    side = dataset.summary.shape[1] + 2 * settings.get("border", 0)
    start = model(InputSpec((3, side, side), **settings), "xyz")
    network = set_up(Plan(data=""), dataset, start, None, CPU).start
    assert_agrees(network, dataset, files)


@pytest.mark.parametrize("make", [strip, x_ray, outline_drawing])
@pytest.mark.parametrize("shape", [(1, 16, 16), (3, 64, 64), (1, 20, 48), None], ids=str)
def test_so_does_one_of_another_size_than_its_data(shape, make, tmp_path):
    dataset, files = uploaded(make)
    plan, start = Plan(data="", design=SMALL | {"side": 12}), shape and model(InputSpec(shape))
    set_up(plan, dataset, start, None, CPU).start.save(tmp_path / "m.safetensors")
    assert_agrees(cnnviz.load(tmp_path / "m.safetensors"), dataset, files)


def test_small_pictures_are_enlarged_as_a_pretrained_networks_were_in_every_form():
    dataset, files = uploaded(strip)
    start = model(InputSpec((3, 300, 300), "photo", (0.4, 0.5, 0.6), (0.2,), resampling="bicubic"))
    network = set_up(Plan(data=""), dataset, start, None, CPU).start
    spec, pixels = network.architecture.input, dataset.examples.images / 255
    expected = spec.normalize(
        torch.nn.functional.interpolate(pixels, spec.shape[1:], mode="bicubic").clamp(0, 1)
    )
    torch.testing.assert_close(as_input(dataset.examples.images, spec), expected)
    assert_agrees(network, dataset, files)
    assert dataset.summary.prepares_like(spec)
    chances = network.forward(expected)[network.layers[-1].name]
    for images in (pixels, spec.normalize(pixels.expand(-1, 3, -1, -1))[:, : pixels.shape[1]]):
        scored = cnnviz.evaluate(network, (images, dataset.examples.labels))
        torch.testing.assert_close(scored.confidences, chances.amax(1), atol=1e-4, rtol=0, check_dtype=False)


def test_a_drawing_of_the_inputs_own_size_is_prepared_as_the_data_was():
    dataset, files = uploaded(lambda *x: saved(opened(outline_drawing(*x)).preview().resize((28, 28)), "u1"))
    start = model(InputSpec((1, 28, 28), as_is=True))
    assert_agrees(set_up(Plan(data=""), dataset, start, None, CPU).start, dataset, files)


def test_fine_tuning_keeps_the_arrangement_that_the_weights_expect():
    spec = InputSpec(
        (3, 32, 32), std=(0.004,), border=2, inverted=True, transposed=True, bgr=True, as_is=True
    )
    after = refitted(model(replace(spec, unknown=("scaling",))).architecture, MNIST).input
    assert after == replace(spec, kept_at=MNIST.shape)


def test_sigmoids_become_a_softmax_and_keep_their_scores():
    start = model(InputSpec((1, 28, 28)), MNIST.classes, Sigmoid)
    network = set_up(Plan(data="", examples=20), public.load("mnist"), start, None, CPU).start
    x = torch.rand(1, 28, 28, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(network.trace(x).output, start.trace(x).output.logit().softmax(0))


@pytest.mark.parametrize(
    ("unknown", "words"), [("activations", "activation functions"), ("size", "input size")]
)
def test_a_model_whose_layers_are_not_settled_is_refused(unknown, words):
    start = model(InputSpec((1, 28, 28), unknown=("scaling", unknown)))
    with pytest.raises(CnnvizError, match=f"{words},.* Models page or with `cnnviz import`"):
        outline(Plan(data="mnist"), MNIST, start.architecture)


def test_a_version_1_collection_goes_on_being_cropped_and_so_does_its_model(empty_home):
    """Files like this one are in users' hands."""
    metadata = {"version": 1, "title": "Old", "classes": ["a", "b"], "preparation": "photo", "name": None}
    metadata |= {"shape": [3, 16, 16], "sizes": [2, 2, 2]}
    tensors = {"labels": torch.arange(6) % 2, "splits": torch.arange(6) // 2}
    tensors["images"] = torch.zeros(6, 3, 16, 16, dtype=torch.uint8)
    OWNER.data.mkdir(parents=True)
    save_file(
        tensors,
        library.path_of(key := "collected-0123456789ab", OWNER),
        {"cnnviz-data": json.dumps(metadata)},
    )

    picture = opened(strip(0, 0))
    library.edit(key, OWNER, lambda x: library.with_example(x, picture, 0))
    old = library.load(key, OWNER)
    middle = Picture.from_array(picture.pixels[:, 42:58])
    assert np.array_equal(old.examples.images[-1].permute(1, 2, 0), middle.pixels)
    for start in (None, model(InputSpec((3, 16, 16), "photo", stretched=True))):
        setup = set_up(Plan(data=""), old, start, None, CPU)
        spec = setup.start.architecture.input
        assert (
            torch.equal(prepare(picture, spec), prepare(middle, spec))
            and setup.settings.augmentation == "shift"
        )
    with pytest.raises(CnnvizError, match="not prepared like"):
        set_up(Plan(data=""), old, None, replace(old, stretched=True), CPU)
