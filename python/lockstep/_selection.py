"""Top-k of the last axis, for the function in _operations.py and the PyTorch operator in _torch.py."""

from typing import Any

from lockstep._arrays import Library, dtype_name, library_of
from lockstep._call import INDEX_CODES, call, operand


def selection_attributes(k: int, largest: bool, is_sorted: bool, index_dtype: str, values: bool) -> dict[str, int]:
    return {
        "k": k,
        "largest": 1 if largest else 0,
        "sorted": 1 if is_sorted else 0,
        "index_dtype": INDEX_CODES[index_dtype],
        "values": 1 if values else 0,
    }


def empty_winners(library: Library, like: Any, shape: list[int], index_dtype: str, values: bool) -> tuple[Any, Any]:
    if values:
        return library.empty_with_indices(like, shape, index_dtype)
    return library.empty(like, [*shape[:-1], 0], like.dtype), library.empty(like, shape, library.dtype(index_dtype))


def limits_by_row(data: Any, dim: int, limits: Any, what: str) -> Any:
    """`lengths` or `ks`, in the order that the rows have once `dim` is swapped with the last axis."""
    if limits is None:
        return None
    if not hasattr(limits, "__dlpack__"):
        limits = operand(library_of(data), data, limits, what, "int32")
    before, after = tuple(data.shape[:dim]), tuple(data.shape[dim + 1 :])
    if tuple(limits.shape) != before + after:
        raise ValueError(f"topk: {what} must have the shape {before + after}, not {tuple(limits.shape)}")
    return limits.reshape(*before, 1, *after).swapaxes(dim, -1)[..., 0] if len(after) > 1 else limits


def _as_int32(library: Library, data: Any, limits: Any, what: str) -> Any:
    int32 = library.dtype("int32")
    if limits is None:
        return library.empty(data, (0,), int32)
    limits = operand(library, data, limits, what)
    if limits.dtype == int32:
        return limits
    if dtype_name(limits.dtype) != "int64":
        raise TypeError(f"topk: {what} must be int32 or int64, not {dtype_name(limits.dtype)}")
    with library.on_device(data):
        return library.cast(limits.reshape(-1).clip(0, 2**31 - 1), int32)


def _as_rows(library: Library, data: Any) -> Any:
    """A slice of a larger tensor is often a matrix with gaps between its rows, which needs no copy."""
    with library.on_device(data):
        matrix = data.reshape(-1, data.shape[-1]) if data.ndim > 2 and data.shape[-1] > 0 else None
    return matrix if matrix is not None and library.has_dense_rows(matrix) else library.dense(data)


def topk_of_last_axis(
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
    library = library_of(data)
    shape = list(data.shape)
    if len(shape) != 2 or not library.has_dense_rows(data):
        data = _as_rows(library, data)
    shape[-1] = k if 0 <= k <= shape[-1] else 0
    index_dtype = "int32" if out_int32 else "int64"
    outputs = empty_winners(library, data, shape, index_dtype, values)
    inputs = [data]
    if lengths is not None or ks is not None:
        if data.shape[-1] >= 2**31:
            raise ValueError("topk: lengths and ks need rows of fewer than 2^31 elements")
        inputs.append(_as_int32(library, data, lengths, "lengths"))
    if ks is not None:
        inputs.append(_as_int32(library, data, ks, "ks"))
    call("topk", algorithm, library, inputs, outputs, selection_attributes(k, largest, is_sorted, index_dtype, values))
    return outputs
