"""torchvision's and timm's models, with fresh weights."""

import torch
from torch import nn

try:
    import torchvision
except RuntimeError:
    # Its compiled part does not load beside a CPU-only PyTorch. The models need none of it, only these names.
    for operator in ("nms", "qnms"):
        torch.library.define(f"torchvision::{operator}", "(Tensor boxes, Tensor scores, float iou) -> Tensor")
    import torchvision

import timm


def made(source, name, **settings):
    torch.manual_seed(0)
    if source == "timm":
        return timm.create_model(name, **settings)
    if name in torchvision.models.list_models(torchvision.models.segmentation):
        settings = {"weights_backbone": None, **settings}
    if name in ("googlenet", "inception_v3"):
        settings = {"init_weights": False, **settings}
    return torchvision.models.get_model(name, **settings)


@torch.no_grad()
def settled(model, batch):
    """As fresh, many blocks are scaled to nothing and the output is nearly 0, which any copy would match."""
    for weights in model.parameters():
        if weights.abs().max() < 1e-3:
            weights.uniform_(0.1, 0.3) if weights.squeeze().ndim <= 1 else weights.normal_(0, 0.02)
    for module in model.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            module.momentum = 0.9
    model.train()(batch)
    return model.eval()
