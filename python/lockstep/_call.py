"""The way from arrays to one call of a kernel."""

import functools
import math
import operator
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from lockstep import _native
from lockstep._arrays import Library, dtype_name, library_of
from lockstep._kernel import Unsupported

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# As the plugin interface numbers them.
INDEX_CODES = {name: _native.DTYPES.index(name) for name in ("int32", "int64")}
_MANY_FOR_THE_EMULATOR = 2**20


@functools.cache
def _warn_of_the_emulator() -> None:
    warnings.warn("lockstep runs arrays in host memory on an emulator, which is slow; move them to a GPU", stacklevel=2)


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
    if not library.is_on_gpu(like) and sum(math.prod(each.shape) for each in inputs) >= _MANY_FOR_THE_EMULATOR:
        _warn_of_the_emulator()
    status = library.from_host(like, np.zeros(1, np.int32)) if validate else None
    limit = _native.call(op, algorithm, inputs, outputs, attributes, status, library.stream(like), library)
    if limit is not None:
        # The plugin interface takes an unknown name for a limit, but here it can only be a mistake.
        raise (ValueError if limit.endswith("no algorithm of this name") else Unsupported)(limit)
    if status is not None and (code := int(status[0])):
        raise ValueError(f"{op}: {_native.device_status_message(code)}")


def uncompiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Keeps torch.compile out. It would break its graph at the kernel anyway, and drop roundings that matter."""

    @functools.wraps(function)
    def guarded(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        torch = sys.modules.get("torch")
        is_compiling = torch is not None and torch.compiler.is_dynamo_compiling()
        plain = torch.compiler.disable(function) if torch is not None and is_compiling else function
        return plain(*arguments, **keywords)

    return guarded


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
