"""The way from arrays to one call of a kernel."""

import functools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import Library, dtype_name, library_of
from lockstep._outputs import output_types
from lockstep._schema import Unsupported

_MANY_FOR_THE_EMULATOR = 2**20


@functools.cache
def _warn_of_the_emulator() -> None:
    warnings.warn("lockstep runs arrays in host memory on an emulator, which is slow; move them to a GPU", stacklevel=2)


def warn_if_large(on_host: Sequence[Any]) -> None:
    if sum(math.prod(each.shape) for each in on_host) >= _MANY_FOR_THE_EMULATOR:
        _warn_of_the_emulator()


def call(
    op: str, algorithm: str, library: Library, inputs: Sequence[Any], attributes: dict[str, Any], validate: bool = False
) -> list[Any]:
    """The outputs. The inputs must be dense. `validate` waits for the kernel, to raise for bad data on the device."""
    like = inputs[0]
    if not library.is_on_gpu(like):
        warn_if_large(inputs)
    outputs = [
        library.empty(like, shape, library.dtype(dtype) if isinstance(dtype, str) else dtype)
        for shape, dtype in output_types(op, inputs, attributes)
    ]
    if attributes.get("pads"):
        with library.on_device(like):
            outputs[0][...] = -1
    try:
        _native.call(op, algorithm, inputs, outputs, attributes, validate, library.stream(like), library)
    except OverflowError as limit:
        raise Unsupported(str(limit)) from None
    return outputs


def all_coordinates(find: Callable[[int], Sequence[Any]], size: int, copy: Callable[[Any], Any]) -> Any:
    """`where`, from `find(capacity)` on a mask of `size` elements.

    A small or sparse mask is read once. For any other, a second reading costs less than to copy its coordinates.
    """
    capacity = min(size, max(2**14, size // 32))
    coordinates, total = find(capacity)
    count = int(total)
    if count > capacity:
        return find(count)[0]
    # A view keeps the spare rows alive.
    return coordinates[:count] if capacity <= 2 * count + 1024 else copy(coordinates[:count])


def rows_named_by(module: Any, places: Sequence[Any]) -> int:
    """The default `rows` of dynamic_stitch."""
    # Joined first, since each maximum would wait for the GPU.
    every = module.concatenate([each if each.ndim == 1 else each.reshape(-1) for each in places])
    return max(int(every.max()) + 1, 0) if len(every) else 0


def _host_array(library: Library, value: Any, what: str) -> np.ndarray:
    if not isinstance(value, int | float | np.generic | Sequence):
        raise TypeError(f"{what} is of {library_of(value).name}, and the other arrays are of {library.name}")
    return np.asarray(value)


def host_numbers(library: Library, value: Any, what: str) -> np.ndarray:
    """A real number, or lists of them, unrounded: as objects, where no dtype is sure to hold them all."""
    host = _host_array(library, value, what)
    if host.dtype.kind == "f" and (np.isfinite(host) & (np.abs(host) >= np.float64(2**53))).any():
        host = np.array(value, object)
    if host.dtype == object:
        is_real = all(isinstance(number, int | float | np.integer | np.float32 | np.float16) for number in host.flat)
    else:
        is_real = host.dtype.kind in "biuf" and host.itemsize <= 8
    if not is_real:
        raise TypeError(f"{what} must be an array, or integers and floats")
    return host


def operand(library: Library, like: Any, value: Any, what: str, dtype: Any = None) -> Any:
    """A dense array from one of this library, or from a number or list, which takes on the integer `dtype`."""
    if isinstance(value, library.array_type):
        return library.dense(value)
    host = _host_array(library, value, what)
    if host.dtype.kind not in "biufc":
        raise TypeError(f"{what} must be an array, or numbers")
    if dtype is None:
        return library.from_host(like, host)
    name = dtype_name(dtype)
    with np.errstate(invalid="ignore"):
        integers = host.astype(name)
    if not np.array_equal(integers, host):
        raise ValueError(f"{what} does not fit {name}")
    return library.from_host(like, integers)


def axis_within(op: str, axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"{op}: axis {axis} is out of range for an array of rank {rank}")
    return axis % rank
