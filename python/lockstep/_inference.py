"""Infers a signature from a reference and example inputs, by running the reference on other sizes."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lockstep._arrays import dtype_name, library_of
from lockstep._errors import describe_error
from lockstep._reference import as_list, in_precision, to_numpy

#: From the size of an axis in the examples to its size in a trial. Equal sizes are taken to be one axis.
Sizes = dict[int, int]
_MOST = 2**48


def _is_float(array: Any) -> bool:
    return "float" in dtype_name(array.dtype)


def _widened(value: Any) -> np.ndarray:
    host = to_numpy(value)
    return host.astype(np.float64) if _is_float(host) else host


class _Trials:
    def __init__(self, reference: Callable[..., Any], examples: Sequence[Any]) -> None:
        self._reference = in_precision(reference, "float64")
        self._library = library_of(examples[0])
        if self._library.name == "cupy":
            raise TypeError("a reference takes NumPy arrays or PyTorch tensors")
        self.hosts = [_widened(example) for example in examples]

    def run(
        self, sizes: Sizes, change: Callable[[int, np.ndarray], np.ndarray] | None = None
    ) -> list[np.ndarray] | None:
        """None if the reference fails. Integers are 0 unless they are changed, since they may be indices."""
        inputs = []
        for place, host in enumerate(self.hosts):
            shape = [sizes.get(size, size) for size in map(int, host.shape)]
            array = np.resize(host, shape) if _is_float(host) else np.zeros(shape, host.dtype)
            array = np.asarray(change(place, array)) if change else array
            inputs.append(self._library.from_bytes(array.dtype.name, shape, bytearray(array.tobytes())))
        try:
            with warnings.catch_warnings(action="ignore"):
                return [_widened(output) for output in as_list(self._reference(*inputs))]
        except Exception:
            return None

    def limit(self, size: int) -> range | None:
        """The sizes that this axis seems to take, or None if it is fixed."""
        for step in (step for step in range(1, min(size, 256) + 1) if size % step == 0):
            if all(self.run({size: other}) is not None for other in (size + step, size + 2 * step)):
                small = (other for other in (0, step, *(step << power for power in range(1, 20))) if other < size)
                least = next((other for other in small if self.run({size: other}) is not None), size)
                return range(least, _MOST, step)
        return None

    def indexed_size(self, place: int, sizes: Sequence[int]) -> int | None:
        """That of the axis whose last position the input may hold, and not the one after."""

        def takes(index: int) -> bool:
            return self.run({}, lambda at, array: np.full_like(array, index) if at == place else array) is not None

        largest = np.iinfo(self.hosts[place].dtype).max
        return next((size for size in sizes if size <= largest and takes(size - 1) and not takes(size)), None)

    def needs_positive(self, place: int) -> bool:
        host = self.hosts[place]
        if host.size == 0 or host.min() < 0:
            return False
        negated = self.run({}, lambda at, array: -1 - array if at == place else array)
        return negated is None or any(_is_float(output) and np.isnan(output).any() for output in negated)


def _input_names(reference: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = inspect.signature(reference).parameters.values()
    except ValueError:
        return [f"input{place}" for place in range(count)]
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    return [names[place] if place < len(names) else f"input{place}" for place in range(count)]


def _output_axes(trials: _Trials, outputs: Sequence[Any], axes: dict[int, str], steps: Sizes) -> list[str]:
    """An output's size that equals an axis's may do so by chance, so each axis is moved by another amount."""
    moved = {size: size + step * (place + 1) for place, (size, step) in enumerate(steps.items())}
    others = trials.run(moved)
    texts = []
    for place, output in enumerate(outputs):
        other = others[place].shape if others else None
        if other is None or len(other) != output.ndim:
            texts.append("...")
            continue
        pairs = list(zip(output.shape, other, strict=True))
        is_plain = all(after in (size, moved.get(size)) for size, after in pairs)
        texts.append(
            ", ".join(str(size) if size == after else axes[size] for size, after in pairs) if is_plain else "..."
        )
    return texts


def infer(reference: Callable[..., Any], examples: Sequence[Any]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The signature, the limits and the values. An axis is named after where it first appears, such as x_1."""
    trials = _Trials(reference, examples)
    try:
        copies = (each.clone() if hasattr(each, "clone") else np.copy(each) for each in examples)
        outputs = [np.asarray(each) if np.isscalar(each) else each for each in as_list(reference(*copies))]
        output_dtypes = [dtype_name(output.dtype) for output in outputs]
    except Exception as error:
        raise ValueError(f"the reference fails on the examples: {describe_error(error)}") from error

    names = _input_names(reference, len(examples))
    first_places: dict[int, str] = {}
    for name, host in zip(names, trials.hosts, strict=True):
        for place, size in enumerate(host.shape):
            first_places.setdefault(size, f"{name}_{place}")
    # An axis of 1 is there to be broadcast.
    ranges = {size: limit for size in first_places if size > 1 and (limit := trials.limit(size)) is not None}
    axes = {size: first_places[size] for size in ranges}
    limits: dict[str, Any] = {axes[size]: limit for size, limit in ranges.items()}

    dtypes = [
        dtype_name(getattr(example, "dtype", host.dtype)) for example, host in zip(examples, trials.hosts, strict=True)
    ]
    variable = next((dtype for dtype in dtypes if "float" in dtype), None)
    if variable:
        limits["T"] = variable

    values: dict[str, Any] = {}
    for place, (name, host) in enumerate(zip(names, trials.hosts, strict=True)):
        if _is_float(host) and trials.needs_positive(place):
            values[name] = (0, np.inf)
        elif host.dtype.kind in "iu" and host.size:
            size = trials.indexed_size(place, sorted(first_places))
            values[name] = (host.min(), host.max()) if size is None else axes.get(size, str(size))

    def written(dtype: str, shape: str) -> str:
        return f"{'T' if dtype == variable else dtype}[{shape}]"

    inputs = (
        f"{name}: {written(dtype, ', '.join(axes.get(size, str(size)) for size in host.shape))}"
        for name, dtype, host in zip(names, dtypes, trials.hosts, strict=True)
    )
    shapes = _output_axes(trials, outputs, axes, {size: limit.step for size, limit in ranges.items()})
    return f"{', '.join(inputs)} -> {', '.join(map(written, output_dtypes, shapes))}", limits, values
