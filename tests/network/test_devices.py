from contextlib import nullcontext
from dataclasses import asdict

import pytest
import torch
import torch.nn.functional as F
from torch.utils._pytree import tree_leaves

import cnnviz
from cnnviz.cli import main
from cnnviz.errors import CnnvizError
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.interpret.saliency import saliency
from cnnviz.network import Network, choose_device
from cnnviz.network.layers import KINDS
from tests.network.cases import NAME, random_case
from tests.pretend_gpu import Move, pretend_gpu

NO_CODE = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture(autouse=True)
def nothing_chosen(monkeypatch):
    monkeypatch.delenv("CNNVIZ_DEVICE", raising=False)


@pytest.mark.parametrize(
    ("kind", "count", "expected"), [("cuda", 1, "cuda"), ("cuda", 0, "cpu"), ("mps", 1, "cpu")]
)
def test_auto_takes_cuda_and_never_mps(kind, count, expected, capsys):
    with pretend_gpu(kind, count):
        assert choose_device().type == expected
    assert capsys.readouterr() == ("", "")


def test_an_argument_beats_the_environment_which_beats_the_default(monkeypatch):
    monkeypatch.setenv("CNNVIZ_DEVICE", " CPU ")
    with pretend_gpu("cuda", 2):
        assert (str(choose_device()), str(choose_device("cuda:1"))) == ("cpu", "cuda:1")


@pytest.mark.parametrize("name", ["cuda:1", "mps", "gpu", "cuda:01"])
def test_a_missing_device_is_named(name):
    with pretend_gpu("cuda"), pytest.raises(CnnvizError, match=name):
        choose_device(name)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (
            torch.AcceleratorError(f"{NO_CODE}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1"),
            NO_CODE,
        ),
        (
            RuntimeError("The NVIDIA driver is too old (found 11040). Please update it."),
            "old (found 11040)).",
        ),
        (torch.cuda.DeferredCudaCallError("CUDA call failed lazily\n\nIt was invoked at:"), "failed lazily"),
    ],
)
def test_an_older_card_gets_the_cpu_and_one_line_unless_it_is_asked_for(error, reason, capsys, recwarn):
    with pretend_gpu("cuda", broken=error):
        assert [cnnviz.load().device.type for _ in range(2)] == ["cpu", "cpu"]
        out, err = capsys.readouterr()
        assert out == "" and err.startswith("Using the CPU") and reason in err and err.count("\n") == 1
        assert main(["predict", "--device", "cuda", "x.png"]) == 1
    err = capsys.readouterr().err
    assert "cannot use cuda" in err and reason in err and err.count("\n") == 1
    assert not recwarn


@pytest.fixture
def flags():
    flags = (torch.backends.cudnn, torch.backends.cuda.matmul)
    before = [each.allow_tf32 for each in flags]
    yield flags
    for each, allowed in zip(flags, before, strict=True):
        each.allow_tf32 = allowed


@pytest.mark.parametrize("allowed", [True, False])
def test_on_cuda_the_terms_add_up_and_tf32_is_left_as_it_was(flags, allowed):
    for each in flags:
        each.allow_tf32 = allowed
    x = torch.rand(1, 28, 28, generator=torch.Generator().manual_seed(0))
    with pretend_gpu("cuda"):
        network = cnnviz.load()
        assert network.device.type == "cuda" and [each.allow_tf32 for each in flags] == [allowed] * 2
        trace = network.trace(x)
        for name, index in (("conv1", (2, 9, 9)), (network.architecture.scores, (7,))):
            cell = trace.explain(name, index)
            assert float(cell.products.sum()) + cell.bias == pytest.approx(cell.value, abs=5e-6)
        with pytest.raises(RuntimeError):
            network.forward(torch.ones(1, 5, 28, 28, device="cuda"))
        own = F.conv2d(x.to("cuda"), network.weights["conv1.weight"], network.weights["conv1.bias"]).cpu()
    assert [each.allow_tf32 for each in flags] == [allowed] * 2
    assert torch.allclose(own, trace["conv1"], atol=1e-5) != allowed  # the caller's own work still rounds


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def cuda(request):
    if request.param == "real" and not torch.cuda.is_available():
        pytest.skip("no CUDA")
    with pretend_gpu("cuda") if request.param == "pretend" else nullcontext():
        yield torch.device("cuda")


def test_on_cuda_the_gradients_shown_are_not_rounded(flags, cuda):
    for each in flags:
        each.allow_tf32 = True
    # Wide enough for cuDNN to use TF32, and smooth, so that no ReLU or pool can fall the other way.
    nn = torch.nn
    torch.manual_seed(0)
    blocks = (part for _ in range(3) for part in (nn.LazyConv2d(64, 3), nn.Tanh()))
    model, x = nn.Sequential(*blocks, nn.Flatten(), nn.LazyLinear(3)), torch.randn(3, 32, 32)
    model(x[None])
    network = cnnviz.from_torch(model, x[None])
    for method in (lambda n: saliency(n, x, 1).abs(), lambda n: grad_cam(n, x, 1, n.layers[1].name)):
        right = method(network)
        assert (method(network.to(cuda)) - right).norm() < 2e-5 * right.norm()


@pytest.mark.parametrize("kind", KINDS)
def test_on_cuda_every_explanation_is_on_the_cpu(kind, cuda):
    network, _, batch = random_case(kind, 0)
    trace = network.to(cuda).trace(batch[0])
    parts = tree_leaves(asdict(trace.explain(NAME, (0,) * trace[NAME].ndim)))
    assert all(x.is_cpu for x in [*parts, *trace.values()] if isinstance(x, torch.Tensor))


def test_explaining_a_unit_copies_only_its_own_weights(monkeypatch):
    copied, move = [], Move.apply
    with pretend_gpu("cuda"):
        network = cnnviz.load()
        trace = network.trace(torch.rand(1, 28, 28))
        monkeypatch.setattr(Move, "apply", lambda x: copied.append(x.numel()) or move(x))
        trace.explain("dense1", (3,))
    assert copied == [network.weights["dense1.weight"].shape[1]]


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
    moved = network.to(choose_device("cuda" if torch.cuda.is_available() else "mps"))
    trace = moved.trace(batch[0])
    torch.testing.assert_close(trace[NAME], reference(batch)[0], atol=1e-4, rtol=1e-4)
    assert trace.explain(NAME, (0,) * trace[NAME].ndim).inputs.is_cpu
    moved.save(tmp_path / "m.safetensors")
    assert torch.equal(
        Network.read(tmp_path / "m.safetensors").trace(batch[0]).output, network.trace(batch[0]).output
    )
