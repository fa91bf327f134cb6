"""The loop, against the same training written with torch.nn."""

import copy
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from torch.optim import lr_scheduler
from torch.utils._python_dispatch import TorchDispatchMode

from cnnviz.building.design import architecture_of
from cnnviz.building.presets import PRESETS
from cnnviz.datasets import public
from cnnviz.datasets.own import DRAWINGS
from cnnviz.network import Network, choose_device
from cnnviz.training import Run, Settings, Setup, loop, report_on, snapshot, train
from cnnviz.training.augmentation import AUGMENTATIONS
from tests.building.test_design import as_module

needs_gpu = pytest.mark.skipif(
    not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="no GPU"
)


def untrained(preset="quick"):
    return Network.untrained(architecture_of(PRESETS[preset].design, DRAWINGS, tuple("0123456789")))


def digits(count, split="train"):
    return public.load("mnist")[split].sample(count)


@pytest.mark.parametrize(
    ("optimizer", "schedule"), [("sgd", "cosine"), ("sgd", "steps"), ("adam", "constant")]
)
def test_it_takes_the_steps_that_pytorch_takes(optimizer, schedule):
    start, examples = untrained("classic"), digits(32)
    before, module = copy.deepcopy(dict(start.weights)), as_module(start).train()
    settings = Settings(
        optimizer=optimizer, schedule=schedule, rate=0.01, epochs=6, weight_decay=0.05, smoothing=0.1
    )
    groups = [
        {"params": [x for x in module.parameters() if (x.ndim > 1) == decays], "weight_decay": 0.05 * decays}
        for decays in (True, False)
    ]
    theirs = torch.optim.SGD(groups, 0.01, 0.9) if optimizer == "sgd" else torch.optim.AdamW(groups, 0.01)
    rates = {
        "cosine": lambda: lr_scheduler.CosineAnnealingLR(theirs, 6),
        "steps": lambda: lr_scheduler.StepLR(theirs, 2),
        "constant": lambda: lr_scheduler.ConstantLR(theirs, 1),
    }[schedule]()
    for step in train(start, examples, settings):
        theirs.zero_grad()
        F.cross_entropy(module(examples.images / 255), examples.labels, label_smoothing=0.1).backward()
        theirs.step()
        rates.step()
        ours = snapshot(step.network).weights
    # Adam's step does not shrink with the gradient, so rounding shows more in it.
    torch.testing.assert_close(
        dict(ours), module.state_dict(), atol=2e-3 if optimizer == "adam" else 1e-6, rtol=0
    )
    assert not torch.allclose(ours["scores.bias"], before["scores.bias"], atol=1e-4)
    torch.testing.assert_close(dict(start.weights), before, atol=0, rtol=0)


def test_one_cycle_climbs_and_falls():
    rates = [Settings(rate=6, warm_up=0.4).learning_rate_at(step, 5) for step in range(5)]
    assert rates == pytest.approx([3, 6, 6, 4, 2])


def test_frozen_layers_keep_their_weights_and_their_statistics():
    start = untrained()
    *_, last = train(start, digits(64), Settings(epochs=2, weight_decay=1), frozen=["conv1", "norm1"])
    same = {
        key.split(".")[0] for key, x in start.weights.items() if torch.equal(x, last.network.weights[key])
    }
    assert same == {"conv1", "norm1"}


def test_replay_brings_back_the_hardest_and_reports_only_the_new(monkeypatch):
    monkeypatch.setattr(loop, "REPLAY_AFTER", 2)
    batches = []
    settings = Settings(epochs=1, batch_size=20, replay=0.1)
    steps = list(train(untrained(), digits(60), settings, augment=lambda x, _: batches.append(x) or x))
    hardest = F.cross_entropy(steps[0].scores, steps[0].labels, reduction="none").topk(2).indices
    assert [len(x) for x in batches] == [20, 20, 22] and len(steps[2].labels) == 20
    assert torch.equal(batches[2][20:], batches[0][hardest])


def test_a_points_figures_are_those_of_its_weights():
    start, examples = untrained("classic"), digits(40)
    run = Run(Setup(start, examples, digits(50, "validation"), Settings(epochs=1)))
    (point,) = run
    module = as_module(start)
    loss = F.cross_entropy(module(examples.images / 255), examples.labels)
    loss.backward()
    assert point.loss == pytest.approx(loss.item(), rel=1e-5)
    assert point.gradients["conv2"] == pytest.approx(
        float(module.conv2.weight.grad.square().mean().sqrt()), rel=1e-3
    )
    after = F.cross_entropy(as_module(run.network)(run.watched.images / 255), run.watched.labels)
    assert point.validation_loss == pytest.approx(after.item(), rel=1e-5)


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 1000), ("adam", 100)])
def test_a_run_that_diverges_stops_with_good_weights_and_a_reason(optimizer, rate):
    settings = Settings(optimizer=optimizer, rate=rate, epochs=20, batch_size=32, schedule="constant")
    run = Run(Setup(untrained("perceptron"), digits(640), digits(100, "validation"), settings))
    assert len(list(run)) < 20
    assert "learning rate of 0.05" in run.divergence
    assert report_on(run.network, run.watched).loss < 200


class Placement(TorchDispatchMode):
    """Notes the sizes of all that is copied from the CPU."""

    def __init__(self):
        super().__init__()
        self.sent = []

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if function is torch.ops.aten._to_copy.default and arguments[0].is_cpu and result.is_meta:
            self.sent.append(result.numel())
        return result


@pytest.mark.parametrize("augmentation", AUGMENTATIONS)
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_on_a_device_the_data_is_sent_once_and_no_step_reads_back(optimizer, augmentation, monkeypatch):
    """Meta tensors have no values, so any wait for one would raise, as would mixing them with the CPU's."""
    monkeypatch.setattr(loop, "REPLAY_AFTER", 2)
    examples, settings = (
        digits(64),
        Settings(optimizer=optimizer, augmentation=augmentation, replay=0.2, epochs=1, batch_size=16),
    )
    with Placement() as placement:
        steps = list(train(untrained().to("meta"), examples, settings))
    assert len(steps) == 4 and all(x.is_meta for x in (steps[-1].scores, *steps[-1].network.weights.values()))
    assert [size for size in placement.sent if size in (16 * 784, 20 * 784, 64 * 784)] == [64 * 784]


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("mixed", [False, True])
def test_a_gpu_learns_what_the_cpu_learns_and_the_model_comes_back(mixed, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "MIXED_PRECISION_FROM", 0 if mixed else float("inf"))
    settings = Settings(optimizer="sgd", rate=0.05, epochs=2, augmentation="shift")
    outcomes = []
    for device in ("cpu", choose_device("cuda" if torch.cuda.is_available() else "mps")):
        run = Run(Setup(untrained().to(device), digits(4000), digits(500, "validation"), settings))
        first, *_ = filter(None, run)
        outcomes.append((first.loss, run.conclude(digits(2000, "validation"))))
    (cpu_loss, cpu), (gpu_loss, gpu) = outcomes
    assert gpu_loss == pytest.approx(cpu_loss, rel=0.02 if mixed else 1e-3)
    assert gpu.test.accuracy == pytest.approx(cpu.test.accuracy, abs=0.02)
    gpu.network.save(tmp_path / "m.safetensors")
    again = report_on(Network.read(tmp_path / "m.safetensors"), digits(2000, "validation"))
    assert again.accuracy == pytest.approx(gpu.test.accuracy, abs=0.002)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
def test_on_cuda_a_seed_fixes_the_weights_and_no_step_waits():
    settings = Settings(epochs=2, optimizer="muon", augmentation="warp", replay=0.2)

    def trained():
        steps = train(untrained().to("cuda"), digits(8000), settings)
        next(steps)  # the data is copied first
        torch.cuda.set_sync_debug_mode("error")
        try:
            *_, last = steps
        finally:
            torch.cuda.set_sync_debug_mode("default")
        return dict(last.network.weights)

    torch.testing.assert_close(trained(), trained(), rtol=0, atol=0)
    assert not torch.backends.cudnn.deterministic


def test_training_does_not_load_pytorchs_compiler():
    """Loading it takes as long as the default run."""
    script = """if True:
        import sys, torch, cnnviz
        data = (torch.rand(60, 1, 8, 8), torch.arange(60) % 2)
        for optimizer in ("sgd", "adam", "muon"):
            cnnviz.train(data, arch="residual", epochs=1, optimizer=optimizer, device="cpu")
        sys.exit("torch._dynamo" in sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
