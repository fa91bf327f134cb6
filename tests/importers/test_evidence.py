"""What `from_torch` takes from its example, and what it does not."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from torch import nn
from torch.testing import assert_close

from cnnviz import CnnvizError, from_torch
from cnnviz.datasets import photos
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import Picture, prepare
from cnnviz.network import InputSpec
from cnnviz.zoo import shown
from tests.importers.owners import plain_reader, unseen_digits
from tests.importers.students import Tutorial, Written


def spec_for(x, **about):
    return from_torch(nn.Conv2d(x.shape[1], 1, 1), x, **about).architecture.input


@pytest.mark.parametrize(
    ("mean", "std"),
    [
        ([0], [1]),
        ([0.1307], [0.3081]),
        ([0.5], [0.5]),
        ([0], [1 / 255]),
        ([0.2], [0.4]),
        ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ([0.4914, 0.4822, 0.4465], [0.2023, 0.1994, 0.201]),
    ],
)
def test_real_pictures_undo_to_whole_bytes(mean, std):
    pixels = photos.load("cat", 28) if len(mean) == 3 else unseen_digits(1) / 255
    spec = spec_for(InputSpec(pixels.shape, mean=mean, std=std).normalize(pixels)[None])
    assert [*spec.mean, *spec.std] == pytest.approx([*mean, *std], abs=1e-4)
    assert (spec.preparation, spec.unknown) == ("photo" if len(mean) == 3 else "handwriting", ())


def test_bright_pictures_from_minus_one_to_one_are_not_taken_for_zero_to_one():
    bright = (128 + (127 * photos.load("cat", 28)).round()) / 255
    assert spec_for(2 * bright[None] - 1).std == (0.5,)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "make", [torch.rand, torch.randn, torch.zeros, torch.ones, lambda size: torch.randint(256, size) / 255]
)
def test_a_made_up_example_shows_nothing(make, channels):
    x = make((2, channels, 28, 28))
    network = from_torch(model := nn.Sequential(nn.Flatten(), nn.Linear(channels * 784, 10)), x)
    assert {"scaling", "preparation"} <= set(network.architecture.input.unknown) and network.dataset is None
    assert_close(network.trace(x[0]).output, model(x)[0].softmax(0))
    with pytest.raises(CnnvizError, match="how this model takes its pictures"):
        prepare(DIGITS["3"], network.architecture.input)


def test_but_a_model_that_reads_digits_shows_it_by_reading_them():
    network = from_torch(Written(lambda m, x: m.r((x + 1) / 2), r=plain_reader()), torch.randn(1, 1, 28, 28))
    spec = network.architecture.input
    assert (spec.mean, spec.std, spec.preparation, network.dataset) == (
        (0.5,),
        (0.5,),
        "handwriting",
        "mnist",
    )
    assert network.trace(prepare(DIGITS["3"], spec)).label == "3"


def test_real_digits_make_it_handwriting_but_not_mnists():
    network = from_torch(Tutorial(), 1 - unseen_digits(8)[:, None] / 255)
    spec = network.architecture.input
    assert (spec.preparation, spec.inverted, network.dataset) == ("handwriting", True, None)
    assert prepare(DIGITS["3"], spec)[0, 0, 0] == 1


def test_small_grey_pictures_of_things_are_photos():
    images, rng = [], np.random.default_rng(0)
    for width in range(5, 13):
        shirt = Image.new("L", (28, 28))
        ImageDraw.Draw(shirt).rectangle([14 - width, 2, 14 + width, 25], 200)
        images.append(np.asarray(shirt) // 200 * rng.integers(150, 220, (28, 28), np.uint8))
    x = torch.tensor(np.stack(images))[:, None] / 255
    spec = from_torch(Tutorial(), x).architecture.input
    assert (spec.preparation, spec.unknown) == ("photo", ())
    assert torch.equal(prepare(Picture.from_array(images[0]), spec), x[0])
    on_white = prepare(Picture.from_array(255 - images[0].repeat(2, 0).repeat(2, 1)), spec)
    assert on_white[0, 0, 0] == prepare(DIGITS["3"], spec)[0, 0, 0] == 0 and on_white[0, 14, 14] > 0.5


def test_letters_may_be_transposed_as_emnists_are():
    model, x = nn.Sequential(nn.Flatten(), nn.Linear(784, 26)), unseen_digits(8)[:, None] / 255
    assert from_torch(model, x).architecture.input.unknown == ("transposed",)
    assert from_torch(model, x, transposed=False).architecture.input.unknown == ()


def test_what_is_stated_counts_and_the_rest_stays_open():
    noise = torch.rand(1, 1, 8, 8)
    assert spec_for(noise, mean=0.3).unknown == ("preparation",)
    assert spec_for(noise, preparation="photo").unknown == ("scaling",)
    spec = spec_for(noise, std=2, preparation="photo", crop="none", transposed=True)
    assert spec == InputSpec((1, 8, 8), "photo", std=(2,), stretched=True, transposed=True, as_is=True)


def test_timms_configuration_counts_unless_the_model_was_trained_again():
    model = nn.Sequential(nn.Conv2d(3, 3, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    about = {
        "input_size": (3, 24, 24),
        "crop_pct": 0.95,
        "interpolation": "bicubic",
        "mean": (0.5,) * 3,
        "std": (0.2,) * 3,
    }
    model.pretrained_cfg = about | {"num_classes": 3}
    spec = from_torch(model, torch.randn(1, 3, 24, 24)).architecture.input
    assert (spec.crop, spec.resampling, spec.std, spec.unknown) == (0.95, "bicubic", (0.2,) * 3, ())
    cat = photos.load("cat", 24)  # at the model's size already, so it is not cropped
    assert_close(
        prepare(Picture.from_array((255 * cat).round().byte().permute(1, 2, 0)), spec), (cat - 0.5) / 0.2
    )
    assert from_torch(model, cat[None]).architecture.input.std == (1,)
    assert "scaling" in from_torch(model, torch.randn(1, 3, 16, 16)).architecture.input.unknown
    model.pretrained_cfg = about | {"num_classes": 1000}
    assert "scaling" in from_torch(model, torch.randn(1, 3, 24, 24)).architecture.input.unknown


def test_a_dataclass_as_output():
    @dataclass
    class Output:
        logits: torch.Tensor
        loss: torch.Tensor | None = None

    x = unseen_digits(2)[:, None] / 255
    network = from_torch(Written(lambda m, y: Output(m.reader(y)), reader=plain_reader()), x)
    assert_close(network.trace(x[0]).output, plain_reader()(x)[0].softmax(0))


def test_two_models_of_one_class_get_two_names(tmp_path):
    x = torch.rand(1, 1, 28, 28)
    first, second = (from_torch(nn.Conv2d(1, 1, 1), x) for _ in range(2))
    names = [shown.write(tmp_path, "Net", network, x[0]) for network in (first, second, first)]
    assert names == ["Python: Net", "Python: Net (2)", "Python: Net"]
    assert (tmp_path / "Net.safetensors").read_bytes() == first.encoded()
