"""Top-k of the last axis, for the function in _operations.py and the PyTorch operator in _torch.py."""

from typing import Any

from lockstep._arrays import Library, library_of
from lockstep._call import INDEX_CODES, call


def selection_attributes(k: int, largest: bool, is_sorted: bool, index_dtype: str) -> dict[str, int]:
    return {
        "k": k,
        "largest": 1 if largest else 0,
        "sorted": 1 if is_sorted else 0,
        "index_dtype": INDEX_CODES[index_dtype],
    }


def _as_rows(library: Library, data: Any) -> Any:
    """A slice of a larger tensor is often a matrix with gaps between its rows, which needs no copy."""
    with library.on_device(data):
        matrix = data.reshape(-1, data.shape[-1]) if data.ndim > 2 and data.shape[-1] > 0 else None
    return matrix if matrix is not None and library.has_dense_rows(matrix) else library.dense(data)


def topk_of_last_axis(
    data: Any, k: int, largest: bool, is_sorted: bool, out_int32: bool, algorithm: str
) -> tuple[Any, Any]:
    library = library_of(data)
    shape = list(data.shape)
    if len(shape) != 2 or not library.has_dense_rows(data):
        data = _as_rows(library, data)
    shape[-1] = k if 0 <= k <= shape[-1] else 0
    index_dtype = "int32" if out_int32 else "int64"
    outputs = library.empty_with_indices(data, shape, index_dtype)
    call("topk", algorithm, library, (data,), outputs, selection_attributes(k, largest, is_sorted, index_dtype))
    return outputs
