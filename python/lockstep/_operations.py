"""The nine operations. docs/operations.md defines their results.

GPU arrays are used in place, on the current stream, with workspace from their library's allocator. Arrays in host
memory run on the emulator. `algorithm` forces one by name, and raises `Unsupported` past its limits.
"""

import operator
import sys
from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from lockstep import _direct
from lockstep._arrays import library_of
from lockstep._call import axis_within
from lockstep._selection import limits_by_row, topk_of_last_axis

Array = TypeVar("Array")
Indices = TypeVar("Indices", default=Array)
Scalar = TypeVar("Scalar", bound=np.generic)
# Only NumPy's types tell one dtype from another, which is all that the overloads below are for.
Integers = NDArray[np.signedinteger[Any]]
Numbers = float | Sequence[float]
Offsets = Sequence[int] | Sequence[Sequence[int]]
Side = Literal["left", "right"] | None


class TopK(NamedTuple, Generic[Array, Indices]):
    values: Array
    indices: Indices


class Found(NamedTuple, Generic[Array]):
    coordinates: Array
    total: Array


class Partitioned(NamedTuple, Generic[Array, Indices]):
    data: Array
    offsets: Indices


def _route(first: Any, differentiable: Sequence[Any] = ()) -> Any:
    """The module whose function to call: the operators where PyTorch must see the call, since those take longer."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(first, torch.Tensor):
        library_of(first)  # It raises for what is no array.
        return _direct
    if torch.compiler.is_compiling() or library_of(first).needs_operator(first, differentiable):
        from lockstep import _torch_operators

        return _torch_operators
    return _direct


@overload
def topk(
    input: NDArray[Scalar],
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    lengths: Integers | Sequence[int] | None = None,
    ks: Integers | Sequence[int] | None = None,
    values: bool = True,
    out_int32: bool = False,
    algorithm: str = "auto",
) -> TopK[NDArray[Scalar], Integers]: ...
@overload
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
) -> TopK[Array]: ...
def topk(
    input: Any,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    lengths: Any = None,
    ks: Any = None,
    values: bool = True,
    out_int32: bool = False,
    algorithm: str = "auto",
) -> Any:
    """The `k` largest or smallest elements along `dim`. Among equals the lower index wins, and NaN is above +inf.

    `lengths` says how much of each row counts, and `ks` gives each its own k. They have the input's shape without
    `dim`, and are clamped to the row's length and to `k`. Spare slots come last, and hold index -1 and value 0.
    With `values=False` only the indices are written, and the values are empty.
    """
    if _route(input, (input,)) is _direct:
        kernel, k = topk_of_last_axis, operator.index(k)
    else:
        from lockstep._torch import topk as kernel
    options = k, largest, sorted, out_int32, algorithm, values
    if dim == -1 and input.ndim > 0 and lengths is None and ks is None:
        return TopK(*kernel(input, *options, None, None))
    dim = axis_within("topk", dim, input.ndim)
    limits = limits_by_row(input, dim, lengths, "lengths"), limits_by_row(input, dim, ks, "ks")
    if dim == input.ndim - 1:
        return TopK(*kernel(input, *options, *limits))
    winners, indices = kernel(input.swapaxes(dim, -1), *options, *limits)
    return TopK(winners.swapaxes(dim, -1), indices.swapaxes(dim, -1))


@overload
def segmented_topk(
    input: NDArray[Scalar],
    offsets: Integers | Offsets,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: bool = True,
    out_int32: bool = False,
    validate: bool = True,
    algorithm: str = "auto",
) -> TopK[NDArray[Scalar], Integers]: ...
@overload
def segmented_topk(
    input: Array,
    offsets: Array | Offsets,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: bool = True,
    out_int32: bool = False,
    validate: bool = True,
    algorithm: str = "auto",
) -> TopK[Array]: ...
def segmented_topk(
    input: Any,
    offsets: Any,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: bool = True,
    out_int32: bool = False,
    validate: bool = True,
    algorithm: str = "auto",
) -> Any:
    """Top-k within each segment of the flattened input.

    `offsets` has one entry more than there are segments, or is [segments, 2] of begin and end. Indices count from
    the segment's start. Spare slots hold index -1 and value 0. `validate` waits for the GPU, to raise for bad offsets.
    With `values=False` only the indices are written, and the values are empty.
    """
    options = k, largest, sorted, values, out_int32, validate, algorithm
    return TopK(*_route(input, (input,)).segmented_topk(input, offsets, *options))


@overload
def searchsorted(
    sorted_sequence: NDArray[Any],
    input: NDArray[Any] | Numbers,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Side = None,
    algorithm: str = "auto",
) -> Integers: ...
@overload
def searchsorted(
    sorted_sequence: Array,
    input: Array | Numbers,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Side = None,
    algorithm: str = "auto",
) -> Array: ...
def searchsorted(
    sorted_sequence: Any,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Side = None,
    algorithm: str = "auto",
) -> Any:
    """Where each query would go in a table of rank 1, or in its own row of tables with the queries' leading shape.

    Queries of another dtype than the table's, and Python's numbers, compare exactly.
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise ValueError(f'searchsorted: side must be "left" or "right", and agree with right; it is {side!r}')
    return _route(sorted_sequence).searchsorted(sorted_sequence, input, right or side == "right", out_int32, algorithm)


@overload
def bucketize(
    input: NDArray[Any], boundaries: NDArray[Any] | Sequence[float], *, validate: bool = True, algorithm: str = "auto"
) -> NDArray[np.int32]: ...
@overload
def bucketize(
    input: Array, boundaries: Array | Sequence[float], *, validate: bool = True, algorithm: str = "auto"
) -> Array: ...
def bucketize(input: Any, boundaries: Any, *, validate: bool = True, algorithm: str = "auto") -> Any:
    """For each value, the int32 count of boundaries that are not above it, as `torch.bucketize(right=True)` counts.

    Any two dtypes compare exactly. Only Python floats beside float data of up to 32 bits are first rounded to
    float32, so that 0.7 in the list equals 0.7 in the data. `validate` waits for the GPU, to raise for boundaries that
    descend or hold NaN.
    """
    return _route(input).bucketize(input, boundaries, validate, algorithm)


def concat(tensors: Sequence[Array], dim: int = 0, *, algorithm: str = "auto") -> Array:
    """Joins any number of tensors along `dim`."""
    if len(tensors) == 0:
        raise ValueError("concat: there are no tensors")
    whole: Array = _route(tensors[0], tensors).concat(tensors, dim, algorithm)
    return whole


def split_v(input: Array, size_splits: Sequence[int], dim: int = 0, *, algorithm: str = "auto") -> list[Array]:
    """Cuts a tensor along `dim` into dense parts of their own. One size may be -1, for the rest."""
    return list(_route(input, (input,)).split_v(input, size_splits, dim, algorithm))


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
    output: Array = _route(data[0], data).dynamic_stitch(indices, data, rows, unique, validate, algorithm)
    return output


def dynamic_partition(input: Array, partitions: Any, num_partitions: int, *, algorithm: str = "auto") -> list[Array]:
    """The slices of each partition, in input order. It waits for the GPU to size them.

    They are views of one buffer, unless PyTorch follows the call for a gradient or a trace.
    """
    return list(_route(input, (input,)).dynamic_partition(input, partitions, num_partitions, algorithm))


@overload
def partition_with_offsets(
    input: NDArray[Scalar],
    partitions: Integers | Sequence[int],
    num_partitions: int,
    *,
    validate: bool = True,
    algorithm: str = "auto",
) -> Partitioned[NDArray[Scalar], NDArray[np.int64]]: ...
@overload
def partition_with_offsets(
    input: Array,
    partitions: Array | Sequence[int],
    num_partitions: int,
    *,
    validate: bool = True,
    algorithm: str = "auto",
) -> Partitioned[Array]: ...
def partition_with_offsets(
    input: Any, partitions: Any, num_partitions: int, *, validate: bool = True, algorithm: str = "auto"
) -> Any:
    """`dynamic_partition` in one array: partition p is `data[offsets[p] : offsets[p + 1]]`.

    `validate` waits for the GPU, to raise for an id out of range. Without it, nothing waits.
    """
    options = num_partitions, validate, algorithm
    return Partitioned(*_route(input, (input,)).partition_with_offsets(input, partitions, *options))


@overload
def where(input: NDArray[Any], *, algorithm: str = "auto") -> NDArray[np.int64]: ...
@overload
def where(input: Array, *, algorithm: str = "auto") -> Array: ...
def where(input: Any, *, algorithm: str = "auto") -> Any:
    """The int64 coordinates [count, rank] of the elements that are not zero. It waits for the GPU to count them."""
    return _route(input).where(input, algorithm)


@overload
def where_with_count(input: NDArray[Any], capacity: int, *, algorithm: str = "auto") -> Found[NDArray[np.int64]]: ...
@overload
def where_with_count(input: Array, capacity: int, *, algorithm: str = "auto") -> Found[Array]: ...
def where_with_count(input: Any, capacity: int, *, algorithm: str = "auto") -> Any:
    """`where` in one pass that never waits: the first `capacity` coordinates, padded with -1, and the count of all."""
    return Found(*_route(input).where_with_count(input, capacity, algorithm))
