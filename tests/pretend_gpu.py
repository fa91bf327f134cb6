"""A GPU for machines that have none. It computes on the CPU, and refuses what the real one would.

Either kind refuses to mix its tensors with the CPU's, or to give them to NumPy. CUDA also rounds as TF32
does, where PyTorch's settings allow it. MPS refuses float64, and all that is in `check_mps`.
"""

import threading
import warnings
from contextlib import ExitStack, contextmanager
from functools import cache
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from cnnviz.network import devices

CPU = torch.device("cpu")
TAKE_CPU_TENSORS = ("copy_", "index", "index_put_", "_index_put_impl_")


class Refused(RuntimeError):
    pass


def check_mps(name, arguments):
    if threading.current_thread() is not threading.main_thread():
        raise Refused("MPS was used from a second thread")
    if name == "native_batch_norm_backward" and not arguments[1].is_contiguous():
        raise Refused("batch norm's gradient is wrong on MPS unless its input is contiguous")
    if name == "grid_sampler_2d" and arguments[3] == 1:
        raise Refused("MPS has no border padding in some of the versions that cnnviz accepts")
    if name in ("_adaptive_avg_pool2d", "adaptive_max_pool2d") and any(
        size % wanted for size, wanted in zip(arguments[0].shape[-2:], arguments[1], strict=True)
    ):
        raise Refused("adaptive pooling on MPS needs sizes that divide evenly")


def as_cuda_rounds(name, arguments):
    """TF32 keeps 10 of a factor's 23 bits."""
    conv, matmul = torch.backends.cudnn.conv, torch.backends.cuda.matmul
    setting = {"convolution": conv, "convolution_backward": conv, "addmm": matmul}.get(name)
    if setting is None or setting.fp32_precision != "tf32":
        return arguments
    return tree_map_only(Tensor, lambda x: (x.view(torch.int32) & -(2**13)).view(torch.float32), arguments)


class OnGPU(Tensor):
    kind = "mps"
    broken = None  # what every convolution raises
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if cls.kind == "mps" and held.dtype == torch.float64:
            raise Refused("MPS has no float64")
        self = Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype
        )
        self.held = held
        return self

    device = property(lambda self: torch.device(self.kind, 0))
    is_cpu = False
    is_mps = property(lambda self: self.kind == "mps")
    is_cuda = property(lambda self: self.kind == "cuda")

    def __repr__(self):
        return f"OnGPU({self.held})"

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), keywords=None):
        name, keywords = function.overloadpacket.__name__, keywords or {}
        going_back = torch._C._current_graph_task_id() != -1  # autograd's own zeros are plain tensors
        mixed = any(type(x) is Tensor and x.ndim for x in tree_leaves((arguments, keywords)))
        cpu_indexed = name != "copy_" and type(arguments[0]) is Tensor
        if mixed and not going_back and (name not in TAKE_CPU_TENSORS or cpu_indexed):
            raise Refused(f"{name} got tensors on two devices")
        if name == "convolution" and cls.broken:
            warnings.warn("This GPU is not compatible with this PyTorch installation.", stacklevel=1)
            raise cls.broken
        plain, plain_keywords = tree_map_only(cls, lambda x: x.held, (arguments, keywords))
        result = function(*(as_cuda_rounds(name, plain) if cls.kind == "cuda" else plain), **plain_keywords)
        if cls.kind == "mps":
            check_mps(name, plain)
        if type(arguments[0]) is Tensor and function._schema.is_mutable:
            return result
        return return_and_correct_aliasing(function, arguments, keywords, tree_map_only(Tensor, cls, result))


class Move(torch.autograd.Function):
    """To the other device, and its gradient back again."""

    @staticmethod
    def forward(context, x):
        context.from_gpu = isinstance(x, OnGPU)
        return x.clone().held if context.from_gpu else OnGPU(x.clone())

    @staticmethod
    def backward(context, gradient):
        return gradient if isinstance(gradient, OnGPU) == context.from_gpu else Move.apply(gradient)


class Placing(TorchFunctionMode):
    """Runs each call that names a device on the CPU, and then moves its result."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        device = keywords.get("device")
        if function is Tensor.cpu:
            device = CPU
        elif function is Tensor.new_tensor:
            device = device or arguments[0].device
        elif function is Tensor.to and arguments[1:] and isinstance(arguments[1], str | torch.device):
            device, arguments = arguments[1], (arguments[0], CPU, *arguments[2:])
        if device is None or function is torch.device:
            return function(*arguments, **keywords)
        if "device" in keywords:
            keywords["device"] = CPU
        result = function(*arguments, **keywords)
        wanted_on_gpu = torch.device(device).type == OnGPU.kind
        return result if isinstance(result, OnGPU) == wanted_on_gpu else Move.apply(result)


@contextmanager
def pretend_gpu(kind, count=1, broken=None):
    """A machine with this kind of GPU and no other. Only this thread can put tensors on it."""
    gpus = count if kind == "cuda" else 0
    with ExitStack() as stack:
        for owner, name, value in [
            (OnGPU, "kind", kind),
            (OnGPU, "broken", broken),
            (devices, "automatic_device", cache(devices.automatic_device.__wrapped__)),
            (torch.backends.mps, "is_available", cache(lambda: kind == "mps")),
            (torch.cuda, "device_count", lambda: gpus),
            (torch.cuda, "get_device_name", lambda device: "Pretend"),
            (torch.cuda, "synchronize", lambda device: None),
        ]:
            stack.enter_context(patch.object(owner, name, value))
        with Placing():
            yield torch.device(kind)
