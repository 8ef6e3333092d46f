"""Top-k as a PyTorch operator, for compiling, tracing, gradients and torch.func."""

from typing import Any

import torch

from lockstep._selection import topk_of_last_axis


def _fake(
    data: Any, k: int, largest: bool, is_sorted: bool, out_int32: bool, algorithm: str, values: bool = True, *_: Any
) -> tuple[Any, Any]:
    rows = data.shape[:-1]
    indices = data.new_empty((*rows, k), dtype=torch.int32 if out_int32 else torch.int64)
    return data.new_empty((*rows, k if values else 0)), indices


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, Any]) -> None:
    ctx.shape = inputs[0].shape
    ctx.save_for_backward(output[1])


def _backward(ctx: Any, gradient: Any, _of_indices: Any) -> tuple[Any, ...]:
    (indices,) = ctx.saved_tensors
    # A spare slot's gradient is 0, which may be added anywhere.
    won = gradient.masked_fill(indices < 0, 0)
    return gradient.new_zeros(ctx.shape).scatter_add(-1, indices.clamp(min=0).long(), won), *[None] * 8


def _batched(info: Any, axes: tuple[Any, ...], *arguments: Any) -> tuple[Any, tuple[int, int]]:
    def batch_first(argument: Any, axis: int | None) -> Any:
        if not isinstance(argument, torch.Tensor):
            return argument
        return argument.expand(info.batch_size, *argument.shape) if axis is None else argument.movedim(axis, 0)

    return _operator(*map(batch_first, arguments, axes)), (0, 0)


_operator: Any = torch.library.custom_op(
    "lockstep::topk",
    topk_of_last_axis,
    mutates_args=(),
    schema="(Tensor data, SymInt k, bool largest, bool is_sorted, bool out_int32, str algorithm, bool values=True,"
    " Tensor? lengths=None, Tensor? ks=None) -> (Tensor, Tensor)",
)
_operator.register_fake(_fake)
_operator.register_autograd(_backward, setup_context=_remember)
_operator.register_vmap(_batched)


def is_transformed() -> bool:
    """Whether derivatives other than a plain backward pass may be wanted."""
    return bool(torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active())


def topk(
    data: Any,
    k: int,
    largest: bool,
    is_sorted: bool,
    out_int32: bool,
    algorithm: str,
    values: bool = True,
    lengths: Any = None,
    ks: Any = None,
) -> tuple[Any, Any]:
    options = k, largest, is_sorted, out_int32, algorithm
    if values and is_transformed() and data.is_floating_point():
        # An operator of our own can only have a backward pass, but `gather` has every derivative.
        _, indices = torch.ops.lockstep.topk(data.detach(), *options, False, lengths, ks)
        return data.gather(-1, indices.clamp(min=0).long()).masked_fill(indices < 0, 0), indices
    winners, indices = torch.ops.lockstep.topk(data if values else data.detach(), *options, values, lengths, ks)
    return winners, indices
