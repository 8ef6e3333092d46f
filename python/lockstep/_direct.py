"""The operations of _operations.py as plain calls of the kernels, which no gradient or trace follows."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lockstep._arrays import dtype_name, library_of
from lockstep._call import INDEX_CODES, axis_within, call, host_numbers, operand, uncompiled
from lockstep._rounding import ORDERED, round_array, round_numbers
from lockstep._selection import empty_winners, selection_attributes


@uncompiled
def segmented_topk(
    input: Any,
    offsets: Any,
    k: int,
    largest: bool,
    is_sorted: bool,
    values: bool,
    out_int32: bool,
    validate: bool,
    algorithm: str,
) -> tuple[Any, Any]:
    library = library_of(input)
    data = library.dense(input)
    bounds = operand(library, data, offsets, "offsets", library.dtype("int64"))
    if dtype_name(bounds.dtype) == "int32":
        bounds = library.cast(bounds, library.dtype("int64"))
    segments = max(bounds.shape[0] - (bounds.ndim == 1), 0) if bounds.ndim > 0 else 0
    k = operator.index(k)
    index_dtype = "int32" if out_int32 else "int64"
    outputs = empty_winners(library, data, [segments, max(k, 0)], index_dtype, values)
    attributes = selection_attributes(k, largest, is_sorted, index_dtype, values)
    call("segmented_topk", algorithm, library, [data, bounds], outputs, attributes, validate)
    return outputs


def _ordered_dtype(op: str, array: Any) -> str:
    name = dtype_name(array.dtype)
    if name not in ORDERED:
        raise ValueError(f"{op}: the dtype {name} has no order")
    return name


@uncompiled
def searchsorted(sorted_sequence: Any, input: Any, right: bool, out_int32: bool, algorithm: str) -> Any:
    library = library_of(sorted_sequence)
    table = library.dense(sorted_sequence)
    below = above = None
    if not isinstance(input, library.array_type):
        _ordered_dtype("searchsorted", table)
        queries, below, above = round_numbers(library, table, host_numbers(library, input, "input"), up=not right)
    elif (queries := library.dense(input)).dtype != table.dtype and dtype_name(queries.dtype) in ORDERED:
        queries, below, above = round_array(library, queries, _ordered_dtype("searchsorted", table), up=not right)
    index_dtype = "int32" if out_int32 else "int64"
    positions = library.empty(table, queries.shape, library.dtype(index_dtype))
    attributes = {"side": int(right), "index_dtype": INDEX_CODES[index_dtype]}
    call("searchsorted", algorithm, library, [table, queries], [positions], attributes)
    for outside, position in ((below, 0), (above, table.shape[-1])):
        if outside is not None:
            with library.on_device(table):
                positions = library.module.where(outside, library.module.full_like(positions, position), positions)
    return positions


@uncompiled
def bucketize(input: Any, boundaries: Any, validate: bool, algorithm: str) -> Any:
    library = library_of(input)
    data = library.dense(input)
    name = _ordered_dtype("bucketize", data)
    is_array = isinstance(boundaries, library.array_type)
    if is_array:
        given = library.dense(boundaries)
        if dtype_name(given.dtype) != "bool":
            _ordered_dtype("bucketize", given)
    else:
        if name in ("float16", "bfloat16", "float32") and isinstance(boundaries, Sequence):
            with np.errstate(over="ignore"):
                boundaries = [np.float32(edge) if type(edge) is float else edge for edge in boundaries]
        given = host_numbers(library, boundaries, "boundaries")
    if given.ndim != 1:
        raise ValueError("bucketize: the boundaries must be of rank 1")

    buckets = library.empty(data, data.shape, library.dtype("int32"))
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


def joined_shape(parts: Sequence[Any], dim: int) -> list[int]:
    shape = list(parts[0].shape)
    shape[dim] = sum(part.shape[dim] for part in parts if part.ndim > dim)
    return shape


@uncompiled
def concat(tensors: Sequence[Any], dim: int, algorithm: str) -> Any:
    library = library_of(tensors[0])
    parts = [operand(library, tensors[0], tensor, "a tensor") for tensor in tensors]
    dim = axis_within("concat", dim, parts[0].ndim)
    whole = library.empty(parts[0], joined_shape(parts, dim), parts[0].dtype)
    call("concat", algorithm, library, parts, [whole], {"axis": dim})
    return whole


def split_shapes(shape: Sequence[int], sizes: Sequence[int], dim: int) -> list[tuple[int, ...]]:
    before, extent, after = shape[:dim], shape[dim], shape[dim + 1 :]
    rest = extent - sum(size for size in sizes if size > 0)
    # Sizes that the kernel will refuse need no memory.
    return [(*before, 0 if rest < 0 else max(size, 0) if size != -1 else rest, *after) for size in sizes]


@uncompiled
def split_v(input: Any, size_splits: Sequence[int], dim: int, algorithm: str) -> list[Any]:
    library = library_of(input)
    whole = library.dense(input)
    dim = axis_within("split_v", dim, whole.ndim)
    sizes = [operator.index(size) for size in size_splits]
    parts = [library.empty(whole, shape, whole.dtype) for shape in split_shapes(whole.shape, sizes, dim)]
    call("split_v", algorithm, library, [whole], parts, {"axis": dim, "size_splits": sizes})
    return parts


@uncompiled
def dynamic_stitch(
    indices: Sequence[Any], data: Sequence[Any], rows: int | None, unique: bool, validate: bool, algorithm: str
) -> Any:
    library = library_of(data[0])
    slices = [operand(library, data[0], tensor, "a tensor") for tensor in data]
    places = [operand(library, data[0], tensor, "an index tensor", library.dtype("int64")) for tensor in indices]
    if rows is None:
        with library.on_device(data[0]):
            # Joined first, since each maximum would wait for the GPU.
            every = library.module.concatenate([tensor.reshape(-1) for tensor in places])
            rows = max(int(every.max()) + 1, 0) if len(every) else 0
    shape = (max(operator.index(rows), 0), *slices[0].shape[places[0].ndim :])
    output = library.empty(slices[0], shape, slices[0].dtype)
    attributes = {"rows": rows, "unique": int(unique)}
    call("dynamic_stitch", algorithm, library, places + slices, [output], attributes, validate)
    return output


@uncompiled
def partition_with_offsets(
    input: Any, partitions: Any, num_partitions: int, validate: bool, algorithm: str
) -> tuple[Any, Any]:
    library = library_of(input)
    data = library.dense(input)
    ids = operand(library, data, partitions, "partitions", library.dtype("int64"))
    count = operator.index(num_partitions)
    stacked = library.empty(data, (ids.reshape(-1).shape[0], *data.shape[ids.ndim :]), data.dtype)
    offsets = library.empty(data, (count + 1 if 0 < count < 2**31 else 1,), library.dtype("int64"))
    call("dynamic_partition", algorithm, library, [data, ids], [stacked, offsets], {"num_partitions": count}, validate)
    return stacked, offsets


@uncompiled
def dynamic_partition(input: Any, partitions: Any, num_partitions: int, algorithm: str) -> list[Any]:
    stacked, offsets = partition_with_offsets(input, partitions, num_partitions, True, algorithm)
    return [stacked[begin:end] for begin, end in itertools.pairwise(offsets.tolist())]


def _find(mask: Any, capacity: int, algorithm: str, pads: bool = False) -> tuple[Any, Any]:
    library = library_of(mask)
    count = library.empty(mask, (), library.dtype("int64"))
    coordinates = library.empty(mask, (max(operator.index(capacity), 0), mask.ndim), count.dtype)
    if pads:
        with library.on_device(mask):
            coordinates[...] = -1
    call("where", algorithm, library, [mask], [coordinates, count], {"capacity": capacity})
    return coordinates, count


@uncompiled
def where_with_count(input: Any, capacity: int, algorithm: str) -> tuple[Any, Any]:
    return _find(library_of(input).dense(input), capacity, algorithm, pads=True)


@uncompiled
def where(input: Any, algorithm: str) -> Any:
    mask = library_of(input).dense(input)
    return _find(mask, int(_find(mask, 0, algorithm)[1]), algorithm)[0]
