"""Grad-CAM over a network's input, as Explore draws it: what does not matter is dimmed, and contours go
round what does. It adds no colour, which could pass for the picture's own."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from scipy import ndimage
from torch import Tensor

from cnnviz.network import InputSpec

SIDE = 448  # pixels along the longer side
THIN, THICK = 0.5, 0.8  # the contours, as shares of the peak
DARKEST = 0.5  # the veil's opacity where there is no evidence

Footprint = tuple[float, float, float, float]  # top, left, height and width, in the input's pixels


def over_input(cam: Tensor, footprint: Footprint, spec: InputSpec, size: tuple[int, int]) -> Tensor:
    """The map as shares of its peak, at `size` points down and across the whole input."""

    def places(axis: int) -> Tensor:
        """From −1 at one edge of the map to 1 at the other."""
        pixels = (torch.arange(size[axis]) + 0.5) * spec.shape[1 + axis] / size[axis]
        return 2 * (pixels - footprint[axis]) / footprint[axis + 2] - 1

    down, across = places(0)[:, None], places(1)[None]
    grid = torch.stack(torch.broadcast_tensors(across, down), dim=-1)
    shares = F.grid_sample((cam / cam.max())[None, None], grid[None], "bicubic", "border", False)[0, 0]
    # Half a cell beyond the map, nothing is known.
    return shares * (down.abs() <= 1 + 1 / cam.shape[0]) * (across.abs() <= 1 + 1 / cam.shape[1])


def spotlight(x: Tensor, spec: InputSpec, cam: Tensor | None, footprint: Footprint) -> Image.Image:
    """`x` is the input. With no map, this is the picture alone."""
    height, width = (max(round(SIDE * side / max(spec.shape[1:])), 1) for side in spec.shape[1:])
    pixels = spec.arranged(spec.denormalize(x)).clamp(0, 1)
    pixels = pixels if len(pixels) == 3 else pixels.mean(0, keepdim=True).expand(3, -1, -1)
    pixels = pixels if spec.preparation == "photo" else 1 - pixels  # ink is shown dark on white
    picture = F.interpolate(pixels[None], (height, width), mode="nearest-exact")[0].permute(1, 2, 0).numpy()
    if cam is not None:
        upright = over_input(cam, footprint, spec, (height, width))
        shares = (upright.mT if spec.transposed else upright).numpy()
        picture = picture * (1 - DARKEST * np.clip(1 - shares / THIN, 0, 1))[..., None]
        for level, line in ((THIN, 1), (THICK, 2.2)):
            # How far each pixel is from the contour, going by the slope there.
            distance = np.abs(shares - level) / (ndimage.gaussian_gradient_magnitude(shares, 0.7) + 1e-9)
            for reach, shade in ((line + 1.3, 0.1), (line, 1)):  # white on a dark edge shows on any picture
                cover = np.clip(reach + 0.5 - distance, 0, 1)[..., None]
                picture = picture * (1 - cover) + shade * cover
    return Image.fromarray((255 * picture).round().astype(np.uint8))
