"""The nine operations. docs/operations.md defines their results.

GPU arrays are used in place, on the current stream, with workspace from their library's allocator. Arrays in host
memory run on the emulator. `algorithm` forces one by name, and raises `Unsupported` past its limits.
"""

import itertools
import operator
import sys
from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from lockstep._arrays import dtype_name, library_of
from lockstep._call import (
    INDEX_CODES,
    axis_within,
    call,
    host_numbers,
    moved_data,
    operand,
    uncompiled,
    untraced_library,
)
from lockstep._rounding import ORDERED, round_array, round_numbers
from lockstep._selection import empty_winners, limits_by_row, selection_attributes, topk_of_last_axis

Array = TypeVar("Array")


class TopK(NamedTuple, Generic[Array]):
    values: Array
    indices: Array


def topk(
    input: Array,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    lengths: Array | Sequence[int] | None = None,
    ks: Array | Sequence[int] | None = None,
    values: bool = True,
    out_int32: bool = False,
    algorithm: str = "auto",
) -> TopK[Array]:
    """The `k` largest or smallest elements along `dim`. Among equals the lower index wins, and NaN is above +inf.

    `lengths` says how much of each row counts, and `ks` gives each its own k. They have the input's shape without
    `dim`, and are clamped to the row's length and to `k`. Spare slots come last, and hold index -1 and value 0.
    With `values=False` only the indices are written, and the values are empty.
    """
    data: Any = input
    torch = sys.modules.get("torch")
    is_compiling = torch is not None and isinstance(data, torch.Tensor) and torch.compiler.is_compiling()
    if is_compiling or library_of(data).needs_operator(data):
        from lockstep._torch import topk as kernel
    else:
        kernel, k = topk_of_last_axis, operator.index(k)
    options = k, largest, sorted, out_int32, algorithm, values
    if dim == -1 and data.ndim > 0 and lengths is None and ks is None:
        return TopK(*kernel(data, *options, None, None))
    dim = axis_within("topk", dim, data.ndim)
    limits = limits_by_row(data, dim, lengths, "lengths"), limits_by_row(data, dim, ks, "ks")
    if dim == data.ndim - 1:
        return TopK(*kernel(data, *options, *limits))
    winners, indices = kernel(data.swapaxes(dim, -1), *options, *limits)
    return TopK(winners.swapaxes(dim, -1), indices.swapaxes(dim, -1))


@uncompiled
def segmented_topk(
    input: Array,
    offsets: Array | Sequence[int] | Sequence[Sequence[int]],
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: bool = True,
    out_int32: bool = False,
    validate: bool = True,
    algorithm: str = "auto",
) -> TopK[Array]:
    """Top-k within each segment of the flattened input.

    `offsets` has one entry more than there are segments, or is [segments, 2] of begin and end. Indices count from
    the segment's start. Spare slots hold index -1 and value 0. `validate` waits for the GPU, to raise for bad offsets.
    With `values=False` only the indices are written, and the values are empty.
    """
    library = untraced_library("segmented_topk", input)
    data = moved_data("segmented_topk", library, input, input)
    bounds = operand(library, data, offsets, "offsets", library.dtype("int64"))
    if dtype_name(bounds.dtype) == "int32":
        bounds = library.cast(bounds, library.dtype("int64"))
    segments = max(bounds.shape[0] - (bounds.ndim == 1), 0) if bounds.ndim > 0 else 0
    k = operator.index(k)
    index_dtype = "int32" if out_int32 else "int64"
    outputs = empty_winners(library, data, [segments, max(k, 0)], index_dtype, values)
    attributes = selection_attributes(k, largest, sorted, index_dtype, values)
    call("segmented_topk", algorithm, library, [data, bounds], outputs, attributes, validate)
    return TopK(*outputs)


def _ordered_dtype(op: str, array: Any) -> str:
    name = dtype_name(array.dtype)
    if name not in ORDERED:
        raise ValueError(f"{op}: the dtype {name} has no order")
    return name


@uncompiled
def searchsorted(
    sorted_sequence: Array,
    input: Array | float | Sequence[float],
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Literal["left", "right"] | None = None,
    algorithm: str = "auto",
) -> Array:
    """Where each query would go in a table of rank 1, or in its own row of tables with the queries' leading shape.

    Queries of another dtype than the table's, and Python's numbers, compare exactly.
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise ValueError(f'searchsorted: side must be "left" or "right", and agree with right; it is {side!r}')
    library = untraced_library("searchsorted", sorted_sequence)
    table = library.dense(sorted_sequence)
    right = right or side == "right"
    below = above = None
    if not isinstance(input, library.array_type):
        _ordered_dtype("searchsorted", table)
        queries, below, above = round_numbers(library, table, host_numbers(library, input, "input"), up=not right)
    elif (queries := library.dense(input)).dtype != table.dtype and dtype_name(queries.dtype) in ORDERED:
        queries, below, above = round_array(library, queries, _ordered_dtype("searchsorted", table), up=not right)
    index_dtype = "int32" if out_int32 else "int64"
    positions: Array = library.empty(table, queries.shape, library.dtype(index_dtype))
    attributes = {"side": int(right), "index_dtype": INDEX_CODES[index_dtype]}
    call("searchsorted", algorithm, library, [table, queries], [positions], attributes)
    for outside, position in ((below, 0), (above, table.shape[-1])):
        if outside is not None:
            with library.on_device(table):
                positions = library.module.where(outside, library.module.full_like(positions, position), positions)
    return positions


@uncompiled
def bucketize(
    input: Array, boundaries: Array | Sequence[float], *, validate: bool = True, algorithm: str = "auto"
) -> Array:
    """For each value, the int32 count of boundaries that are not above it, as `torch.bucketize(right=True)` counts.

    Any two dtypes compare exactly. Only Python floats beside float data of up to 32 bits are first rounded to
    float32, so that 0.7 in the list equals 0.7 in the data. `validate` waits for the GPU, to raise for boundaries that
    descend or hold NaN.
    """
    library = untraced_library("bucketize", input)
    data = library.dense(input)
    name = _ordered_dtype("bucketize", data)
    given: Any = boundaries
    is_array = isinstance(given, library.array_type)
    if is_array:
        given = library.dense(given)
        if dtype_name(given.dtype) != "bool":
            _ordered_dtype("bucketize", given)
    else:
        if name in ("float16", "bfloat16", "float32") and isinstance(given, Sequence):
            with np.errstate(over="ignore"):
                given = [np.float32(edge) if type(edge) is float else edge for edge in given]
        given = host_numbers(library, given, "boundaries")
    if given.ndim != 1:
        raise ValueError("bucketize: the boundaries must be of rank 1")

    buckets: Array = library.empty(data, data.shape, library.dtype("int32"))
    if dtype_name(given.dtype) == "float32":
        edges = given if is_array else library.from_host(data, given)
        call("bucketize", algorithm, library, [data, edges], [buckets], {}, validate)
        return buckets

    # That kernel takes float32 boundaries only. Others are rounded to the data's dtype here, and searched.
    if validate:
        values = [edge.item() if isinstance(edge, np.generic) else edge for edge in given.tolist()]
        if not all(low <= high for low, high in itertools.pairwise(values[:1] + values)):
            raise ValueError("bucketize: the boundaries descend or hold NaN")
    table = round_array(library, given, name, up=True) if is_array else round_numbers(library, data, given, up=True)
    attributes = {"side": 1, "index_dtype": INDEX_CODES["int32"]}
    call("searchsorted", algorithm, library, [table.values, data], [buckets], attributes)
    if table.above is not None:
        with library.on_device(data):
            reachable = library.cast((~table.above).sum(), library.dtype("int32"))
            library.module.minimum(buckets, reachable, out=buckets)
    return buckets


@uncompiled
def concat(tensors: Sequence[Array], dim: int = 0, *, algorithm: str = "auto") -> Array:
    """Joins any number of tensors along `dim`."""
    if len(tensors) == 0:
        raise ValueError("concat: there are no tensors")
    library = untraced_library("concat", tensors[0])
    parts = [moved_data("concat", library, tensors[0], tensor) for tensor in tensors]
    shape = list(parts[0].shape)
    dim = axis_within("concat", dim, len(shape))
    shape[dim] = sum(part.shape[dim] for part in parts if part.ndim > dim)
    whole: Array = library.empty(parts[0], shape, parts[0].dtype)
    call("concat", algorithm, library, parts, [whole], {"axis": dim})
    return whole


@uncompiled
def split_v(input: Array, size_splits: Sequence[int], dim: int = 0, *, algorithm: str = "auto") -> list[Array]:
    """Cuts a tensor along `dim` into dense parts of their own. One size may be -1, for the rest."""
    library = untraced_library("split_v", input)
    whole = moved_data("split_v", library, input, input)
    dim = axis_within("split_v", dim, whole.ndim)
    sizes = [operator.index(size) for size in size_splits]
    before, extent, after = whole.shape[:dim], whole.shape[dim], whole.shape[dim + 1 :]
    rest = extent - sum(size for size in sizes if size > 0)
    # Sizes that the kernel will refuse need no memory.
    extents = [0 if rest < 0 else max(size, 0) if size != -1 else rest for size in sizes]
    parts = [library.empty(whole, (*before, size, *after), whole.dtype) for size in extents]
    call("split_v", algorithm, library, [whole], parts, {"axis": dim, "size_splits": sizes})
    return parts


@uncompiled
def dynamic_stitch(
    indices: Sequence[Any],
    data: Sequence[Array],
    *,
    rows: int | None = None,
    unique: bool = False,
    validate: bool = True,
    algorithm: str = "auto",
) -> Array:
    """`output[indices[i]] = data[i]`. The last writer wins, and rows that no index names are zero.

    Without `rows`, it waits for the GPU to find the highest index. `unique` promises that every row is named exactly
    once. `validate` waits for the GPU, to raise for an index out of range.
    """
    if len(data) == 0 or len(indices) != len(data):
        raise ValueError(f"dynamic_stitch: there are {len(indices)} index tensors and {len(data)} data tensors")
    library = untraced_library("dynamic_stitch", data[0])
    slices = [moved_data("dynamic_stitch", library, data[0], tensor) for tensor in data]
    places = [operand(library, data[0], tensor, "an index tensor", library.dtype("int64")) for tensor in indices]
    if rows is None:
        with library.on_device(data[0]):
            rows = max([-1, *(int(tensor.max()) for tensor in places if 0 not in tensor.shape)]) + 1
    shape = (max(operator.index(rows), 0), *slices[0].shape[places[0].ndim :])
    output: Array = library.empty(slices[0], shape, slices[0].dtype)
    call(
        "dynamic_stitch", algorithm, library, places + slices, [output], {"rows": rows, "unique": int(unique)}, validate
    )
    return output


@uncompiled
def dynamic_partition(
    input: Array, partitions: Array | Sequence[int], num_partitions: int, *, algorithm: str = "auto"
) -> list[Array]:
    """The slices of each partition, in input order, as views of one buffer. It waits for the GPU to size them."""
    library = untraced_library("dynamic_partition", input)
    data = moved_data("dynamic_partition", library, input, input)
    ids = operand(library, data, partitions, "partitions", library.dtype("int64"))
    count = operator.index(num_partitions)
    stacked = library.empty(data, (ids.reshape(-1).shape[0], *data.shape[ids.ndim :]), data.dtype)
    offsets = library.empty(data, (count + 1 if 0 < count < 2**31 else 1,), library.dtype("int64"))
    call("dynamic_partition", algorithm, library, [data, ids], [stacked, offsets], {"num_partitions": count}, True)
    return [stacked[begin:end] for begin, end in itertools.pairwise(offsets.tolist())]


@uncompiled
def where(input: Array, *, algorithm: str = "auto") -> Array:
    """The int64 coordinates [count, rank] of the elements that are not zero. It waits for the GPU to count them."""
    library = untraced_library("where", input)
    mask = library.dense(input)
    count = library.empty(mask, (), library.dtype("int64"))

    def find(capacity: int) -> Array:
        coordinates: Array = library.empty(mask, (capacity, mask.ndim), count.dtype)
        call("where", algorithm, library, [mask], [coordinates, count], {"capacity": capacity})
        return coordinates

    find(0)
    return find(int(count))
