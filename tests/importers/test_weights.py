import argparse
import io
import pickle
import random
import re
import zipfile
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from cnnviz import CnnvizError, from_torch, load
from cnnviz.importers import limits
from cnnviz.importers.weights import pickles
from cnnviz.importers.weights.matching import match
from cnnviz.zoo.famous import FAMOUS
from tests.importers.files import mutated, read, saved
from tests.importers.published import settled, torchvision
from tests.importers.students import Tutorial, assert_same_answers, resnet18, unsettled

pytestmark = pytest.mark.filterwarnings("ignore")


def deep(classes=4):
    """With so many layers of one shape that "10" sorts before "2"."""
    convs = [x for _ in range(6) for x in (nn.Conv2d(2, 2, 1), nn.Tanh())]
    parts = [nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), *convs, nn.Flatten(), nn.Linear(72, classes)]
    return unsettled(nn.Sequential(*parts))


def with_prefix(prefix, weights):
    return OrderedDict((prefix + key, x) for key, x in weights.items())


def repacked(content, change, compression=zipfile.ZIP_STORED):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", compression) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("data.pkl") else old.read(name))
    return file.getvalue()


def on_a_gpu(weights):
    content = repacked(saved(weights), lambda data: data.replace(b"\x03\0\0\0cpu", b"\x06\0\0\0cuda:3"))
    assert b"cuda:3" in content
    return content


def after_training(weights):
    optimizer = torch.optim.Adam([weight := nn.Parameter(torch.ones(2, 2))])
    weight.sum().backward()
    optimizer.step()
    beside = {
        "best": np.float64(0.9),
        "losses": np.ones(3),
        "args": argparse.Namespace(out=Path("x")),
        "seen": {1},
    }
    return {"optimizer": optimizer.state_dict(), **beside, "model_state_dict": weights}


@pytest.mark.parametrize(
    "write",
    [
        saved,
        on_a_gpu,
        safetensors.torch.save,
        lambda x: saved(with_prefix("module.", x)),
        lambda x: safetensors.torch.save(with_prefix("_orig_mod.module.", x)),
        lambda x: saved({"epoch": 3, "state_dict": with_prefix("model._orig_mod.", x)}),
        lambda x: saved(after_training(x)),
        lambda x: saved(after_training(x), pickle_protocol=5),
        lambda x: saved(after_training(x), _use_new_zipfile_serialization=False),
        lambda x: saved([{"a": {"b": {key: nn.Parameter(y.double()) for key, y in x.items() if y.ndim}}}]),
        lambda x: saved(
            {key: y.t().contiguous().t() if y.ndim == 2 else torch.stack([y, y])[1] for key, y in x.items()}
        ),
        lambda x: repacked(saved(x), bytes, zipfile.ZIP_DEFLATED),
    ],
)
@pytest.mark.parametrize("names", ["the same", "others"])
def test_weights_as_people_save_them(write, names):
    model, other = deep(), deep(classes=7)
    other = other if names == "the same" else nn.Sequential(nn.Identity(), nn.Identity(), *other)
    architecture = from_torch(other, torch.rand(1, 1, 8, 8)).architecture
    assert_same_answers(read(write(model.state_dict()), architecture=architecture), model, (1, 8, 8))


def test_torchvisions_resnet18_with_other_classes():
    model = resnet18(classes=3)
    network = read(safetensors.torch.save(model.state_dict()), architecture=FAMOUS["resnet18"].architecture)
    assert_same_answers(network, model, (3, 224, 224))


def test_torchvisions_convnext_is_the_famous_one():
    model = settled(torchvision.models.convnext_tiny(num_classes=3), torch.randn(2, 3, 32, 32))
    architecture = FAMOUS["convnext-tiny"].architecture.resized((3, 32, 32))
    content = saved(model.state_dict())
    assert_same_answers(read(content, architecture=architecture, within=limits.OWNER), model, (3, 32, 32))
    with pytest.raises(CnnvizError, match="limit of 26,000,000 weights"):
        limits.VISITOR.check(architecture)


@pytest.mark.parametrize(
    ("name", "features", "dense"),
    [
        ("vgg16", (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28), (0, 3, 6)),
        ("alexnet-torchvision", (0, 3, 6, 8, 10), (1, 4, 6)),
    ],
)
@pytest.mark.parametrize("classes", [2, 1000, 4096])
def test_torchvisions_names_pair_up_even_when_sorted(name, features, dense, classes):
    ours = FAMOUS[name].architecture.weight_shapes | {
        "scores.weight": (classes, 4096),
        "scores.bias": (classes,),
    }
    layers = [*(f"features.{n}" for n in features), *(f"classifier.{n}" for n in dense)]
    keys = dict(
        zip(ours, (f"{layer}.{part}" for layer in layers for part in ("weight", "bias")), strict=True)
    )
    found = match(
        dict(sorted((keys[key], shape) for key, shape in ours.items())), False, FAMOUS[name].architecture
    )
    assert (found.keys, len(found.architecture.classes)) == (keys, classes)


def test_layers_of_one_shape_are_never_paired_silently():
    twins = nn.Sequential(nn.Conv2d(1, 1, 1, bias=False), nn.Conv2d(1, 1, 1, bias=False))
    architecture = from_torch(twins, torch.rand(1, 1, 4, 4)).architecture

    def paired(names, ordered):
        return match({f"{name}.weight": (1, 1, 1, 1) for name in names}, ordered, architecture)[1:]

    assert paired(["1", "0"], True) == ({"0.weight": "0.weight", "1.weight": "1.weight"}, {})
    assert paired(["stem", "head"], True)[1] == {"0": "stem", "1": "head"}
    for names, ordered in ((["head", "stem"], False), (["conv2", "conv1"], True)):
        with pytest.raises(CnnvizError, match="which runs first"):
            paired(names, ordered)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"conv2.weight": torch.ones(6, 4, 3, 3)},
            "“conv2” needs weight 6×4×5×5, bias 6, but the file has “conv2” with weight 6×4×3×3",
        ),
        ({"extra.weight": torch.ones(5)}, "“extra” (weight 5)"),
    ],
)
def test_a_mismatch_is_named(change, said):
    architecture = from_torch(model := Tutorial(), torch.rand(1, 1, 28, 28)).architecture
    with pytest.raises(CnnvizError, match=re.escape(said)):
        read(saved(model.state_dict() | change), architecture=architecture)


def test_a_checkpoint_offers_each_state_dict_and_its_class_names():
    answer = read(
        saved({"net": deep().state_dict(), "ema": deep().state_dict(), "class_to_idx": {"b": 1, "a": 0}})
    )
    assert ([each["where"] for each in answer["sets"]], answer["classes"]) == (["net", "ema"], ["a", "b"])


def test_nothing_in_a_file_is_called(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "called",)

    assert read(saved({"note": Marker(), "weights": deep().state_dict()}))["kind"] == "weights"
    with pytest.raises(CnnvizError):
        read(pickle.dumps(Marker()))
    assert not (tmp_path / "called").exists()


@pytest.mark.parametrize("form", ["whole", "nested", "pickle", "TorchScript", "torch.export"])
def test_a_program_is_refused_with_two_lines_that_convert_it(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, example = deep().eval(), torch.rand(1, 1, 8, 8)
    with Path("FILE").open("wb") as file:
        if form == "TorchScript":
            torch.jit.save(torch.jit.script(model), file)
        elif form == "pickle":
            pickle.dump(model, file)
        elif form == "torch.export":
            torch.export.save(torch.export.export(model, (example,)), file)
        else:
            torch.save(model if form == "whole" else {"model": model}, file)
    with pytest.raises(CnnvizError, match="could run code") as refusal:
        read(Path("FILE").read_bytes())
    _, *lines = str(refusal.value).splitlines()
    assert len(lines) == 2
    exec("import cnnviz, pickle, torch\n" + "\n".join(lines), {"example": example})
    if form in ("whole", "nested", "pickle"):
        network = load("model.safetensors", "cpu")
    else:
        network = read(
            Path("model.onnx").read_bytes(), b"".join(x.read_bytes() for x in Path().glob("*.data"))
        )
    assert_same_answers(network, model, (1, 8, 8))


def test_a_small_file_cannot_claim_a_lot_of_memory():
    content = saved({"fc.weight": torch.zeros(1).expand(10**5, 10**5)})
    assert len(content) < 3000
    with pytest.raises(CnnvizError, match="too large"):
        read(content, within=limits.OWNER)


def test_the_pickle_reader_agrees_with_pythons_on_data():
    rng = random.Random(0)

    def data(depth):
        simple = [None, True, -3, 70_000, 2**70, 0.5, "ünï", "x" * 300]
        parts = [data(depth - 1) for _ in range(rng.randrange(4))] if depth else []
        return rng.choice(
            [rng.choice(simple), parts, [parts, parts], dict(zip(["a", 2, "c"], parts, strict=False))]
        )

    for _ in range(200):
        thing = data(4)
        assert pickles.read(io.BytesIO(pickle.dumps(thing, rng.randint(2, 5)))) == thing


def test_damaged_files_give_weights_or_a_clear_error():
    rng, weights, opened = random.Random(0), nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2)), 0
    architecture = from_torch(weights, torch.rand(1, 1, 4, 4)).architecture
    zipped, flat = saved(after_training(weights.state_dict())), safetensors.torch.save(weights.state_dict())
    legacy = saved(after_training(weights.state_dict()), _use_new_zipfile_serialization=False)
    for _ in range(150):
        inside = repacked(zipped, lambda data: mutated(data, rng))
        for content in (inside, *(mutated(each, rng) for each in (zipped, legacy, flat))):
            with suppress(CnnvizError):
                opened += bool(read(content, architecture=architecture))
    assert 25 < opened < 500
