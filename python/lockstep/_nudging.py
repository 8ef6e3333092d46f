"""Runs a reference with every intermediate result moved a little, as rounding would move it.

That shows the judge where a formula cancels, as `1 + erf(x)` does. Only the harness's probes import this.
"""

import functools
import random
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from unittest import mock

import numpy as np

# These hold in both libraries, by the name of a ufunc or an ATen operator.
#: They pick or move values, and round none.
_EXACT = re.compile(
    "abs|absolute|[af]?(max|min)|cat|clamp.*|clip|clone|constant_pad_nd|copy|copysign|cum(max|min)|embedding|.*empty.*|"
    "fabs|.*fill|flip|.*full.*|gather|index|index_(put|select)|(max|min)imum|neg|negative|positive|relu|repeat|roll|"
    "scalar_tensor|scatter|sort|stack|topk|tri[lu]|where|_to_copy"
)
#: Kernels compute them in ways whose error near 0 is absolute: `exp(x) - 1`, `log(1 + x)`, a GPU's quick sine.
_ABSOLUTE = re.compile(
    "binary_cross_entropy.*|cos|elu|erf|expm1|log1p|logaddexp|log_sigmoid_forward|_log_softmax|logsumexp|sin|softplus|tanh"
)
#: Single operators of PyTorch that multiply their first argument by a gate which cancels, such as `1 + erf(x)`.
_GATED = re.compile("(gelu|mish|silu)_backward|gelu|mish")
#: A few roundings in float32.
_FLOAT32_NUDGE = 2.0**-21


class _Noise:
    def __init__(self, nudge: float, seed: int) -> None:
        self._nudge = nudge
        self._random = random.Random(seed)

    def shift(self, xp: Any, values: Any, operation: str, from_data: bool, hidden: Any = 0) -> Any:
        """What to add to float64 values. Equal values move alike, and whole ones stay, since they are mostly exact.

        What is not made from the float inputs, such as a table of angles, is computed in float32 at worst.
        `hidden` is the size of what was rounded inside the operation.
        """
        bits = values.view(xp.int64)
        hashed = (bits ^ (bits >> 29)) * (self._random.getrandbits(63) | 1)
        fine = min(self._nudge, _FLOAT32_NUDGE)
        reach = (abs(values) + hidden) * (self._nudge if from_data else fine)
        if _ABSOLUTE.fullmatch(operation):
            reach = reach + fine
        return xp.where(values == xp.floor(values), 0, reach * 2.0**-63 * hashed)


def _map(function: Callable[[Any], Any], nested: Any) -> Any:
    if isinstance(nested, dict):
        return {key: _map(function, value) for key, value in nested.items()}
    if isinstance(nested, list | tuple):
        return getattr(type(nested), "_make", type(nested))([_map(function, item) for item in nested])
    return function(nested)


def _leaves(nested: Any) -> list[Any]:
    leaves: list[Any] = []
    _map(leaves.append, nested)
    return leaves


class _Watched(np.ndarray):
    """An array whose results are nudged, and watched in their turn."""

    noise: _Noise

    def __array_ufunc__(self, *given: Any, **keywords: Any) -> Any:
        ufunc, method, *arguments = given
        return self._call(getattr(ufunc, method), tuple(arguments), keywords, ufunc.__name__)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function in (np.dot, np.einsum, np.inner):
            return self._call(function, arguments, keywords, function.__name__)
        # The rest is made of ufuncs or moves data, but may drop the subclass.
        result = super().__array_function__(function, types, arguments, keywords)
        return _map(functools.partial(_watch, kind=_kind_of((arguments, keywords))), result)

    def _call(self, function: Any, arguments: Any, keywords: Any, name: str) -> Any:
        kind = _kind_of((arguments, keywords))

        def moved(result: Any) -> Any:
            result = _watch(result, kind)
            if isinstance(result, _Watched) and result.dtype.kind == "f" and not _EXACT.fullmatch(name):
                plain = _unwatch(result)
                plain += self.noise.shift(np, plain.astype(np.float64, copy=False), name, kind is _WatchedData)
            return result

        return _map(moved, function(*_map(_unwatch, arguments), **_map(_unwatch, keywords)))


class _WatchedData(_Watched):
    """One that is made from the float inputs."""


def _kind_of(arguments: Any) -> type[_Watched]:
    return _WatchedData if any(isinstance(leaf, _WatchedData) for leaf in _leaves(arguments)) else _Watched


def _watch(value: Any, kind: type[_Watched]) -> Any:
    is_array = type(value) is np.ndarray or isinstance(value, np.floating | _Watched)
    return np.asarray(value).view(kind) if is_array else value


def _unwatch(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, _Watched) else value


def _run_numpy(call: Callable[..., Any], arrays: Sequence[Any], noise: _Noise) -> Any:
    _Watched.noise = noise
    watched = [_watch(array, _WatchedData if array.dtype.kind == "f" else _Watched) for array in arrays]
    arange = np.arange
    # Positions start there, and no input leads to them.
    with mock.patch.object(np, "arange", lambda *a, **k: _watch(arange(*a, **k), _Watched)), np.errstate(all="ignore"):
        return _map(_unwatch, call(*watched))


@functools.cache
def _torch_mode() -> Any:
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode

    def floats(nested: Any) -> list[Any]:
        return [leaf for leaf in _leaves(nested) if isinstance(leaf, torch.Tensor) and leaf.is_floating_point()]

    class Nudging(TorchDispatchMode):  # type: ignore[misc]
        def __init__(self, arrays: Sequence[Any], noise: _Noise) -> None:
            super().__init__()
            self.noise = noise
            self.data = weakref.WeakSet(tensor.untyped_storage() for tensor in floats(arrays))

        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # To skip it, PyTorch would first import it, which takes seconds.

        def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
            result = operator(*arguments, **(keywords or {}))
            name = operator.overloadpacket.__name__.removesuffix("_")
            given = {tensor.untyped_storage() for tensor in floats((arguments, keywords))}
            from_data = any(storage in self.data for storage in given)
            writes = operator._schema.is_mutable and torch.Tag.inplace_view not in operator.tags
            for tensor in floats(result):
                if from_data:
                    self.data.add(tensor.untyped_storage())
                if not _EXACT.fullmatch(name) and (writes or tensor.untyped_storage() not in given):
                    values = tensor.detach()
                    hidden = abs(arguments[0].detach()) / 2 if _GATED.fullmatch(name) else 0
                    values += self.noise.shift(torch, values.double(), name, from_data, hidden)
            return result

    return Nudging


def run_nudged(
    function: Callable[..., Any], arrays: Sequence[Any], keywords: Mapping[str, Any], nudge: float, seed: int
) -> Any:
    """The function's result with each intermediate moved by up to `nudge` of itself, or None if it cannot run so."""
    call, noise = functools.partial(function, **keywords), _Noise(nudge, seed)
    try:
        if all(isinstance(array, np.ndarray | np.generic) for array in arrays):
            return _run_numpy(call, arrays, noise)
        with _torch_mode()(list(arrays), noise):
            return call(*arrays)
    except Exception:  # It ran plainly, so the nudging is at fault, and the judge has other means.
        return None
