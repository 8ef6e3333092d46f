"""The way from arrays to one call of a kernel."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import Library, dtype_name, library_of
from lockstep._kernel import Unsupported

# As the plugin interface numbers them.
INDEX_CODES = {name: _native.DTYPES.index(name) for name in ("int32", "int64")}


def call(
    op: str,
    algorithm: str,
    library: Library,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    attributes: dict[str, Any],
    validate: bool = False,
) -> None:
    """The inputs must be dense. `validate` waits for the kernel, to raise for bad data on the device."""
    like = inputs[0]
    status = library.from_host(like, np.zeros(1, np.int32)) if validate else None
    limit = _native.call(op, algorithm, inputs, outputs, attributes, status, library.stream(like), library)
    if limit is not None:
        # The plugin interface takes an unknown name for a limit, but here it can only be a mistake.
        raise (ValueError if limit.endswith("no algorithm of this name") else Unsupported)(limit)
    if status is not None and (code := int(status[0])):
        raise ValueError(f"{op}: {_native.device_status_message(code)}")


def operand(library: Library, like: Any, value: Any, what: str, dtype: Any = None) -> Any:
    """A dense array from one of this library, or from a number or list, which takes on `dtype`."""
    if isinstance(value, library.array_type):
        return library.dense(value)
    if not isinstance(value, int | float | np.generic | Sequence):
        raise TypeError(f"{what} is of {library_of(value).name}, and the other arrays are of {library.name}")
    host = np.asarray(value)
    if host.dtype.kind not in "biufc":
        raise TypeError(f"{what} must be an array, or numbers")
    if dtype is None:
        return library.from_host(like, host)
    name = dtype_name(dtype)
    if "int" in name and not np.array_equal(np.nan_to_num(host).astype(name), host):
        raise ValueError(f"{what} does not fit {name}")
    return library.cast(library.from_host(like, host), dtype)


def moved_data(op: str, library: Library, like: Any, array: Any) -> Any:
    """A dense array whose values end up in the result, where a lost gradient would go unnoticed."""
    array = operand(library, like, array, "a tensor")
    if library.needs_gradient(array):
        raise ValueError(f"{op}: it has no gradient; detach the tensor, or call it under torch.no_grad()")
    return array


def axis_within(op: str, axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"{op}: axis {axis} is out of range for an array of rank {rank}")
    return axis % rank
