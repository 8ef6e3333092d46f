"""The operations of _operations.py as plain calls of the kernels, which no gradient or trace follows.

They serve NumPy and CuPy, and PyTorch where dtypes are mixed.
"""

import copy
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lockstep._arrays import Library, dtype_name, library_of
from lockstep._call import all_coordinates, call, host_numbers, operand, rows_named_by
from lockstep._outputs import index_code, selecting
from lockstep._rounding import ORDERED, round_array, round_numbers


def integers(like: Any, value: Any, what: str, dtype: str) -> Any:
    """From a number or a list."""
    return operand(library_of(like), like, value, what, dtype)


def _as_int32(library: Library, data: Any, limits: Any, what: str) -> Any:
    int32 = library.dtype("int32")
    if limits is None:
        return library.empty(data, (0,), int32)
    limits = operand(library, data, limits, what)
    if limits.dtype == int32:
        return limits
    with library.on_device(data):
        return library.cast(limits.reshape(-1).clip(0, 2**31 - 1), int32)


def _as_rows(library: Library, data: Any) -> Any:
    """A slice of a larger tensor is often a matrix with gaps between its rows, which needs no copy."""
    if data.ndim == 2 and library.has_dense_rows(data):
        return data
    with library.on_device(data):
        matrix = data.reshape(-1, data.shape[-1]) if data.ndim > 2 and data.shape[-1] > 0 else None
    return matrix if matrix is not None and library.has_dense_rows(matrix) else library.dense(data)


def topk(
    data: Any,
    k: int,
    largest: bool,
    is_sorted: bool,
    out_int32: bool,
    algorithm: str,
    values: bool,
    lengths: Any,
    ks: Any,
) -> Sequence[Any]:
    """Of the last axis."""
    library = library_of(data)
    rows = _as_rows(library, data)
    inputs = [rows]
    if lengths is not None or ks is not None:
        inputs.append(_as_int32(library, data, lengths, "lengths"))
    if ks is not None:
        inputs.append(_as_int32(library, data, ks, "ks"))
    outputs = call("topk", algorithm, library, inputs, selecting(k, largest, is_sorted, out_int32, values))
    return outputs if rows.ndim == data.ndim else [each.reshape(*data.shape[:-1], each.shape[-1]) for each in outputs]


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
) -> Sequence[Any]:
    library = library_of(input)
    data = library.dense(input)
    bounds = operand(library, data, offsets, "offsets", library.dtype("int64"))
    if dtype_name(bounds.dtype) == "int32":
        bounds = library.cast(bounds, library.dtype("int64"))
    attributes = selecting(k, largest, is_sorted, out_int32, values)
    return call("segmented_topk", algorithm, library, [data, bounds], attributes, validate)


def _ordered_dtype(op: str, array: Any) -> str:
    name = dtype_name(array.dtype)
    if name not in ORDERED:
        raise ValueError(f"{op}: the dtype {name} has no order")
    return name


def searchsorted(sorted_sequence: Any, input: Any, right: bool, out_int32: bool, algorithm: str) -> Any:
    library = library_of(sorted_sequence)
    table = library.dense(sorted_sequence)
    below = above = None
    if not isinstance(input, library.array_type):
        _ordered_dtype("searchsorted", table)
        queries, below, above = round_numbers(library, table, host_numbers(library, input, "input"), up=not right)
    elif (queries := library.dense(input)).dtype != table.dtype and dtype_name(queries.dtype) in ORDERED:
        queries, below, above = round_array(library, queries, _ordered_dtype("searchsorted", table), up=not right)
    attributes = {"side": int(right), "index_dtype": index_code(out_int32)}
    (positions,) = call("searchsorted", algorithm, library, [table, queries], attributes)
    for outside, position in ((below, 0), (above, table.shape[-1])):
        if outside is not None:
            with library.on_device(table):
                positions = library.module.where(outside, library.module.full_like(positions, position), positions)
    return positions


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

    if dtype_name(given.dtype) == "float32":
        edges = given if is_array else library.from_host(data, given)
        return call("bucketize", algorithm, library, [data, edges], {}, validate)[0]

    # That kernel takes float32 boundaries only. Others are rounded to the data's dtype here, and searched.
    if validate:
        values = [edge.item() if isinstance(edge, np.generic) else edge for edge in given.tolist()]
        if not all(low <= high for low, high in itertools.pairwise(values[:1] + values)):
            raise ValueError("bucketize: the boundaries descend or hold NaN")
    table = round_array(library, given, name, up=True) if is_array else round_numbers(library, data, given, up=True)
    attributes = {"side": 1, "index_dtype": index_code(True)}
    (buckets,) = call("searchsorted", algorithm, library, [table.values, data], attributes)
    if table.above is not None:
        with library.on_device(data):
            reachable = library.cast((~table.above).sum(), library.dtype("int32"))
            library.module.minimum(buckets, reachable, out=buckets)
    return buckets


def concat(tensors: Sequence[Any], dim: int, algorithm: str) -> Any:
    library = library_of(tensors[0])
    parts = [operand(library, tensors[0], tensor, "a tensor") for tensor in tensors]
    return call("concat", algorithm, library, parts, {"axis": dim})[0]


def split_v(input: Any, size_splits: Sequence[int], dim: int, algorithm: str) -> list[Any]:
    library = library_of(input)
    sizes = [operator.index(size) for size in size_splits]
    return call("split_v", algorithm, library, [library.dense(input)], {"axis": dim, "size_splits": sizes})


def dynamic_stitch(
    indices: Sequence[Any], data: Sequence[Any], rows: int | None, unique: bool, validate: bool, algorithm: str
) -> Any:
    library = library_of(data[0])
    slices = [operand(library, data[0], tensor, "a tensor") for tensor in data]
    places = [operand(library, data[0], tensor, "an index tensor", library.dtype("int64")) for tensor in indices]
    if rows is None:
        with library.on_device(data[0]):
            rows = rows_named_by(library.module, places)
    attributes = {"rows": operator.index(rows), "unique": int(unique)}
    return call("dynamic_stitch", algorithm, library, places + slices, attributes, validate)[0]


def partition_with_offsets(
    input: Any, partitions: Any, num_partitions: int, validate: bool, algorithm: str
) -> Sequence[Any]:
    library = library_of(input)
    data = library.dense(input)
    ids = operand(library, data, partitions, "partitions", library.dtype("int64"))
    attributes = {"num_partitions": operator.index(num_partitions)}
    return call("dynamic_partition", algorithm, library, [data, ids], attributes, validate)


def dynamic_partition(input: Any, partitions: Any, num_partitions: int, algorithm: str) -> list[Any]:
    stacked, offsets = partition_with_offsets(input, partitions, num_partitions, True, algorithm)
    return [stacked[begin:end] for begin, end in itertools.pairwise(offsets.tolist())]


def where_with_count(input: Any, capacity: int, algorithm: str, pads: bool = True) -> Sequence[Any]:
    library = library_of(input)
    attributes = {"capacity": operator.index(capacity), "pads": int(pads)}
    return call("where", algorithm, library, [library.dense(input)], attributes)


def where(input: Any, algorithm: str) -> Any:
    library = library_of(input)
    mask = library.dense(input)
    with library.on_device(mask):
        return all_coordinates(
            lambda most: where_with_count(mask, most, algorithm, False), math.prod(mask.shape), copy.copy
        )
