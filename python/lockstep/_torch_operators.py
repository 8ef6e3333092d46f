"""The functions of _direct.py as PyTorch operators, for gradients, compiling, tracing and torch.func.

An operator of our own can only have a backward pass. For other derivatives, the kernels find where each slice comes
from, and PyTorch's indexing moves it.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map

from lockstep import _direct
from lockstep._arrays import library_named
from lockstep._call import axis_within, operand
from lockstep._torch import is_transformed

_OPS: Any = torch.ops.lockstep
Function = Callable[..., Any]


def _one_by_one(operator: Any, info: Any, axes: Any, *arguments: Any) -> tuple[Any, int]:
    def member(place: int, argument: Any, axis: int | None) -> Any:
        return argument if axis is None else argument.select(axis, place)

    results = [operator(*tree_map(functools.partial(member, i), arguments, axes)) for i in range(info.batch_size)]
    return tree_map(lambda *members: torch.stack(members), *results), 0


def _define(function: Function, schema: str, fake: Function) -> Any:
    operator = torch.library.custom_op(f"lockstep::{function.__name__}", function, mutates_args=(), schema=schema)
    operator.register_fake(fake)
    operator.register_vmap(functools.partial(_one_by_one, operator))
    return operator


def _unknown_size() -> Any:
    return torch.library.get_ctx().new_dynamic_size()


def _index_dtype(out_int32: bool) -> Any:
    return torch.int32 if out_int32 else torch.int64


def _is_traced() -> bool:
    return bool(torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack())


def _integers(like: Any, value: Any, what: str) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if _is_traced():
        return torch.tensor(value, dtype=torch.int64, device=like.device)
    return operand(library_named("torch"), like, value, what, torch.int64)


def _numbers(like: Any, value: Any, floats: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach()
    return torch.tensor(value, dtype=floats if torch.tensor(value).is_floating_point() else None, device=like.device)


def _slices(data: Any, ids: Any) -> Any:
    """With one leading axis for all those of `ids`."""
    return data.reshape(ids.numel(), *data.shape[ids.ndim :])


def _take(slices: Any, places: Any) -> Any:
    """The place -1 gives zeros."""
    return torch.cat([slices, slices.new_zeros(1, *slices.shape[1:])])[places]


def _counting(ids: Any) -> Any:
    return torch.arange(ids.numel(), device=ids.device).reshape(ids.shape)


# segmented_topk


def _fake_segmented_topk(data: Any, offsets: Any, k: int, *options: Any) -> tuple[Any, Any]:
    _largest, _is_sorted, values, out_int32, *_ = options
    segments = torch.sym_max(offsets.shape[0] - int(offsets.ndim == 1), 0)
    return data.new_empty(segments, k if values else 0), data.new_empty(segments, k, dtype=_index_dtype(out_int32))


def _places_of_winners(offsets: Any, indices: Any) -> Any:
    begins = offsets[:-1, None] if offsets.ndim == 1 else offsets[:, :1]
    return torch.where(indices < 0, -1, begins.long() + indices)


def _remember_winners(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, Any]) -> None:
    ctx.shape = inputs[0].shape
    ctx.save_for_backward(inputs[1], output[1])


def _segmented_topk_backward(ctx: Any, gradient: Any, _of_indices: Any) -> tuple[Any, ...]:
    places = _places_of_winners(*ctx.saved_tensors)[:, : gradient.shape[1]]
    sums = gradient.new_zeros(ctx.shape.numel() + 1).index_put((places,), gradient, accumulate=True)
    return sums[:-1].reshape(ctx.shape), *[None] * 8


_define(
    _direct.segmented_topk,
    "(Tensor data, Tensor offsets, SymInt k, bool largest, bool is_sorted, bool values, bool out_int32, bool validate,"
    " str algorithm) -> (Tensor, Tensor)",
    _fake_segmented_topk,
).register_autograd(_segmented_topk_backward, setup_context=_remember_winners)


def segmented_topk(data: Any, offsets: Any, k: int, largest: bool, is_sorted: bool, values: bool, *options: Any) -> Any:
    offsets = _integers(data, offsets, "offsets")
    if not (values and is_transformed()):
        return _OPS.segmented_topk(data if values else data.detach(), offsets, k, largest, is_sorted, values, *options)
    _, indices = _OPS.segmented_topk(data.detach(), offsets, k, largest, is_sorted, False, *options)
    return _take(data.reshape(-1), _places_of_winners(offsets, indices)), indices


# searchsorted and bucketize


def _batched_search(operator: Any, table: int, info: Any, axes: Any, *arguments: Any) -> tuple[Any, int]:
    """`table` is its place among the two tensors."""
    if axes[table] is None and arguments[table].ndim == 1:
        return operator(*arguments), axes[1 - table]
    return _one_by_one(operator, info, axes, *arguments)


_searchsorted = _define(
    _direct.searchsorted,
    "(Tensor table, Tensor queries, bool right, bool out_int32, str algorithm) -> Tensor",
    lambda _table, queries, _right, out_int32, _: queries.new_empty(queries.shape, dtype=_index_dtype(out_int32)),
)
_searchsorted.register_vmap(functools.partial(_batched_search, _searchsorted, 0))
_bucketize = _define(
    _direct.bucketize,
    "(Tensor data, Tensor boundaries, bool validate, str algorithm) -> Tensor",
    lambda data, *_: data.new_empty(data.shape, dtype=torch.int32),
)
_bucketize.register_vmap(functools.partial(_batched_search, _bucketize, 1))


def searchsorted(table: Any, queries: Any, *options: Any) -> Any:
    return _OPS.searchsorted(table.detach(), _numbers(table, queries, torch.float64), *options)


def bucketize(data: Any, boundaries: Any, *options: Any) -> Any:
    floats = torch.float32 if data.dtype in (torch.float16, torch.bfloat16, torch.float32) else torch.float64
    return _OPS.bucketize(data.detach(), _numbers(data, boundaries, floats), *options)


# concat and split_v


def _remember_sizes(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    parts, ctx.dim, _ = inputs
    ctx.sizes = [part.shape[ctx.dim] for part in parts]


_define(
    _direct.concat,
    "(Tensor[] parts, int dim, str algorithm) -> Tensor",
    lambda parts, dim, _: parts[0].new_empty(_direct.joined_shape(parts, dim)),
).register_autograd(
    lambda ctx, gradient: (list(gradient.split(ctx.sizes, ctx.dim)), None, None), setup_context=_remember_sizes
)
_define(
    _direct.split_v,
    "(Tensor whole, SymInt[] sizes, int dim, str algorithm) -> Tensor[]",
    lambda whole, sizes, dim, _: [whole.new_empty(shape) for shape in _direct.split_shapes(whole.shape, sizes, dim)],
).register_autograd(
    lambda ctx, gradients: (concat(gradients, ctx.dim, "auto"), None, None, None),
    setup_context=lambda ctx, inputs, output: setattr(ctx, "dim", inputs[2]),
)


def concat(parts: Sequence[Any], dim: int, algorithm: str) -> Any:
    dim = axis_within("concat", dim, parts[0].ndim)
    return torch.cat(list(parts), dim) if is_transformed() else _OPS.concat(list(parts), dim, algorithm)


def split_v(whole: Any, sizes: Sequence[int], dim: int, algorithm: str) -> Any:
    dim = axis_within("split_v", dim, whole.ndim)
    if not is_transformed():
        return _OPS.split_v(whole, list(sizes), dim, algorithm)
    rest = whole.shape[dim] - sum(sizes) - 1
    return [part.clone() for part in whole.split([rest if size == -1 else size for size in sizes], dim)]


# dynamic_stitch


def _fake_stitch(indices: list[Any], data: list[Any], rows: int | None, *_: Any) -> Any:
    return data[0].new_empty((_unknown_size() if rows is None else rows, *data[0].shape[indices[0].ndim :]))


def _sources(places: Any, rows: int | None, *options: Any) -> Any:
    """For each row, which of `places` writes it last, or -1."""
    return _OPS.dynamic_stitch([places], [_counting(places) + 1], rows, *options) - 1


def _remember_places(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    indices, _data, _rows, ctx.unique, *_ = inputs
    ctx.save_for_backward(*indices)


def _stitch_backward(ctx: Any, gradient: Any) -> tuple[Any, ...]:
    indices = ctx.saved_tensors
    places = torch.cat([each.reshape(-1) for each in indices])
    slices = gradient.index_select(0, places)
    if not ctx.unique:
        is_overwritten = _sources(places, gradient.shape[0], False, False, "auto")[places] != _counting(places)
        slices = slices.masked_fill(is_overwritten.reshape(-1, *[1] * (gradient.ndim - 1)), 0)
    parts = slices.split([each.numel() for each in indices])
    shaped = [part.reshape((*each.shape, *gradient.shape[1:])) for part, each in zip(parts, indices, strict=True)]
    return [None] * len(indices), shaped, *[None] * 4


_define(
    _direct.dynamic_stitch,
    "(Tensor[] indices, Tensor[] data, SymInt? rows, bool unique, bool validate, str algorithm) -> Tensor",
    _fake_stitch,
).register_autograd(_stitch_backward, setup_context=_remember_places)


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], *options: Any) -> Any:
    places = [_integers(data[0], each, "an index tensor") for each in indices]
    if not is_transformed():
        return _OPS.dynamic_stitch(places, list(data), *options)
    slices = torch.cat([_slices(part, each) for part, each in zip(data, places, strict=True)])
    return _take(slices, _sources(torch.cat([each.reshape(-1) for each in places]), *options))


# dynamic_partition


def _remember_ids(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    data, ids, ctx.count, *_ = inputs
    ctx.shape = data.shape
    ctx.save_for_backward(ids)


def _partition_backward(ctx: Any, gradient: Any, _of_offsets: Any) -> tuple[Any, ...]:
    (ids,) = ctx.saved_tensors
    order, _ = _OPS.partition_with_offsets(_counting(ids), ids, ctx.count, False, "auto")
    return dynamic_stitch([order], [gradient], ids.numel(), True, False, "auto").reshape(ctx.shape), *[None] * 4


def cut(stacked: Any, offsets: Any) -> list[Any]:
    """A trace would keep the sizes that it saw, were they read outside an operator."""
    return _direct.split_v(stacked, offsets.diff().tolist(), 0, "auto")


_define(
    _direct.partition_with_offsets,
    "(Tensor data, Tensor ids, int count, bool validate, str algorithm) -> (Tensor, Tensor)",
    lambda data, ids, count, *_: (
        data.new_empty((ids.numel(), *data.shape[ids.ndim :])),
        data.new_empty(count + 1, dtype=torch.int64),
    ),
).register_autograd(_partition_backward, setup_context=_remember_ids)
_define(
    cut,
    "(Tensor stacked, Tensor offsets) -> Tensor[]",
    lambda stacked, offsets: [
        stacked.new_empty((_unknown_size(), *stacked.shape[1:])) for _ in range(offsets.shape[0] - 1)
    ],
).register_autograd(lambda _ctx, gradients: (concat(gradients, 0, "auto"), None))


def partition_with_offsets(data: Any, partitions: Any, *options: Any) -> Any:
    ids = _integers(data, partitions, "partitions")
    if not is_transformed():
        return _OPS.partition_with_offsets(data, ids, *options)
    order, offsets = _OPS.partition_with_offsets(_counting(ids), ids, *options)
    return _slices(data, ids)[order], offsets


def dynamic_partition(data: Any, partitions: Any, count: int, algorithm: str) -> Any:
    ids = _integers(data, partitions, "partitions")
    if not is_transformed():
        return _OPS.cut(*_OPS.partition_with_offsets(data, ids, count, True, algorithm))
    orders = _OPS.cut(*_OPS.partition_with_offsets(_counting(ids), ids, count, True, algorithm))
    return [_slices(data, ids)[order] for order in orders]


# where

_define(
    _direct.where,
    "(Tensor mask, str algorithm) -> Tensor",
    lambda mask, _: mask.new_empty((_unknown_size(), mask.ndim), dtype=torch.int64),
)
_define(
    _direct.where_with_count,
    "(Tensor mask, SymInt capacity, str algorithm) -> (Tensor, Tensor)",
    lambda mask, capacity, _: (
        mask.new_empty((capacity, mask.ndim), dtype=torch.int64),
        mask.new_empty((), dtype=torch.int64),
    ),
)


def where(mask: Any, algorithm: str) -> Any:
    return _OPS.where(mask.detach(), algorithm)


def where_with_count(mask: Any, capacity: int, algorithm: str) -> Any:
    return _OPS.where_with_count(mask.detach(), capacity, algorithm)
