"""The operations of _operations.py for PyTorch, on the operators of _torch_kernels.py.

PyTorch's C interface gives an operator no derivatives, and those written in Python cost tens of microseconds. So where
one may be wanted, the kernels find where each slice comes from, and PyTorch's indexing moves it.
"""

import functools
import importlib
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch

from lockstep import _direct
from lockstep._arrays import Torch, library_named
from lockstep._call import all_coordinates, operand, rows_named_by, warn_if_large
from lockstep._outputs import index_code
from lockstep._torch_kernels import (
    LIBRARY,
    PLAIN,
    are_what_they_hold,
    is_unwatched,
    launch,
    one_by_one,
    run,
    teach_vmap,
)

_OPS: Any = torch.ops.lockstep
_ARRAYS = cast(Torch, library_named("torch"))
_REQUIRES_GRAD = operator.attrgetter("requires_grad")
Function = Callable[..., Any]


def _is_traced(like: Any) -> bool:
    """Whether the call is recorded, or made on a tensor such as a fake one, so that no value can be read."""
    if torch.compiler.is_compiling() or torch._C._is_tracing():
        return True
    if type(like) not in PLAIN and _ARRAYS.is_wrapper(like):
        return True
    has_mode = torch._C._len_torch_dispatch_stack() or torch._C._is_torch_function_mode_enabled()
    # That module takes half a second to import.
    return bool(has_mode and importlib.import_module("torch.fx.experimental.proxy_tensor").get_proxy_mode())


def _is_opaque(like: Any) -> bool:
    return _is_traced(like) or torch._C._are_functorch_transforms_active()


def _differentiates(tensors: Sequence[Any]) -> bool:
    if torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        return any(each.is_floating_point() or each.is_complex() for each in tensors)
    return bool(torch.is_grad_enabled() and any(map(_REQUIRES_GRAD, tensors)))


def _constant(tensor: Any) -> Any:
    return tensor.detach() if tensor.requires_grad else tensor


def _operator(schema: str) -> Callable[[Function], Function]:
    """Makes a function of other operators `torch.ops.lockstep.NAME`. The result calls that in a trace only."""

    def define(function: Function) -> Function:
        name = function.__name__.removeprefix("_")
        LIBRARY.define(name + schema, tags=torch.Tag.pt2_compliant_tag)
        for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
            LIBRARY.impl(name, function, key)
        recorded = getattr(_OPS, name).default

        def either(first: Any, *rest: Any) -> Any:
            return (recorded if _is_traced(first[0] if isinstance(first, list) else first) else function)(first, *rest)

        return either

    return define


def _opaque_operator(name: str, function: Function, schema: str, fake: Function) -> Any:
    """For what a trace must not look into, since it reads values or depends on each rounding."""
    defined = torch.library.custom_op(f"lockstep::{name}", function, mutates_args=(), schema=schema)
    defined.register_fake(fake)
    teach_vmap(defined, functools.partial(one_by_one, defined))
    return defined


def _unknown_size() -> Any:
    return torch.library.get_ctx().new_dynamic_size()


def integers(like: Any, value: Any, what: str, dtype: str = "int64") -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if _is_traced(like):
        return torch.tensor(value, dtype=getattr(torch, dtype), device=like.device)
    return operand(_ARRAYS, like, value, what, dtype)


def _tensors(like: Any, values: Sequence[Any], what: str, dtype: str | None = None) -> list[Any]:
    if not torch.compiler.is_compiling() and PLAIN.issuperset(map(type, values)):
        return list(values)
    if dtype is not None:
        return [integers(like, each, what, dtype) for each in values]
    return [x if isinstance(x, torch.Tensor) else operand(_ARRAYS, like, x, what) for x in values]


def _slices(data: Any, ids: Any) -> Any:
    """With one leading axis for all those of `ids`."""
    if data.shape[: ids.ndim] != ids.shape:
        raise ValueError(f"data of shape {tuple(data.shape)} does not start with the shape {tuple(ids.shape)}")
    return data if ids.ndim == 1 else data.reshape(ids.numel(), *data.shape[ids.ndim :])


def _take(slices: Any, places: Any, may_lack: bool) -> Any:
    """With `may_lack`, the place -1 gives zeros. Places that bad input left unwritten stay within bounds."""
    if isinstance(slices.shape[0], int) and slices.shape[0] == 0:
        slices = torch.cat([slices, slices.new_zeros(1, *slices.shape[1:])])
    taken = slices.index_select(0, places.clamp(0, slices.shape[0] - 1))
    return taken.where((places >= 0).reshape(-1, *[1] * (slices.ndim - 1)), taken.new_zeros(())) if may_lack else taken


def _counting(ids: Any) -> Any:
    return torch.arange(ids.numel(), device=ids.device).reshape(ids.shape)


def _joined(parts: list[Any], dim: int) -> Any:
    if any(part.dtype != parts[0].dtype or part.ndim != parts[0].ndim for part in parts):
        raise ValueError("the tensors differ in dtype or in rank")
    return torch.cat(parts, dim).contiguous()


# topk and segmented_topk


def _as_int32(data: Any, limits: Any) -> Any:
    if limits is None:
        return data.new_empty(0, dtype=torch.int32)
    return limits if limits.dtype == torch.int32 else limits.clamp(0, 2**31 - 1).int()


@_operator(
    "(Tensor data, SymInt k, bool largest, bool is_sorted, bool out_int32, str algorithm, bool values=True,"
    " Tensor? lengths=None, Tensor? ks=None) -> (Tensor, Tensor)"
)
def _topk(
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
    inputs = [_constant(data)]
    if lengths is not None or ks is not None:
        inputs += [_as_int32(data, limits) for limits in ((lengths,) if ks is None else (lengths, ks))]
    gathers = values and _differentiates([data])
    attributes = k, largest, is_sorted, index_code(out_int32), values and not gathers
    winners, indices = run("topk", inputs, *attributes, False, algorithm)
    if not gathers:
        return winners, indices
    places = indices.long() if out_int32 else indices
    if len(inputs) == 1:
        return data.gather(-1, places), indices
    return data.gather(-1, places.clamp(min=0)).masked_fill(places < 0, 0), indices


def topk(data: Any, k: int, *options: Any) -> Any:
    if options[-1] is None and options[-2] is None:
        return _topk(data, k, *options)
    *others, lengths, ks = options
    return _topk(data, k, *others, *(x if x is None else integers(data, x, "a limit") for x in (lengths, ks)))


@_operator(
    "(Tensor data, Tensor offsets, SymInt k, bool largest, bool is_sorted, bool values, bool out_int32, bool validate,"
    " str algorithm) -> (Tensor, Tensor)"
)
def _segmented_topk(
    data: Any, offsets: Any, k: int, largest: bool, is_sorted: bool, values: bool, out_int32: bool, *options: Any
) -> tuple[Any, Any]:
    offsets = offsets.long() if offsets.dtype == torch.int32 else offsets
    gathers = values and _differentiates([data])
    attributes = k, largest, is_sorted, index_code(out_int32), values and not gathers
    winners, indices = run("segmented_topk", [_constant(data), offsets], *attributes, *options)
    if not gathers:
        return winners, indices
    begins = offsets[:-1, None] if offsets.ndim == 1 else offsets[:, :1]
    places = torch.where(indices < 0, -1, begins + indices)
    return _take(data.reshape(-1), places.flatten(), True).reshape(places.shape), indices


def segmented_topk(data: Any, offsets: Any, *options: Any) -> Any:
    return _segmented_topk(data, integers(data, offsets, "offsets"), *options)


# searchsorted and bucketize


def _numbers(like: Any, value: Any, floats: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    return torch.tensor(value, dtype=floats if torch.tensor(value).is_floating_point() else None, device=like.device)


_opaque_operator(
    "searchsorted_mixed",
    _direct.searchsorted,
    "(Tensor table, Tensor queries, bool right, bool out_int32, str algorithm) -> Tensor",
    lambda _table, x, _right, out_int32, _: x.new_empty(x.shape, dtype=torch.int32 if out_int32 else torch.int64),
)
_opaque_operator(
    "bucketize_mixed",
    _direct.bucketize,
    "(Tensor data, Tensor boundaries, bool validate, str algorithm) -> Tensor",
    lambda data, *_: data.new_empty(data.shape, dtype=torch.int32),
)


@_operator("(Tensor table, Tensor queries, bool right, bool out_int32, str algorithm) -> Tensor")
def _searchsorted(table: Any, queries: Any, right: bool, out_int32: bool, algorithm: str) -> Any:
    inputs = [_constant(table), _constant(queries)]
    if table.dtype != queries.dtype:
        return _OPS.searchsorted_mixed(*inputs, right, out_int32, algorithm)
    return run("searchsorted", inputs, right, index_code(out_int32), False, algorithm)[0]


@_operator("(Tensor data, Tensor boundaries, bool validate, str algorithm) -> Tensor")
def _bucketize(data: Any, boundaries: Any, *options: Any) -> Any:
    inputs = [_constant(data), _constant(boundaries)]
    if boundaries.dtype != torch.float32 or boundaries.ndim != 1:
        return _OPS.bucketize_mixed(*inputs, *options)
    return run("bucketize", inputs, *options)[0]


def searchsorted(table: Any, queries: Any, *options: Any) -> Any:
    if (isinstance(queries, torch.Tensor) and queries.dtype == table.dtype) or _is_opaque(table):
        return _searchsorted(table, _numbers(table, queries, torch.float64), *options)
    with torch.no_grad():
        return _direct.searchsorted(table, queries, *options)


def bucketize(data: Any, boundaries: Any, *options: Any) -> Any:
    if (isinstance(boundaries, torch.Tensor) and boundaries.dtype == torch.float32) or _is_opaque(data):
        floats = torch.float32 if data.dtype in (torch.float16, torch.bfloat16, torch.float32) else torch.float64
        return _bucketize(data, _numbers(data, boundaries, floats), *options)
    with torch.no_grad():
        return _direct.bucketize(data, boundaries, *options)


# concat and split_v


@_operator("(Tensor[] parts, int dim, str algorithm) -> Tensor")
def _concat(parts: list[Any], dim: int, algorithm: str) -> Any:
    return _joined(parts, dim) if _differentiates(parts) else run("concat", parts, dim, False, algorithm)[0]


@_operator("(Tensor whole, SymInt[] sizes, int dim, str algorithm) -> Tensor[]")
def _split_v(whole: Any, sizes: list[int], dim: int, algorithm: str) -> Any:
    if not _differentiates([whole]):
        return run("split_v", [whole], dim, sizes, False, algorithm)
    rest = whole.shape[dim] - sum(sizes) - 1
    parts = whole.split([rest if size == -1 else size for size in sizes], dim)
    return [part.clone(memory_format=torch.contiguous_format) for part in parts]


def concat(parts: Sequence[Any], dim: int, algorithm: str) -> Any:
    return _concat(_tensors(parts[0], parts, "a tensor"), dim, algorithm)


def split_v(whole: Any, sizes: Sequence[int], dim: int, algorithm: str) -> Any:
    return _split_v(whole, list(sizes), dim, algorithm)


# dynamic_stitch


def _stitch_to_the_last_row(
    indices: Sequence[Any], data: Sequence[Any], unique: bool, validate: bool, algorithm: str, start: Function = run
) -> Any:
    """Most often each row is named once. So that is tried first, and the one wait tells whether it was so."""
    inputs = [*indices, *data]
    output, found = start("dynamic_stitch", inputs, 0, unique, True, False, algorithm)
    if (count := output.shape[0]) == 0 or (highest := found.item()) == count - 1:
        return output
    del output
    rows = rows_named_by(torch, indices) if highest < 0 else highest + 1
    return start("dynamic_stitch", inputs, rows, unique, False, validate and highest < 0, algorithm)[0]


_opaque_operator(
    "stitch_to_the_last_row",
    _stitch_to_the_last_row,
    "(Tensor[] indices, Tensor[] data, bool unique, bool validate, str algorithm) -> Tensor",
    lambda indices, data, *_: data[0].new_empty((_unknown_size(), *data[0].shape[indices[0].ndim :])),
)


def _stitched(indices: list[Any], data: list[Any], rows: int | None, unique: bool, *options: Any) -> Any:
    if rows is not None:
        return run("dynamic_stitch", indices + data, rows, unique, False, *options)[0]
    to_the_last_row = _OPS.stitch_to_the_last_row if _is_opaque(data[0]) else _stitch_to_the_last_row
    return to_the_last_row(indices, data, unique, *options)


@_operator("(Tensor[] indices, Tensor[] data, SymInt? rows, bool unique, bool validate, str algorithm) -> Tensor")
def _dynamic_stitch(indices: list[Any], data: list[Any], rows: int | None, unique: bool, *options: Any) -> Any:
    if not _differentiates(data):
        return _stitched(indices, data, rows, unique, *options)
    slices = [_slices(part, each) for part, each in zip(data, indices, strict=True)]
    places = torch.cat([each.reshape(-1) for each in indices])
    sources = _stitched([places], [_counting(places) + 1], rows, unique, *options) - 1
    return _take(slices[0] if len(slices) == 1 else _joined(slices, 0), sources, not unique)


def dynamic_stitch(
    indices: Sequence[Any], data: Sequence[Any], rows: int | None, unique: bool, validate: bool, algorithm: str
) -> Any:
    like, options = data[0], (rows, unique, validate, algorithm)
    if is_unwatched() and are_what_they_hold([*indices, *data]) and not like.is_meta and not _differentiates(data):
        if not like.is_cuda:
            warn_if_large(data)
        if rows is None:
            return _stitch_to_the_last_row(indices, data, unique, validate, algorithm, launch)
        return launch("dynamic_stitch", [*indices, *data], rows, unique, False, validate, algorithm)[0]
    return _dynamic_stitch(
        _tensors(like, indices, "an index tensor", "int64"), _tensors(like, data, "a tensor"), *options
    )


# dynamic_partition


@_operator("(Tensor data, Tensor ids, SymInt count, bool validate, str algorithm) -> (Tensor, Tensor)")
def _partition_with_offsets(data: Any, ids: Any, *options: Any) -> tuple[Any, Any]:
    gathers = _differentiates([data])
    moved, offsets = run("dynamic_partition", [_counting(ids) if gathers else data, ids], *options)
    return _take(_slices(data, ids), moved, False) if gathers else moved, offsets


def partition_with_offsets(data: Any, partitions: Any, *options: Any) -> Any:
    return _partition_with_offsets(data, integers(data, partitions, "partitions"), *options)


def _sizes(offsets: Any) -> list[int]:
    return [end - begin for begin, end in itertools.pairwise(offsets.tolist())]


_opaque_operator(
    "cut",
    lambda stacked, offsets: run("split_v", [stacked], 0, _sizes(offsets), False, "auto"),
    "(Tensor stacked, Tensor offsets) -> Tensor[]",
    lambda x, offsets: [x.new_empty((_unknown_size(), *x.shape[1:])) for _ in range(offsets.shape[0] - 1)],
).register_autograd(lambda _ctx, gradients: (torch.cat(gradients), None))


def dynamic_partition(data: Any, partitions: Any, count: int, algorithm: str) -> Any:
    ids = integers(data, partitions, "partitions")
    if _is_traced(data):
        return _OPS.cut(*_partition_with_offsets(data, ids, count, True, algorithm))
    if _is_opaque(data):
        orders = _OPS.cut(*_partition_with_offsets(_counting(ids), ids, count, True, algorithm))
        return [_take(_slices(data, ids), order, False) for order in orders]
    stacked, offsets = _partition_with_offsets(data, ids, count, True, algorithm)
    return stacked.split(_sizes(offsets))


# where


def _where(mask: Any, algorithm: str) -> Any:
    dense = mask.contiguous()
    return all_coordinates(lambda most: run("where", [dense], most, False, False, algorithm), mask.numel(), torch.clone)


_opaque_operator(
    "where",
    _where,
    "(Tensor mask, str algorithm) -> Tensor",
    lambda mask, _: mask.new_empty((_unknown_size(), mask.ndim), dtype=torch.int64),
)


def where(mask: Any, algorithm: str) -> Any:
    return (_OPS.where if _is_opaque(mask) else _where)(_constant(mask), algorithm)


@_operator("(Tensor mask, SymInt capacity, str algorithm) -> (Tensor, Tensor)")
def where_with_count(mask: Any, capacity: int, algorithm: str) -> tuple[Any, Any]:
    coordinates, count = run("where", [_constant(mask)], capacity, True, False, algorithm)
    return coordinates, count
