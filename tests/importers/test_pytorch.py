import copy
import random
import re
import threading

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import cnnviz
from cnnviz import CnnvizError, from_torch
from cnnviz.importers.pytorch.calls import Calls
from tests.importers.students import (
    Everything,
    Tutorial,
    Written,
    assert_same_answers,
    unsettled,
    with_middle,
)

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


def kinds_of(network):
    return " ".join(layer.kind for layer in network.layers)


def test_the_tutorials_model_keeps_its_names_and_its_values_before_an_in_place_relu():
    model, x = Tutorial(), torch.rand(5, 1, 28, 28)
    network = from_torch(model, x)
    assert " ".join(layer.name for layer in network.layers) == (
        "conv1 pool1 relu1 conv2 drop pool2 relu2 flatten fc1 relu3 dropout1 fc2 softmax"
    )
    assert (network.title, network.dataset, network.classes) == ("Tutorial", None, tuple("0123456789"))
    assert_same_answers(network, model, (1, 28, 28))
    model(x)
    assert_close(network.trace(x[0])["fc1"], model.fc1(model.features)[0])


@pytest.mark.parametrize("batch_size", [1, 2, 5])
def test_a_model_with_every_kind_survives_saving(batch_size, tmp_path):
    model = unsettled(Everything())
    from_torch(model, torch.rand(batch_size, 3, 21, 25)).save(tmp_path / "m.safetensors")
    network = cnnviz.load(tmp_path / "m.safetensors", "cpu")
    assert kinds_of(network) == (
        "rescale conv batch_norm relu6 max_pool conv leaky_relu conv gelu add silu conv elu concat max_pool "
        "pad avg_pool gelu adaptive_pool flatten batch_norm dense softmax"
    )
    assert_same_answers(network, model, (3, 21, 25))


def test_the_users_model_example_and_random_numbers_are_left_as_they_were():
    model, x = unsettled(Everything()).double(), torch.rand(4, 3, 21, 25).double()
    model.norm.eval()
    model.lock, model.kept = threading.Lock(), [model(x)]
    weights, example, state = copy.deepcopy(model.state_dict()), x.clone(), torch.get_rng_state()
    network = from_torch(model, x)
    assert (model.training, model.stem.training, model.norm.training) == (True, True, False)
    assert_close(model.state_dict(), weights, atol=0, rtol=0)
    assert torch.equal(x, example) and torch.equal(torch.get_rng_state(), state)
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    single = Tutorial()
    network = from_torch(single, torch.rand(1, 1, 28, 28))
    single.fc1.weight.data.zero_()
    assert network.weights["fc1.weight"].any() and not hasattr(single, "features")


@pytest.mark.parametrize(
    ("middle", "inputs", "kinds"),
    [
        (lambda x: x.mean((2, 3)), 3, "global_pool flatten"),
        (lambda x: x.view(x.shape[0], 3, -1).max(dim=2)[0], 3, "global_pool flatten"),
        (lambda x: x.mean(3).mean(2), 3, "avg_pool global_pool flatten"),
        (lambda x: F.avg_pool2d(x, x.size()[2:])[:, :, 0, 0], 3, "avg_pool flatten"),
        (lambda x: F.adaptive_max_pool2d(x, 1).squeeze(), 3, "global_pool flatten"),
        (lambda x: F.adaptive_max_pool2d(x, (4, None)).flatten(1), 72, "adaptive_pool flatten"),
        (lambda x: F.max_pool2d(x, 2, return_indices=True)[0].view(-1, 27), 27, "max_pool flatten"),
        (lambda x: x.permute(0, 2, 3, 1).contiguous().view(-1, 108), 108, "flatten"),
        (lambda x: (x * torch.sigmoid(x)).flatten(1), 108, "silu flatten"),
        (lambda x: torch.max(x, 0.1 * x).flatten(1), 108, "leaky_relu flatten"),
        (lambda x: (0.5 * x * (1 + torch.erf(x / 2**0.5))).flatten(1), 108, "gelu flatten"),
        (lambda x: x.clamp(min=0).mul_(2).flatten(1), 108, "relu rescale flatten"),
        (lambda x: (1 - x).flatten(1), 108, "rescale flatten"),
        (lambda x: ((x - torch.arange(6)) / 2).flatten(1), 108, "rescale flatten"),
        (lambda x: sum([x, x.tanh()]).flatten(1), 108, "tanh add flatten"),
        (lambda x: torch.cat((x.mean((2, 3)), x.flatten(1)), 1), 111, "global_pool flatten flatten concat"),
        (lambda x: F.local_response_norm(x, 3).flatten(1), 108, "local_response_norm flatten"),
        (lambda x: (x.sort(), repr(x), x.flatten(1))[2], 108, "flatten"),
    ],
)
@pytest.mark.parametrize("batch_size", [1, 3])
def test_ways_of_writing_a_step(middle, inputs, kinds, batch_size):
    model = with_middle(middle, inputs)
    network = from_torch(model, torch.rand(batch_size, 1, 8, 8))
    assert kinds_of(network) == f"conv {kinds} dense softmax"
    assert_same_answers(network, model, (1, 8, 8))


@pytest.mark.parametrize("seed", range(25))
def test_random_stacks_of_modules(seed):
    rng, parts = random.Random(seed), []
    for _ in range(5):
        size, ceil = rng.randint(2, 4), rng.random() < 0.5
        window = (size, rng.randint(1, 2), size // 2)
        choices = [
            nn.Conv2d(
                4, 4, (size, 3), padding="same", dilation=rng.randint(1, 3), groups=rng.choice([1, 2, 4])
            ),
            nn.Conv2d(4, 4, *window, bias=ceil),
            nn.MaxPool2d(*window, ceil_mode=ceil),
            nn.AvgPool2d(*window, ceil, rng.random() < 0.5),
            nn.AdaptiveAvgPool2d((size + 3, 5)),
            nn.BatchNorm2d(4),
            rng.choice(
                [nn.LeakyReLU(0.3, ceil), nn.GELU(), nn.SiLU(ceil), nn.Dropout(inplace=ceil), nn.Identity()]
            ),
        ]
        parts.append(rng.choice(choices))
    model = unsettled(nn.Sequential(nn.Conv2d(3, 4, 1), *parts, nn.Flatten(), nn.LazyLinear(3)))
    model(example := torch.rand(2, 3, 17, 14))
    assert_same_answers(from_torch(model, example), model, (3, 17, 14))


def test_other_shapes_of_example_and_wrappers():
    flat = nn.Sequential(nn.Linear(64, 3))
    assert_same_answers(from_torch(flat, torch.rand(4, 64)), flat, (64,))
    model = with_middle(lambda x: x.view(6, -1), 108)  # its batch size is written in
    assert from_torch(model, (torch.rand(6, 1, 8, 8), torch.zeros(6))).input_shape == (1, 8, 8)
    with torch.inference_mode():
        network = from_torch(nn.DataParallel(model := Tutorial()), torch.rand(1, 28, 28).numpy())
        model.cpu()  # DataParallel moves it to a lone GPU
    assert network.layers[0].name == "conv1"
    assert_same_answers(network, model, (1, 28, 28))


def test_endings():
    x, fc = torch.rand(2, 1, 2, 2), nn.Linear(4, 3)
    several = Written(lambda m, x: (h := x.flatten(1).relu(), y := m.fc(h), y.argmax(1)), fc=fc)
    assert kinds_of(from_torch(several, x)) == "flatten relu dense softmax"
    twice = nn.Sequential(nn.Flatten(), fc, nn.LogSoftmax(1), nn.Softmax(1))
    assert_same_answers(from_torch(twice, x), twice, (1, 2, 2))
    binary = nn.Sequential(nn.Flatten(), nn.Linear(4, 1), nn.Sigmoid())
    assert_close(from_torch(binary, x, classes=["cat", "dog"]).trace(x[0]).output[1], binary(x)[0, 0])
    logit = from_torch(binary[:2], x, classes=["cat", "dog"])
    assert_close(logit.trace(x[0]).output[1], binary(x)[0, 0])
    assert from_torch(binary[:2], x).architecture.task == "image"
    assert from_torch(nn.Conv2d(1, 2, 1), x).architecture.task == "image"


def test_dropout_that_stays_on_is_switched_off_with_a_warning():
    with pytest.warns(UserWarning, match="training=self.training"):
        network = from_torch(with_middle(lambda x: F.dropout(x).mean((2, 3))), torch.rand(1, 1, 8, 8))
    assert "dropout" in kinds_of(network)


def test_a_logit_is_checked_like_any_other_output():
    model = nn.Sequential(nn.Flatten(), nn.Linear(4, 1))
    model[1].register_forward_pre_hook(lambda _, x: x[0] - float(x[0].numpy().mean()))
    with pytest.raises(CnnvizError, match="differs from the original"):
        from_torch(model, torch.rand(2, 1, 2, 2), classes=["cat", "dog"])


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (nn.BatchNorm2d(3, track_running_stats=False), "batch's own statistics"),
        (lambda x: x if x.sum() > 0 else -x, "reads a value"),
        (lambda x: x.sort().values, "show sort"),
        (lambda x: torch.fft.fft2(x).real, "show fft_fft2"),
        (lambda x: F.linear(x, x[0, 0]), "weights or places that depend on the picture"),
        (lambda x: F.interpolate(x, scale_factor=1.3), "does not give a whole size"),
        (lambda x: x + torch.rand_like(x), "show rand_like because it is random"),
        (lambda x: (x.data.clamp_(max=50), x)[1], "changed in place"),
        (lambda x: (x.view(-1, 108).relu_(), x)[1], "changed in place"),
        (lambda x: x - float(x.numpy().mean()), "differs from the original"),
        (lambda x: x - x.mean(0) / 2, "differs from the original"),
    ],
)
def test_what_cannot_be_shown_is_refused_by_name(step, named):
    with pytest.raises(CnnvizError, match=named):
        from_torch(with_middle(lambda x: step(x).mean((2, 3))), torch.rand(2, 1, 8, 8))


def test_a_mistake_in_the_importer_is_caught_at_its_layer(monkeypatch):
    monkeypatch.setattr(Calls, "max_pool2d", lambda self, x, size, **_: self.avg_pool2d(x, size))
    with pytest.raises(CnnvizError, match="differs from the original at “pool1”"):
        from_torch(Tutorial(), torch.rand(1, 1, 28, 28))


@pytest.mark.parametrize(
    ("model", "example", "more", "said"),
    [
        (Tutorial().state_dict(), torch.rand(1, 1, 28, 28), {}, "load_state_dict"),
        (Tutorial(), "seven.png", {}, "must be a tensor"),
        (Tutorial(), torch.rand(2, 3, 28, 28), {}, "fails on an example of 2×3×28×28"),
        (Tutorial(), torch.rand(1, 1, 28, 28), {"classes": "a, b"}, "10 classes"),
        (Tutorial(), torch.rand(1, 1, 28, 28), {"std": 0}, "std"),
        (Tutorial(), torch.rand(1, 1, 28, 28), {"mean": (1, 2)}, "each channel"),
        (Tutorial(), torch.rand(1, 1, 28, 28), {"preparation": "x"}, "handwriting"),
        (nn.Sequential(nn.Softshrink()), torch.rand(1, 1, 4, 4), {}, "softshrink (in “0”, Softshrink)"),
    ],
)
def test_bad_arguments(model, example, more, said):
    with pytest.raises(CnnvizError, match=re.escape(said)):
        from_torch(model, example, **more)
