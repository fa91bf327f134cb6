"""Activation maximization (Erhan and others, 2009): an input made to excite one filter."""

import torch
from torch import Tensor

from cnnviz.interpret.top_patches import Patch
from cnnviz.network import INPUT, Network
from cnnviz.network.geometry import receptive_field
from cnnviz.work import Work

STEPS = 120
FIRST_STEP = 0.1  # in pixel values; the steps shrink to nothing


def clutter(offsets: Tensor) -> Tensor:
    """How rough a picture is, and how far from blank. Without this cost, a deep filter asks for speckle."""
    roughness = offsets.diff(dim=1).abs().sum() + offsets.diff(dim=2).abs().sum()
    return 0.3 * roughness + 0.15 * offsets.abs().sum()


def ideal_input(network: Network, layer: str, index: int) -> Work[Patch]:
    """Gradient ascent on the pixels, kept between 0 and 1, for the middle cell of the filter's map."""
    architecture, spec = network.architecture, network.architecture.input
    _, rows, columns = architecture.shapes[layer]
    cell = (index, rows // 2, columns // 2)
    blank = spec.blank

    def excitement() -> Tensor:
        return network.forward(spec.normalize(pixels)[None], until=layer)[layer][0][cell]

    # A little noise, since on a perfectly flat picture many ReLUs pass no gradient.
    noise = 0.1 * torch.rand(spec.shape, generator=torch.Generator().manual_seed(0))
    pixels = (blank + noise).to(network.device).requires_grad_()
    optimizer = torch.optim.Adam([pixels], FIRST_STEP, maximize=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for step in range(STEPS):
        (pull,) = torch.autograd.grad(excitement(), pixels)
        pixels.grad = pull
        if architecture.layer(layer).inputs != (INPUT,):
            typical_pull = pull.abs().sum() / pull.count_nonzero().clamp(min=1)
            (-typical_pull * clutter(pixels - blank)).backward()
        optimizer.step()
        schedule.step()
        pixels.detach().clamp_(0, 1)
        yield (step + 1) / STEPS
    x = spec.normalize(pixels).detach().cpu()
    return Patch(float(excitement().detach()), x, receptive_field(architecture, layer, cell))
