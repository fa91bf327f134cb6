"""Pruning and weight normalization store a weight as the parts that it is computed from."""

import re

import torch
from torch import Tensor

WEIGHT_NAMES = {"weight", "weight_orig", "weight_v", "original1"}
# No layer's: what thop counted, and the class weights of a loss that is kept in the module.
STRAY = re.compile(r"total_(ops|params)$|(criterion|loss)\w*\.(pos_)?weight$")
# ConvNeXt's layer scale is a bare parameter of its block. These are timm's and torchvision's names for it.
LAYER_SCALE = re.compile(r"\.(gamma|layer_scale)$")


def plain_weights(state_dict: dict[str, Tensor]) -> dict[str, Tensor]:
    """With each weight as the model uses it, in the place of its first part."""
    parts = {_older_name(key): x for key, x in state_dict.items() if not (x.ndim < 2 and STRAY.search(key))}
    plain: dict[str, Tensor] = {}
    for key, x in parts.items():
        name, _, part = key.rpartition("_")
        whole = _pruned(name, parts) if part in ("orig", "mask") else None
        whole = _normalized(name, parts) if part in ("g", "v") else whole
        if LAYER_SCALE.search(key):
            name, whole = f"{key}.weight", x.flatten()
        plain |= {key: x} if whole is None else {name: whole}
    return plain


def _pruned(name: str, parts: dict[str, Tensor]) -> Tensor | None:
    original, mask = parts.get(f"{name}_orig"), parts.get(f"{name}_mask")
    return None if original is None or mask is None or original.shape != mask.shape else original * mask


def _normalized(name: str, parts: dict[str, Tensor]) -> Tensor | None:
    """Each filter or neuron has a length and a direction."""
    length, direction = parts.get(f"{name}_g"), parts.get(f"{name}_v")
    if length is None or direction is None or direction.ndim < 2:
        return None
    norm = torch.linalg.vector_norm(direction, dim=tuple(range(1, direction.ndim)), keepdim=True)
    return length * direction / norm if length.shape == norm.shape else None


def _older_name(key: str) -> str:
    for number, part in enumerate("gv"):
        key = key.replace(f"parametrizations.weight.original{number}", f"weight_{part}")
    return key
