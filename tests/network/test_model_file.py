import json
import os

import pytest
import torch
from safetensors.torch import save_file

from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.network.layers import KINDS
from tests.network.cases import random_case

# Files like this one are in users' hands. It must open in every release.
VERSION_1 = {
    "version": 1,
    "title": "Côté",
    "dataset": None,
    "task": "classes",
    "classes": ["left", "right"],
    "input": {"shape": [1, 1, 3], "preparation": "photo", "mean": [0.5], "std": [0.25]},
    "layers": [
        {"kind": "conv", "name": "c", "inputs": ["input"], "filters": 1, "size": [1, 2], "bias": False},
        {"kind": "flatten", "name": "f", "inputs": ["c"]},
        {"kind": "softmax", "name": "s", "inputs": ["f"]},
    ],
}
WEIGHTS = {"c.weight": torch.tensor([[[[1.0, -1.0]]]])}


def written(tmp_path, weights=WEIGHTS, **changes):
    path = tmp_path / "model.safetensors"
    save_file(weights, path, {"cnnviz": json.dumps(VERSION_1 | changes)})
    return path


def test_version_1_opens(tmp_path):
    network = Network.read(written(tmp_path))
    trace = network.trace(torch.tensor([[[0.0, 3.0, 1.0]]]))
    assert (network.title, trace.label, trace["f"].tolist()) == ("Côté", "right", [-3, 2])
    assert network.architecture.input.std == (0.25,)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_comes_back_the_same(kind, tmp_path):
    network, _, batch = random_case(kind, 3)
    network.save(tmp_path / "m.safetensors")
    again = Network.read(tmp_path / "m.safetensors")
    assert again.layers == network.layers
    assert torch.equal(again.trace(batch[0]).output, network.trace(batch[0]).output)


def test_a_failed_save_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    path = written(tmp_path)
    before = path.read_bytes()

    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(CnnvizError, match="No space left"):
        random_case("conv", 0)[0].save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": 4, "layers": "new"}, "Upgrade cnnviz"),
        ({"layers": [{"kind": "attention", "name": "a"}]}, "unknown kind"),
        ({"layers": [{"kind": "conv", "name": "c", "filters": 1, "size": 0}]}, "damaged"),
        ({"layers": [{"kind": "relu"}]}, "damaged"),
        ({"layers": []}, "from 1 to"),
        ({"classes": ["one"]}, "softmax"),
        ({"input": {"shape": [1, 10**6, 10**6]}}, "limit"),
        ({"weights": {"c.weight": torch.ones(2)}}, "not 1×1×1×2"),
        ({"weights": WEIGHTS | {"spare": torch.ones(1)}}, "No layer uses"),
        ({"weights": {"c.weight": torch.full((1, 1, 1, 2), torch.nan)}}, "finite"),
    ],
)
def test_a_bad_file_says_why(tmp_path, changes, reason):
    with pytest.raises(CnnvizError, match=reason):
        Network.read(written(tmp_path, **changes))


def test_a_cut_or_foreign_file_says_why(tmp_path):
    path = written(tmp_path)
    whole = path.read_bytes()
    for length in (0, 5, 100, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(CnnvizError, match="cut short"):
            Network.read(path)
    save_file(WEIGHTS, path)
    with pytest.raises(CnnvizError, match="no cnnviz architecture"):
        Network.read(path)
