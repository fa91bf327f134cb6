"""Windows refuses to delete, rename or replace a file that is mapped into memory, and so do these tests."""

import hashlib
import os

import psutil
import pytest
import safetensors.torch
import torch

import cnnviz
from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.network import Network, model_file
from cnnviz.storage.downloads import Remote, cache
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from cnnviz.zoo import published, saved
from tests.file_server import serving

pytestmark = pytest.mark.skipif(psutil.MACOS, reason="macOS does not list what is mapped")


@pytest.fixture(autouse=True)
def as_on_windows(empty_home, monkeypatch):
    def refusing(change):
        def checked(*paths, **options):
            if {str(path) for path in paths} & {x.path for x in psutil.Process().memory_maps()}:
                raise PermissionError(13, "It is mapped")
            return change(*paths, **options)

        return checked

    for name in ("unlink", "replace", "rename"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


def test_a_mapped_file_is_refused(tmp_path):
    cnnviz.load("digits", "cpu").save(path := tmp_path / "m.safetensors")
    network = Network.read(path, mapped=True)
    with pytest.raises(CnnvizError, match="It is mapped"):
        network.save(path)


def test_a_model_in_use_can_be_replaced_renamed_offered_and_deleted():
    saved.keep(cnnviz.load("digits", "cpu"), "mine", OWNER)
    in_use = [cnnviz.load("mine", "cpu"), cnnviz.load(saved.offer(zoo.find("mine")), "cpu")]
    saved.keep(in_use[0], "mine", OWNER, overwrite=True)
    saved.offer(zoo.find("mine"), overwrite=True)
    saved.withdraw("mine")
    saved.delete(saved.rename("mine", "other", OWNER), OWNER)
    assert not zoo.saved_in(OWNER) and not zoo.offered()


def test_a_users_own_file_among_the_downloads_can_be_saved_over():
    cnnviz.load("digits", "cpu").save(path := cache() / "mine.safetensors")
    cnnviz.load(path, "cpu").with_weights({"conv1.bias": torch.ones(8)}).save(path)
    assert cnnviz.load(path, "cpu").weights["conv1.bias"].tolist() == [1] * 8


def test_a_damaged_model_can_be_deleted_while_its_error_is_held(tmp_path):
    network, path = cnnviz.load("digits", "cpu"), tmp_path / "m.safetensors"
    weights = {**network.weights, "conv1.bias": torch.full([8], torch.nan)}
    model_file.write_large(path, model_file.Header(network.architecture, "Damaged", None), weights)
    with pytest.raises(CnnvizError) as held:
        Network.read(path)
    path.unlink()
    assert "finite" in str(held.value)


def test_a_second_download_at_once_leaves_the_first_ones_model_alone(monkeypatch):
    body = safetensors.torch.save(dict(Network.untrained(zoo.FAMOUS["tiny-cifar"].architecture).weights))
    remote = Remote("theirs.safetensors", "unused", len(body), hashlib.sha256(body).hexdigest())
    monkeypatch.setitem(published.PUBLISHED, "tiny-cifar", published.Published(remote, list))
    with serving({remote.name: body}) as mirror:
        monkeypatch.setenv("CNNVIZ_MIRROR", mirror.url)
        first, second = published.download("tiny-cifar"), published.download("tiny-cifar")
        next(first), next(second)
        finish(first)
        in_use = cnnviz.load("tiny-cifar", "cpu")
        finish(second)
    assert list(cache().iterdir()) == [published.path_of("tiny-cifar")] and in_use.dataset == "imagenet"
