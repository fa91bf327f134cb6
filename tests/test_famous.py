"""The famous networks' layers, and their published weights."""

import hashlib
import io
import json
from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.testing import assert_close

import cnnviz
from cnnviz import zoo
from cnnviz.building.costs import costs
from cnnviz.cli import main
from cnnviz.datasets import photos
from cnnviz.inputs import prepare
from cnnviz.storage import downloads
from cnnviz.zoo import published
from cnnviz.zoo.famous import FAMOUS, MEAN, STD
from tests.file_server import serving

PARAMETERS = {
    "lenet5": 61_706,
    "tiny-cifar": 6_440,
    "alexnet": 60_965_224,
    "alexnet-torchvision": 61_100_840,
    "vgg16": 138_357_544,
    "resnet18": 11_689_512,
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_parameter_counts_need_no_weights(name, empty_home, capsys):
    assert main(["summary", name, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (
        summary["parameters"] == sum(layer["parameters"] for layer in summary["layers"]) == PARAMETERS[name]
    )
    assert not empty_home.exists()


def test_the_figures_from_the_slides():
    tiny, alexnet, vgg = (FAMOUS[name].architecture for name in ("tiny-cifar", "alexnet", "vgg16"))
    assert list(filter(None, map(tiny.parameters_in, tiny.layers))) == [280, *[910] * 5, 1610]
    assert [alexnet.shapes[name] for name in ("conv1", "pool5", "flatten")] == [
        (96, 55, 55),
        (256, 6, 6),
        (9216,),
    ]
    assert (vgg.multiply_adds, costs(vgg)["pool5"].field.result) == (15_470_264_320, "212×212")
    assert costs(FAMOUS["resnet18"].architecture)["layer4.1.relu2"].field.result == "435×435"


class Block(nn.Module):
    def __init__(self, into, out):
        super().__init__()
        stride = out // into
        self.conv1, self.bn1 = nn.Conv2d(into, out, 3, stride, 1, bias=False), nn.BatchNorm2d(out)
        self.conv2, self.bn2 = nn.Conv2d(out, out, 3, 1, 1, bias=False), nn.BatchNorm2d(out)
        changing = [nn.Conv2d(into, out, 1, 2, bias=False), nn.BatchNorm2d(out)] if stride > 1 else []
        self.downsample = nn.Sequential(*changing)

    def forward(self, x):
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


def named(**modules):
    return nn.Sequential(OrderedDict(modules))


def resnet18():
    stages = {
        f"layer{n}": nn.Sequential(Block(max(32 * 2 ** (n - 1), 64), 32 * 2**n), Block(32 * 2**n, 32 * 2**n))
        for n in range(1, 5)
    }
    stem = {
        "conv1": nn.Conv2d(3, 64, 7, 2, 3, bias=False),
        "bn1": nn.BatchNorm2d(64),
        "relu": nn.ReLU(),
        "pool": nn.MaxPool2d(3, 2, 1),
    }
    return named(
        **stem, **stages, average=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, 1000)
    )


def alexnet():
    features = nn.Sequential(
        *(
            nn.Conv2d(3, 64, 11, 4, 2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
            nn.Conv2d(64, 192, 5, 1, 2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
        ),
        *(nn.Conv2d(192, 384, 3, 1, 1), nn.ReLU(), nn.Conv2d(384, 256, 3, 1, 1), nn.ReLU()),
        *(nn.Conv2d(256, 256, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(3, 2), nn.Flatten()),
    )
    hidden = (nn.Dropout(), nn.Linear(9216, 4096), nn.ReLU(), nn.Dropout(), nn.Linear(4096, 4096), nn.ReLU())
    return named(features=features, classifier=nn.Sequential(*hidden, nn.Linear(4096, 1000)))


@pytest.mark.parametrize(("name", "make"), [("resnet18", resnet18), ("alexnet-torchvision", alexnet)])
def test_downloaded_weights_give_the_originals_scores(name, make, empty_home, monkeypatch, capsys):
    torch.manual_seed(0)
    original, source, file = make().eval(), published.PUBLISHED[name], io.BytesIO()
    if source.remote.name.endswith(".pth"):
        torch.save(original.state_dict(), file)
    body = file.getvalue() or safetensors.torch.save(original.state_dict())
    remote = replace(source.remote, size=len(body), sha256=hashlib.sha256(body).hexdigest())
    monkeypatch.setitem(published.PUBLISHED, name, source._replace(remote=remote))
    with serving({remote.name: body}) as mirror:
        monkeypatch.setenv("CNNVIZ_MIRROR", mirror.url)
        monkeypatch.setattr(downloads, "PAUSES", ())
        mirror.fault = "truncate"
        assert main(["predict", "--model", name, "x.jpg"]) == 1
        said = capsys.readouterr().err
        assert said.index(f"{round(len(body) / 1e6)} MB") < said.index("cut short")
        assert list(downloads.cache().iterdir()) == [remote.part] and name not in zoo.available()
        mirror.fault = None
        network = cnnviz.load(name, "cpu")
    assert [path.name for path in downloads.cache().iterdir()] == [f"{name}.safetensors"]
    x = prepare(photos.picture("cat"), network.architecture.input)
    assert_close(cnnviz.load(name, "cpu").trace(x)["scores"], original(x[None])[0], atol=1e-4, rtol=1e-4)
    assert (network.classes[285], network.classes[967]) == ("Egyptian cat", "espresso")


@pytest.mark.parametrize(
    ("name", "side", "method"), [("vgg16", 256, "BILINEAR"), ("resnet18", 236, "BICUBIC")]
)
def test_each_has_its_own_resizing_and_crop(name, side, method):
    picture, edge = photos.picture("coffee"), (side - 224) // 2
    resized = picture.preview().resize((side, side), Image.Resampling[method])
    expected = (np.asarray(resized)[edge:-edge, edge:-edge] / 255 - MEAN) / STD
    x = prepare(picture, FAMOUS[name].architecture.input).permute(1, 2, 0).numpy()
    assert np.abs(x - expected).mean() < 0.02  # with no crop, it is 0.3


def test_a_network_without_weights_says_so(empty_home):
    with pytest.raises(cnnviz.CnnvizError, match="no weights for “alexnet”"):
        cnnviz.load("alexnet")
