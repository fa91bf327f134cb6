"""U-Nets as students write them."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import nn


def double_conv(into, out, norm, padding):
    return nn.Sequential(
        *(nn.Conv2d(into, out, 3, padding=padding), norm(out), nn.ReLU(inplace=True)),
        *(nn.Conv2d(out, out, 3, padding=padding), norm(out), nn.ReLU(inplace=True)),
    )


def padded(x, skip):
    rows, columns = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
    return F.pad(x, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2]), skip


def cropped(x, skip):
    top, left = (skip.size(2) - x.size(2)) // 2, (skip.size(3) - x.size(3)) // 2
    return x, skip[:, :, top : top + x.size(2), left : left + x.size(3)]


def resized(x, skip):
    return F.interpolate(x, skip.shape[2:], mode="bilinear"), skip


class UNet(nn.Module):
    def __init__(self, up=None, fit=padded, norm=nn.BatchNorm2d, padding=1, classes=2):
        super().__init__()
        self.down, self.bottom = double_conv(3, 4, norm, padding), double_conv(4, 8, norm, padding)
        self.up, self.fit = up or nn.ConvTranspose2d(8, 8, 2, stride=2), fit
        self.merge, self.head = double_conv(12, 4, norm, padding), nn.Conv2d(4, classes, 1)

    def forward(self, x):
        skip = self.down(x)
        x, skip = self.fit(self.up(self.bottom(F.max_pool2d(skip, 2))), skip)
        return self.head(self.merge(torch.cat([skip, x], dim=1)))


UNETS = {
    "transposed": UNet,
    "the paper's": partial(UNet, fit=cropped, norm=nn.Identity, padding=0),
    "bilinear": partial(
        UNet, nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True), norm=partial(nn.GroupNorm, 2)
    ),
    "nearest": partial(UNet, nn.Upsample(scale_factor=2), norm=nn.InstanceNorm2d),
    "resized": partial(UNet, nn.Identity(), resized, partial(nn.InstanceNorm2d, affine=True)),
}
