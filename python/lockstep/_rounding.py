"""Lets a kernel that compares within one dtype compare with numbers of another, exactly.

For x of some dtype, `x < v` holds just when x is below v rounded up to that dtype, and `x <= v` just when x is not
above v rounded down. Nothing here waits for the GPU.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from lockstep._arrays import Library, dtype_name, library_named

FLOATS = ("float16", "bfloat16", "float32", "float64")
ORDERED = (*FLOATS, *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


class Rounded(NamedTuple):
    values: Any
    #: Masks of the numbers that lie outside an integer dtype, and were clamped. NaN is above. None for no such number.
    below: Any = None
    above: Any = None


def _split_array(library: Library, array: Any) -> tuple[Any, Any]:
    """Two float64 arrays with exactly that sum, since float64 alone does not hold every integer of 64 bits."""
    xp, name = library.module, dtype_name(array.dtype)
    if name not in ("int64", "uint64"):
        high = library.cast(array, xp.float64)
        return high, xp.zeros_like(high)
    bits = library.cast(array, xp.int64)
    low = bits & 0xFFFFFFFF
    high = library.cast(bits - low, xp.float64)
    return xp.where(high < 0, high + 2.0**64, high) if name == "uint64" else high, library.cast(low, xp.float64)


def _split_number(number: Any) -> tuple[float, float]:
    if not isinstance(number, int | np.integer):
        return float(number), 0.0
    past_floats = int(sys.float_info.max) + 1
    whole = min(max(int(number), -past_floats), past_floats)
    return float(whole), float(whole - int(float(whole)))


def _round(library: Library, high: Any, low: Any, name: str, up: bool) -> Rounded:
    xp, dtype = library.module, library.dtype(name)
    if name in FLOATS:
        near = library.cast(high + low, dtype)
        excess = library.cast(near, xp.float64) - high
        further = xp.nextafter(near, xp.full_like(near, np.inf if up else -np.inf))
        # In float16, CuPy takes NaN to be next to an infinity.
        further = xp.where(xp.isinf(near), xp.nan_to_num(near), further)
        return Rounded(xp.where(excess < low if up else excess > low, further, near))

    limits = np.iinfo(name)
    high = xp.ceil(high) if up else xp.floor(high)
    below, above = high - float(limits.min) < -low, ~(high - float(limits.max + 1) < -low)
    # In int64, wrapping around, since PyTorch has little arithmetic for unsigned integers.
    bits = library.cast(xp.where(high >= 2.0**63, high - 2.0**64, high), xp.int64) + library.cast(low, xp.int64)
    highest = -1 if name == "uint64" else limits.max
    return Rounded(library.cast(xp.where(above, highest, xp.where(below, limits.min, bits)), dtype), below, above)


def round_array(library: Library, array: Any, name: str, up: bool) -> Rounded:
    """To the dtype `name`, on the array's device."""
    if dtype_name(array.dtype) == name:
        return Rounded(array)
    with library.on_device(array), np.errstate(all="ignore"):
        return _round(library, *_split_array(library, array), name, up)


def round_numbers(library: Library, like: Any, host: np.ndarray, up: bool) -> Rounded:
    """From `host_numbers`, to the dtype and the device of `like`."""
    numpy, name = library_named("numpy"), dtype_name(like.dtype)
    with np.errstate(all="ignore"):
        parts = np.vectorize(_split_number, "dd")(host) if host.dtype == object else _split_array(numpy, host)
        # NumPy has no bfloat16. Rounding twice in one direction is as good as once.
        values, below, above = _round(numpy, parts[0], parts[1], "float32" if name == "bfloat16" else name, up)
    masks = (library.from_host(like, np.asarray(mask)) if np.any(mask) else None for mask in (below, above))
    return Rounded(round_array(library, library.from_host(like, np.asarray(values)), name, up).values, *masks)
