"""The nine operations. docs/operations.md defines their results.

GPU arrays are used in place, on the current stream, with workspace from their library's allocator. Arrays in host
memory run on the emulator. `algorithm` forces one by name, and raises `Unsupported` past its limits.
"""

import sys
from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from lockstep import _direct
from lockstep._arrays import library_of
from lockstep._call import axis_within

Array = TypeVar("Array")
Indices = TypeVar("Indices", default=Array)
Scalar = TypeVar("Scalar", bound=np.generic)
# Only NumPy's types tell one dtype from another, which is all that the overloads below are for.
Integers = NDArray[np.signedinteger[Any]]
Numbers = float | Sequence[float]
Offsets = Sequence[int] | Sequence[Sequence[int]]
Side = Literal["left", "right"] | None


class TopK(NamedTuple, Generic[Array, Indices]):
    """What `topk` and `segmented_topk` return."""

    values: Array
    indices: Indices


class Found(NamedTuple, Generic[Array]):
    """What `where_with_count` returns."""

    coordinates: Array
    total: Array


class Partitioned(NamedTuple, Generic[Array, Indices]):
    """What `partition_with_offsets` returns."""

    data: Array
    offsets: Indices


def _route(first: Any) -> Any:
    """The module that has the operations for this array."""
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    # Before 2.4, PyTorch cannot define our operators, and its tensors get plain calls.
    if torch is not None and isinstance(first, torch.Tensor) and hasattr(torch.library, "custom_op"):
        import lockstep._torch_operators

        return lockstep._torch_operators
    if jax is not None and isinstance(first, jax.Array):
        import lockstep._jax_operators

        return lockstep._jax_operators
    library_of(first)  # It raises for what is no array.
    return _direct


def _comparable(array: Any) -> Any:
    """The kernels do not compare float8, so it is widened to bfloat16, which holds each of its values."""
    # PyTorch 2.4 cannot compile `hasattr` of a tensor.
    torch = sys.modules.get("torch")
    has_dtype = (torch is not None and isinstance(array, torch.Tensor)) or hasattr(array, "dtype")
    if not has_dtype or array.dtype.itemsize > 1 or "float8" not in str(array.dtype):
        return array
    return array.bfloat16() if hasattr(array, "bfloat16") else array.astype("bfloat16")


def _in_dtype_of(array: Any, values: Any) -> Any:
    if values.dtype == array.dtype or array.dtype.itemsize > 1:
        return values
    return values.to(array.dtype) if hasattr(values, "to") else values.astype(array.dtype)


def _limits_by_row(data: Any, dim: int, limits: Any, what: str) -> Any:
    """`lengths` or `ks`, in the order that the rows have once `dim` is swapped with the last axis."""
    if limits is None:
        return None
    if not hasattr(limits, "dtype") or isinstance(limits, np.generic):
        limits = _route(data).integers(data, limits, what, "int32")
    before, after = tuple(data.shape[:dim]), tuple(data.shape[dim + 1 :])
    if tuple(limits.shape) != before + after:
        raise ValueError(f"topk: {what} must have the shape {before + after}, not {tuple(limits.shape)}")
    if (name := str(limits.dtype).removeprefix("torch.")) not in ("int32", "int64"):
        raise TypeError(f"topk: {what} must be int32 or int64, not {name}")
    if data.shape[dim] >= 2**31:
        raise ValueError("topk: lengths and ks need rows of fewer than 2^31 elements")
    return limits.reshape(*before, 1, *after).swapaxes(dim, -1)[..., 0] if len(after) > 1 else limits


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
    select, data = _route(input).topk, _comparable(input)
    options = k, largest, sorted, out_int32, algorithm, values
    if dim == -1 and input.ndim > 0 and lengths is None and ks is None:
        winners, indices = select(data, *options, None, None)
        return TopK(winners if data is input else _in_dtype_of(input, winners), indices)
    dim = axis_within("topk", dim, input.ndim)
    limits = _limits_by_row(input, dim, lengths, "lengths"), _limits_by_row(input, dim, ks, "ks")
    if dim == input.ndim - 1:
        winners, indices = select(data, *options, *limits)
    else:
        winners, indices = (each.swapaxes(dim, -1) for each in select(data.swapaxes(dim, -1), *options, *limits))
    return TopK(_in_dtype_of(input, winners), indices)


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
    winners, indices = _route(input).segmented_topk(_comparable(input), offsets, *options)
    return TopK(_in_dtype_of(input, winners), indices)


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
    search = _route(sorted_sequence).searchsorted
    return search(_comparable(sorted_sequence), _comparable(input), right or side == "right", out_int32, algorithm)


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
    return _route(input).bucketize(_comparable(input), _comparable(boundaries), validate, algorithm)


def concat(tensors: Sequence[Array], dim: int = 0, *, algorithm: str = "auto") -> Array:
    """Joins any number of tensors along `dim`."""
    if len(tensors) == 0:
        raise ValueError("concat: there are no tensors")
    first: Any = tensors[0]
    whole: Array = _route(first).concat(tensors, axis_within("concat", dim, first.ndim), algorithm)
    return whole


def split_v(input: Array, size_splits: Sequence[int], dim: int = 0, *, algorithm: str = "auto") -> list[Array]:
    """Cuts a tensor along `dim` into dense parts of their own. One size may be -1, for the rest."""
    whole: Any = input
    return list(_route(whole).split_v(whole, size_splits, axis_within("split_v", dim, whole.ndim), algorithm))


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
    output: Array = _route(data[0]).dynamic_stitch(indices, data, rows, unique, validate, algorithm)
    return output


def dynamic_partition(input: Array, partitions: Any, num_partitions: int, *, algorithm: str = "auto") -> list[Array]:
    """The slices of each partition, in input order. It waits for the GPU to size them.

    They are views of one buffer, except in a trace.
    """
    return list(_route(input).dynamic_partition(input, partitions, num_partitions, algorithm))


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
    return Partitioned(*_route(input).partition_with_offsets(input, partitions, *options))


@overload
def where(input: NDArray[Any], *, algorithm: str = "auto") -> NDArray[np.int64]: ...
@overload
def where(input: Array, *, algorithm: str = "auto") -> Array: ...
def where(input: Any, *, algorithm: str = "auto") -> Any:
    """The int64 coordinates [count, rank] of the elements that are not zero. It waits for the GPU to count them."""
    return _route(input).where(_comparable(input), algorithm)


@overload
def where_with_count(input: NDArray[Any], capacity: int, *, algorithm: str = "auto") -> Found[NDArray[np.int64]]: ...
@overload
def where_with_count(input: Array, capacity: int, *, algorithm: str = "auto") -> Found[Array]: ...
def where_with_count(input: Any, capacity: int, *, algorithm: str = "auto") -> Any:
    """`where` in one pass that never waits: the first `capacity` coordinates, padded with -1, and the count of all."""
    return Found(*_route(input).where_with_count(_comparable(input), capacity, algorithm))
