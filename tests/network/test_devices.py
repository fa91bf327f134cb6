import pytest
import torch

from cnnviz.errors import CnnvizError
from cnnviz.network import Network, choose_device
from cnnviz.network.layers import KINDS
from tests.network.cases import NAME, random_case


@pytest.fixture
def machine(monkeypatch):
    def pretend(gpus=0, mps=False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    monkeypatch.delenv("CNNVIZ_DEVICE", raising=False)
    return pretend


@pytest.mark.parametrize(
    ("gpus", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_best_device_is_chosen(machine, gpus, mps, expected):
    machine(gpus, mps)
    assert choose_device().type == expected


def test_an_argument_beats_the_environment_which_beats_the_default(machine, monkeypatch):
    machine(gpus=2)
    monkeypatch.setenv("CNNVIZ_DEVICE", " CPU ")
    assert (str(choose_device()), str(choose_device("cuda:1"))) == ("cpu", "cuda:1")


@pytest.mark.parametrize("name", ["cuda:1", "mps", "gpu", "cuda:01"])
def test_a_missing_device_is_named(machine, name):
    machine(gpus=1)
    with pytest.raises(CnnvizError, match=name):
        choose_device(name)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_stays_on_its_device(kind):
    network, _, batch = random_case(kind, 0)
    moved = network.to("meta")
    assert all(
        tensor.is_meta for tensor in [*moved.weights.values(), *moved.forward(batch.to("meta")).values()]
    )


@pytest.mark.gpu
@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="no GPU")
@pytest.mark.parametrize("kind", KINDS)
def test_the_gpu_agrees_with_the_cpu(kind, tmp_path):
    network, reference, batch = random_case(kind, 0)
    moved = network.to(choose_device("auto"))
    trace = moved.trace(batch[0])
    torch.testing.assert_close(trace[NAME], reference(batch)[0], atol=1e-4, rtol=1e-4)
    assert trace.explain(NAME, (0,) * trace[NAME].ndim).inputs.is_cpu
    moved.save(tmp_path / "m.safetensors")
    assert torch.equal(
        Network.read(tmp_path / "m.safetensors").trace(batch[0]).output, network.trace(batch[0]).output
    )
