"""PyTorch's functions that are made of others, written out so that their steps can be watched.

The parameters have PyTorch's names. Each result is checked against the real function's.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.importers.graph import LOWEST
from cnnviz.importers.nodes import Unsupported


def _one(setting: Any) -> Any:
    return setting[0] if isinstance(setting, list | tuple) else setting


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    padding = padding if isinstance(padding, str) else (0, _one(padding))
    maps, kernels = input.unsqueeze(-2), weight.unsqueeze(-2)
    return F.conv2d(maps, kernels, bias, (1, _one(stride)), padding, (1, _one(dilation)), groups).squeeze(-2)


def avg_pool1d(input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, *more: Any) -> Tensor:
    window = (1, _one(kernel_size)), (1, _one(stride or kernel_size)), (0, _one(padding))
    return F.avg_pool2d(input.unsqueeze(-2), *window, *more).squeeze(-2)


def adaptive_avg_pool1d(input: Tensor, output_size: Any) -> Tensor:
    if _one(output_size) == 1:
        return input.mean(-1, keepdim=True)
    return F.adaptive_avg_pool2d(input.unsqueeze(-2), (1, _one(output_size))).squeeze(-2)


def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    cells = kernel_size**2 if isinstance(kernel_size, int) else math.prod(kernel_size)
    return (F.avg_pool2d(input.pow(norm_type), kernel_size, stride, 0, ceil_mode).relu() * cells).pow(
        1 / norm_type
    )


def unfold(input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> Tensor:
    size, gaps, margin, steps = (
        x if isinstance(x, Sequence) else (x, x) for x in (kernel_size, dilation, padding, stride)
    )
    x = F.pad(input, [margin[1], margin[1], margin[0], margin[0]])
    for axis in (0, 1):
        x = x.unfold(2 + axis, gaps[axis] * (size[axis] - 1) + 1, steps[axis])
    return x[..., :: gaps[0], :: gaps[1]].permute(0, 1, 4, 5, 2, 3).flatten(1, 3).flatten(2)


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    unmoved = F.affine_grid(torch.eye(2, 3)[None], [1, *size[1:]], bool(align_corners))
    points = F.pad(unmoved, (0, 1), value=1.0).view(1, -1, 3)
    return (points @ theta.transpose(1, 2)).view(-1, *size[2:], 2)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return torch.cat([x.unsqueeze(dim) for x in tensors], dim)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    values, gates = input.chunk(2, dim)
    return values * gates.sigmoid()


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return F.elu(input, 1.6732632423543772) * 1.0507009873554805


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return F.elu(input) if alpha == 1 else F.elu(input / alpha) * alpha


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def log_sigmoid(input: Tensor) -> Tensor:
    return -F.softplus(-input)


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: float = 1) -> Tensor:
    return input + (tensor1 * tensor2 if value == 1 else value * tensor1 * tensor2)


def masked_fill(input: Tensor, mask: Tensor, value: float) -> Tensor:
    return torch.where(mask, max(value, LOWEST), input)


def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12, out: None = None) -> Tensor:
    lengths: Tensor = input.norm(p, dim, keepdim=True)
    return input / lengths.clamp_min(eps)


def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    mean_square = input.square().mean(tuple(range(-len(normalized_shape), 0)), keepdim=True)
    scaled = input * (mean_square + (torch.finfo(torch.float32).eps if eps is None else eps)).rsqrt()
    return scaled if weight is None else scaled * weight


def std_mean(input: Tensor, dim: Any = None, keepdim: bool = False, **keywords: Any) -> tuple[Tensor, Tensor]:
    return input.std(dim, keepdim=keepdim, **keywords), input.mean(dim, keepdim=keepdim)


def var_mean(input: Tensor, dim: Any = None, keepdim: bool = False, **keywords: Any) -> tuple[Tensor, Tensor]:
    return input.var(dim, keepdim=keepdim, **keywords), input.mean(dim, keepdim=keepdim)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    if is_causal or dropout_p:
        raise Unsupported("with dropout or a causal mask")
    scores = (query * (query.shape[-1] ** -0.5 if scale is None else scale)) @ key.transpose(-1, -2)
    if attn_mask is not None:
        scores = (
            scores + attn_mask
            if attn_mask.is_floating_point()
            else masked_fill(scores, ~attn_mask, -math.inf)
        )
    return scores.softmax(-1) @ value


def multi_head_attention_forward(*args: Any, **kwargs: Any) -> tuple[Tensor, Tensor | None]:
    """What nn.MultiheadAttention calls, on tensors of tokens × batch × channels."""
    call = inspect.signature(F.multi_head_attention_forward).bind(*args, **kwargs)
    call.apply_defaults()
    given = SimpleNamespace(**call.arguments)
    rare = (given.bias_k, given.key_padding_mask, given.attn_mask, given.static_k, given.q_proj_weight)
    if given.add_zero_attn or given.query.ndim != 3 or any(x is not None for x in rare):
        raise Unsupported("with masks, extra keys, or keys of another width")
    tokens, batch, _ = given.query.shape
    inputs, weights = (given.query, given.key, given.value), given.in_proj_weight.chunk(3)
    biases = [None] * 3 if given.in_proj_bias is None else given.in_proj_bias.chunk(3)
    queries, keys, values = (
        F.linear(x, weight, bias).reshape(len(x), batch, given.num_heads, -1).permute(1, 2, 0, 3)
        for x, weight, bias in zip(inputs, weights, biases, strict=True)
    )
    shares = ((queries * queries.shape[-1] ** -0.5) @ keys.transpose(-1, -2)).softmax(-1)
    mixed = (shares @ values).permute(2, 0, 1, 3).reshape(tokens, batch, -1)
    output = F.linear(mixed, given.out_proj_weight, given.out_proj_bias)
    if not given.need_weights:
        return output, None
    return output, shares.mean(1) if given.average_attn_weights else shares


def einsum(equation: str, *operands: Any) -> Tensor:
    """Of two tensors, as a matrix product."""
    x, y = operands[0] if len(operands) == 1 else operands
    given, result = equation.replace(" ", "").split("->")
    of_x, of_y = given.split(",")
    shared = [axis for axis in of_x if axis in of_y]
    batch, summed = (
        [axis for axis in shared if axis in result],
        [axis for axis in shared if axis not in result],
    )
    rows, columns = (
        [axis for axis in of_x if axis not in shared],
        [axis for axis in of_y if axis not in shared],
    )
    sizes = dict(zip(of_x + of_y, x.shape + y.shape, strict=True))

    def as_matrices(tensor: Tensor, axes: str, *groups: list[str]) -> Tensor:
        order = [axes.index(axis) for group in groups for axis in group]
        return tensor.permute(order).reshape([math.prod(sizes[axis] for axis in group) for group in groups])

    product = as_matrices(x, of_x, batch, rows, summed) @ as_matrices(y, of_y, batch, summed, columns)
    axes = batch + rows + columns
    return product.reshape([sizes[axis] for axis in axes]).permute([axes.index(axis) for axis in result])


def setitem(input: Tensor, index: Any, value: Tensor | float) -> Tensor:
    """`input[index] = value`, as a new tensor that picks from the old cells and the new ones."""
    if any(
        isinstance(x, Tensor) and x.dtype == torch.bool
        for x in (index if isinstance(index, tuple) else [index])
    ):
        raise Unsupported("with a mask. Use torch.where")
    places = torch.arange(input.numel()).view(input.shape)
    new = (value if isinstance(value, Tensor) else torch.tensor(float(value))).expand(places[index].shape)
    places[index] = input.numel() + torch.arange(new.numel()).view(new.shape)
    return torch.cat([input.reshape(1, -1), new.reshape(1, -1)], 1)[0, places]


COMPOSITES: dict[str, Callable[..., Any]] = {
    **{
        function.__name__: function
        for function in (
            *(conv1d, avg_pool1d, adaptive_avg_pool1d, lp_pool2d, affine_grid, stack),
            *(glu, selu, celu, softsign, log_sigmoid, addcmul, masked_fill),
            *(normalize, rms_norm, std_mean, var_mean, scaled_dot_product_attention, einsum, setitem),
            multi_head_attention_forward,
        )
    },
    "im2col": unfold,
}
