"""torchvision and timm, for the real models that the tests import and compare with."""

import importlib

import torch

try:
    import torchvision
except RuntimeError:
    # Beside another build of PyTorch its compiled operators do not load, yet it registers these two.
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor boxes, Tensor scores, float overlap) -> Tensor")
    torchvision = importlib.import_module("torchvision")
timm = importlib.import_module("timm")


def settled(model, batch):
    """Ready to compare. With fresh batch norms and layer scales, a deep network's layers are nearly 0."""
    for name, parameter in model.named_parameters():
        if name.endswith(("gamma", "layer_scale")):
            parameter.data.uniform_(0.2, 0.6)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(batch)
    return model.eval()
