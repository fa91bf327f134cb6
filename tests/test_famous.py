"""The famous networks' layers, and their published weights."""

import hashlib
import io
import json
from dataclasses import replace

import pytest
import safetensors.torch
import torch
from PIL import Image
from torch.testing import assert_close

import cnnviz
from cnnviz import zoo
from cnnviz.building.costs import costs
from cnnviz.cli import main
from cnnviz.datasets import photos
from cnnviz.inputs import prepare, read_picture
from cnnviz.storage import downloads
from cnnviz.zoo import published
from cnnviz.zoo.famous import FAMOUS
from tests.file_server import serving
from tests.importers.published import settled, timm, torchvision

PARAMETERS = {
    "lenet5": 61_706,
    "tiny-cifar": 6_440,
    "alexnet": 60_965_224,
    "alexnet-torchvision": 61_100_840,
    "vgg16": 138_357_544,
    "resnet18": 11_689_512,
    "mobilenetv3-small": 2_542_856,
    "convnext-tiny": 28_589_128,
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


def original_of(name):
    if name == "alexnet-torchvision":
        return torchvision.models.alexnet().eval()
    batch = torch.stack([4 * photos.load(photo, 96) - 2 for photo in photos.NAMES])
    return settled(timm.create_model(FAMOUS[name].timm_name), batch)


@pytest.mark.parametrize("name", ["resnet18", "alexnet-torchvision", "mobilenetv3-small", "convnext-tiny"])
def test_downloaded_weights_give_the_originals_scores(name, empty_home, monkeypatch, capsys):
    torch.manual_seed(0)
    original, source, file = original_of(name), published.PUBLISHED[name], io.BytesIO()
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


@pytest.mark.parametrize("name", ["vgg16", "mobilenetv3-small", "convnext-tiny"])
def test_each_prepares_photos_as_timm_does(name):
    about = timm.get_pretrained_cfg(published.PUBLISHED[name].remote.name.removesuffix(".safetensors"))
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=about.to_dict()))
    for size in [(256, 256), (500, 375), (333, 500), (481, 427), (150, 97)]:
        photo, file = Image.open(photos.FOLDER / "coffee.jpg").resize(size), io.BytesIO()
        photo.save(file, "png")
        x = prepare(read_picture(io.BytesIO(file.getvalue())), FAMOUS[name].architecture.input)
        assert (x - transform(photo)).abs().mean() < 0.003  # a sixth of a level, from rounding to bytes


def test_a_network_without_weights_says_so(empty_home):
    with pytest.raises(cnnviz.CnnvizError, match="no weights for “alexnet”"):
        cnnviz.load("alexnet")
