"""A linear layer's product at a chosen precision. Inputs, biases and results are always float32."""

import ctypes
import mmap
import sys
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

Product = Callable[[Tensor], Tensor]
BLOCK = 128  # features that are rotated together
ROWS = 256  # of a weight, converted at a time: few enough to stay in the cache


def has_int8() -> bool:
    x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and (_only_avx2() or _runs(_by_onednn))


def product(precision: str, *layers: torch.nn.Linear) -> Product:
    """Several linear layers on one input as one product, with weights laid out for it in advance."""
    weights = [layer.weight.data for layer in layers]
    bias = None if layers[0].bias is None else torch.cat([layer.bias.data for layer in layers]).float()
    plain = _int8(weights) if precision == "int8" else _floating(weights, getattr(torch, precision))
    return plain if bias is None else lambda x: plain(x).add_(bias)


def give_up(weight: Tensor) -> None:
    """Hand back the memory of a weight that is never read again.

    On Linux, `transformers` maps the whole file, so deleting one tensor frees nothing while another is alive.
    """
    start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    size = (weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and size > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


def _floating(weights: list[Tensor], dtype: torch.dtype) -> Product:
    weight = (torch.cat(weights) if len(weights) > 1 else weights[0]).to(dtype)
    if weight.is_cpu and dtype == torch.float32 and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")
    return lambda x: F.linear(x.to(dtype), weight).float()


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(size // 2)) / 2**0.5


def _rotate(x: Tensor) -> Tensor:
    """Spread each feature over its block. Dot products stay the same, and no outlier sets a row's scale alone."""
    size = min(BLOCK, x.shape[1] & -x.shape[1])
    return (x.reshape(-1, size) @ _hadamard(size)).view(x.shape)


def _reach(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_min_(1e-12)


def _int8(weights: list[Tensor]) -> Product:
    """Rotated weights and inputs in 8 bits, with a scale for each row of either.

    A CPU without VNNI adds the products of two neighbouring weights in 16 bits, and clips the sum.
    Inputs reach 255, so each pair of weights is scaled to add up to 128 at most. Every CPU then gets the exact sum.
    """
    rounded, scales = [], []
    for rows in (rows for weight in weights for rows in weight.split(ROWS)):
        rows = _rotate(rows.float())
        scale = torch.maximum(_reach(rows), _reach(rows[:, :-1:2] + rows[:, 1::2])) / 127
        rounded.append(rows.div_(scale).round_().to(torch.int8))
        scales.append(scale[:, 0])
    whole = (_by_fbgemm if _only_avx2() else _by_onednn)(torch.cat(rounded), torch.cat(scales))

    def multiply(x: Tensor) -> Tensor:
        x = _rotate(x)
        step = _reach(x) / 127
        return whole(x.div_(step)).mul_(step)

    return multiply


def _only_avx2() -> bool:
    """There oneDNN lays the weights out again in every product, which costs as much as multiplying several rows."""
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX2"
        and not torch.cpu.get_capabilities().get("avx_vnni")
        and _runs(_by_fbgemm)
    )


def _runs(multiplier: Callable[[Tensor, Tensor], Product]) -> bool:
    """Both ways to multiply use operators that a build of torch may lack."""
    try:
        multiplier(torch.ones(16, 16, dtype=torch.int8), torch.ones(16))(torch.ones(1, 16))
    except (AttributeError, RuntimeError):
        return False
    return True


def _by_onednn(weight: Tensor, steps: Tensor) -> Product:
    """The product with an input between -127 and 127, which it rounds and may overwrite."""
    packed = torch.ops.onednn.qlinear_prepack(weight, [64, weight.shape[1]])
    zeros = torch.zeros(len(steps), dtype=torch.long)
    plain: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")  # no bias, rounding or activation
    multiply = torch.ops.onednn.qlinear_pointwise
    return lambda x: multiply(x.add_(128.5).to(torch.uint8), 1.0, 128, packed, steps, zeros, *plain)


def _by_fbgemm(weight: Tensor, steps: Tensor) -> Product:
    """As `_by_onednn`."""
    with warnings.catch_warnings(action="ignore"):  # torch means to drop these tensors, and has no other way to FBGEMM
        scaled = torch._make_per_channel_quantized_tensor(weight, steps.double(), torch.zeros(len(steps)).long(), 0)
    packed = torch.ops.quantized.linear_prepack(scaled, None)
    return lambda x: torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(x, 1.0, 128, packed)
