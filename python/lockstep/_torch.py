"""Top-k as a PyTorch operator, for compiling, tracing, gradients and torch.func."""

from typing import Any

import torch

from lockstep._selection import topk_of_last_axis


def _fake(data: Any, k: int, largest: bool, is_sorted: bool, out_int32: bool, algorithm: str) -> tuple[Any, Any]:
    shape = (*data.shape[:-1], k)
    return data.new_empty(shape), data.new_empty(shape, dtype=torch.int32 if out_int32 else torch.int64)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, Any]) -> None:
    ctx.shape = inputs[0].shape
    ctx.save_for_backward(output[1])


def _backward(ctx: Any, gradient: Any, _of_indices: Any) -> tuple[Any, ...]:
    (indices,) = ctx.saved_tensors
    return gradient.new_zeros(ctx.shape).scatter(-1, indices.long(), gradient), None, None, None, None, None


def _batched(_info: Any, axes: tuple[Any, ...], data: Any, *options: Any) -> tuple[Any, tuple[int, int]]:
    return _operator(data.movedim(axes[0], 0), *options), (0, 0)


_operator: Any = torch.library.custom_op(
    "lockstep::topk",
    topk_of_last_axis,
    mutates_args=(),
    schema="(Tensor data, SymInt k, bool largest, bool is_sorted, bool out_int32, str algorithm) -> (Tensor, Tensor)",
)
_operator.register_fake(_fake)
_operator.register_autograd(_backward, setup_context=_remember)
_operator.register_vmap(_batched)


def topk(data: Any, k: int, largest: bool, is_sorted: bool, out_int32: bool, algorithm: str) -> tuple[Any, Any]:
    is_transformed = torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()
    if is_transformed and data.is_floating_point():
        # An operator of our own can only have a backward pass, but `gather` has every derivative.
        _, indices = torch.ops.lockstep.topk(data.detach(), k, largest, is_sorted, out_int32, algorithm)
        return data.gather(-1, indices.long()), indices
    values, indices = torch.ops.lockstep.topk(data, k, largest, is_sorted, out_int32, algorithm)
    return values, indices
