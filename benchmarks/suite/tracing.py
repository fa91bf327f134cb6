"""Keeping every layer's output in Python, beside the bare pass and, if it is installed, TorchLens."""

from collections.abc import Iterator
from importlib.util import find_spec

from benchmarks.suite.kit import Figure, Target, Version

MODELS = {
    "a small CNN": """
        module, side = nn.Sequential(
            nn.Conv2d(3, 8, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
            nn.Flatten(), nn.Linear(400, 64), nn.ReLU(), nn.Linear(64, 10),
        ), 32
    """,
    "ResNet-18": """
        from tests.importers.published import torchvision
        module, side = torchvision.models.resnet18(), 224
    """,
}
SETUP = """
        import torch
        from torch import nn
        {}
        module, x = module.eval(), torch.rand(1, 3, side, side)
        torch.set_grad_enabled(False)
        {}
"""
CONVERTED = "import cnnviz; network = cnnviz.from_torch(module, x)"


def traces(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    for name, model in MODELS.items():
        setup = SETUP.format(model, CONVERTED)
        ours, bare = (1000 * x for x in version.seconds(setup, "network.trace(x[0])", "module(x)", rounds=31))
        yield Figure(f"A trace of {name}", "Python", ours, "ms", ("Bare pass", bare))
        if find_spec("torchlens"):  # in a process of its own, since it wraps PyTorch's functions
            (peer,) = version.seconds(SETUP.format(model, "import torchlens"), "torchlens.trace(module, x)")
            yield Figure(
                "The same, beside a peer",
                "Python",
                ours,
                "ms",
                ("TorchLens", 1000 * peer),
                Target(500 * peer),
            )
        (converting,) = version.seconds(setup, "cnnviz.from_torch(module, x)", rounds=3)
        yield Figure(f"`from_torch` for {name}, which checks every layer", "Python", 1000 * converting, "ms")


CASES = [traces]
