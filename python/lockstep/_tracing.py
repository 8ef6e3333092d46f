"""Lets PyTorch's autograd follow a function that is written in NumPy.

Every call goes to NumPy first, which settles its errors, shapes, dtypes and whatever has no gradient. Only a float
result that depends on a differentiated input is then made again, in PyTorch.
"""

import contextlib
import functools
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lockstep._arrays import library_named

Function = Callable[..., Any]

#: They pick elements of their first argument, and may give a view of it.
_PICKING = re.compile(
    "(array_|[hv])?split|atleast_[123]d|broadcast_to|copy|diagonal|expand_dims|flatten|flip(lr|ud)?|moveaxis|ravel|"
    "repeat|reshape|roll|sliding_window_view|squeeze|swapaxes|take(_along_axis)?|tile|(matrix_)?transpose|unstack"
)
#: They copy elements from anywhere in their arguments, and may put constants between them.
_MIXING = re.compile("append|concatenate|diag|pad|partition|sort|(column_|[hv])?stack|tri[lu]|where")
_CONSTANT = {"empty_like", "full_like", "ones_like", "zeros_like"}
#: What they make may be filled with results later, or is one already.
_MAKERS = ("empty", "full", "ones", "zeros", "array", "asarray", "ascontiguousarray")
_UFUNCS = {"fabs": "abs", "power": "pow", "rint": "round", "conjugate": "conj"}
_REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "amax", "minimum": "amin", "logaddexp": "logsumexp"}
_SCANS = {"add": "cumsum", "multiply": "cumprod", "maximum": "cummax", "minimum": "cummin", "logaddexp": "logcumsumexp"}


class NotCovered(TypeError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f'grad= cannot follow {what} in NumPy; write it otherwise, or the reference with array="torch"'
        )


def _torch() -> Any:
    return library_named("torch").module


def _map(function: Function, nested: Any) -> Any:
    if isinstance(nested, dict):
        return {key: _map(function, value) for key, value in nested.items()}
    if type(nested) in (list, tuple):
        return type(nested)(_map(function, item) for item in nested)
    return function(nested)


def _differentiated(nested: Any) -> list["Traced"]:
    leaves: list[Any] = []
    _map(leaves.append, nested)
    return [leaf for leaf in leaves if isinstance(leaf, Traced) and leaf.memory[0].requires_grad]


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"


def _plain(value: Any) -> Any:
    return value.values() if isinstance(value, Traced) else value


def _tensor(value: Any) -> Any:
    return value.tensor() if isinstance(value, Traced) else _torch().from_numpy(np.array(value, order="C"))


def _traced(tensor: Any) -> "Traced":
    return Traced([tensor.reshape(-1)], np.arange(tensor.numel()).reshape(tuple(tensor.shape)), is_whole=True)


def _constant(value: Any) -> Any:
    return _traced(_tensor(value)) if _is_float(value) else value


class Traced(NDArrayOperatorsMixin):
    """A float array: positions in a flat tensor. Views share `memory`, and a write replaces the tensor in it."""

    def __init__(self, memory: list[Any], positions: np.ndarray, is_whole: bool = False) -> None:
        self.memory, self.positions, self._is_whole = memory, positions, is_whole
        self.shape, self.ndim, self.size = positions.shape, positions.ndim, positions.size
        self.dtype = np.dtype(str(memory[0].dtype).removeprefix("torch."))

    def tensor(self) -> Any:
        flat = self.memory[0]
        return flat.reshape(self.shape) if self._is_whole else flat[_tensor(self.positions)]

    def values(self) -> np.ndarray:
        return np.array(self.memory[0].numpy(force=True)[self.positions])

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        result = self.values().astype(dtype)
        return _traced(self.tensor().to(_tensor(result).dtype)) if _is_float(result) else result

    def __len__(self) -> int:
        return len(self.positions)

    def __bool__(self) -> bool:
        return bool(self.values())

    def __int__(self) -> int:
        return int(self.values())

    def __float__(self) -> float:
        return float(self.__array__())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if _differentiated(self):
            raise NotCovered("a conversion to a plain array or number")
        return np.asarray(self.values(), dtype)

    def __getitem__(self, key: Any) -> Any:
        return self._picked(self.positions[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._write(key, value, accumulate=False)

    def __getattr__(self, name: str) -> Any:
        if name in ("T", "mT"):
            return self._picked(getattr(self.positions, name))
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        if _PICKING.fullmatch(name):
            return lambda *arguments, **keywords: self._picked(getattr(self.positions, name)(*arguments, **keywords))
        if name in ("sort", "partition", "resize", "put") or not callable(getattr(np, name, None)):
            raise NotCovered(f"the attribute {name}")
        return functools.partial(getattr(np, name), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Any, out: Any = (), **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        if name == "add.at" and isinstance(arguments[0], Traced):
            return arguments[0]._write(arguments[1], arguments[2], accumulate=True)
        if out and "where" in keywords:
            mask = keywords.pop("where")
            result = np.where(mask, _call(getattr(ufunc, method), name, arguments, keywords), out[0])
        else:
            result = _call(getattr(ufunc, method), name, arguments, keywords)
        # A sum is a scalar in NumPy, which += does not change.
        if not out or np.ndim(out[0]) == 0:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        name = function.__name__
        if (
            _PICKING.fullmatch(name)
            and arguments
            and arguments[0] is self
            and not _differentiated((arguments[1:], keywords))
        ):
            return _map(self._picked, function(self.positions, *arguments[1:], **keywords))
        if keywords.get("out") is not None:
            raise NotCovered(f"{name} with out=")
        return _call(function, name, arguments, keywords)

    def _picked(self, positions: Any) -> "Traced":
        picked = Traced(self.memory, np.asarray(positions))
        return picked if np.may_share_memory(positions, self.positions) else _traced(picked.tensor())

    def _write(self, key: Any, value: Any, accumulate: bool) -> None:
        positions = _tensor(self.positions[key])
        values = _tensor(value).to(self.memory[0].dtype).expand(positions.shape)
        self.memory[0] = self.memory[0].index_put((positions.reshape(-1),), values.reshape(-1), accumulate)


def _call(function: Function, name: str, arguments: Any, keywords: dict[str, Any]) -> Any:
    result = function(*_map(_plain, arguments), **_map(_plain, keywords))
    if result is None:  # It wrote to a copy.
        raise NotCovered(name)
    has_floats = any(map(_is_float, result if isinstance(result, tuple | list) else [result]))
    if not has_floats or not _differentiated((arguments, keywords)) or (name in _CONSTANT and not _fills(arguments)):
        return _map(_constant, result)
    if _MIXING.fullmatch(name) and keywords.get("mode") not in ("mean", "median", "linear_ramp"):
        return _traced(_mixed(function, arguments, keywords).to(_tensor(result).dtype))
    rule = _rule_for(name)
    if rule is None:
        raise NotCovered(name)
    dtype = _tensor(result).dtype
    try:
        made = rule(lambda value: _tensor(value).to(dtype), *arguments, **keywords)
    except TypeError as error:
        raise NotCovered(f"{name} with these arguments") from error
    return _traced(made.reshape(result.shape))


def _fills(arguments: Sequence[Any]) -> bool:
    return bool(_differentiated(tuple(arguments[1:])))


def _mixed(function: Function, arguments: Any, keywords: dict[str, Any]) -> Any:
    """Each element travels through NumPy with its number as its imaginary part, which is 0 for a constant."""
    torch = _torch()
    sources = [torch.zeros(1)]

    def numbered(value: Any) -> Any:
        if not isinstance(value, Traced):
            return value
        tagged = value.values().astype(np.complex128)
        tagged.imag = sum(map(len, sources)) + np.arange(value.size).reshape(value.shape)
        sources.append(value.tensor().reshape(-1))
        return tagged

    result = function(*_map(numbered, arguments), **_map(numbered, keywords))
    numbers = _tensor(result.imag.astype(np.int64))
    return torch.where(numbers > 0, torch.cat(sources)[numbers], _tensor(result.real))


def _reduction(reduce: Function, usual_axis: int | None = None) -> Function:
    """`reduce` works along the last axis. The caller gives the result its shape, so `keepdims` needs no care."""

    def rule(
        tensor: Function, array: Any, axis: Any = usual_axis, *, dtype: Any = None, keepdims: bool = False, **rest: Any
    ) -> Any:
        source = tensor(array)
        axes = tuple(range(source.ndim)) if axis is None else tuple(np.atleast_1d(axis).tolist())
        kept = source.ndim - len(axes)
        source = source.movedim(axes, tuple(range(kept, source.ndim)))
        rows = source.reshape(*source.shape[:kept], math.prod(source.shape[kept:]))
        if "initial" in rest:
            rows = _torch().cat([rows, tensor(rest.pop("initial")).expand(*rows.shape[:-1], 1)], -1)
        return reduce(rows, -1, **rest)

    return rule


def _scan(scan: Function, usual_axis: int | None = None) -> Function:
    def rule(tensor: Function, array: Any, axis: int | None = usual_axis, dtype: Any = None) -> Any:
        result = scan(tensor(array).reshape(-1), 0) if axis is None else scan(tensor(array), axis)
        return result[0] if isinstance(result, tuple) else result

    return rule


def _clip(tensor: Function, array: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    ends = (min if a_min is None else a_min, max if a_max is None else a_max)
    return tensor(array).clamp(*(end if end is None else tensor(end) for end in ends))


def _norm(tensor: Function, array: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    return _torch().linalg.norm(tensor(array), ord, axis)


def _dot(tensor: Function, a: Any, b: Any) -> Any:
    a, b = tensor(a), tensor(b)
    return _torch().tensordot(a, b, ([-1], [max(b.ndim - 2, 0)])) if a.ndim and b.ndim else a * b


@functools.cache
def _rule_for(name: str) -> Function | None:
    """A rule takes a function that makes a tensor of the result's dtype, and then NumPy's arguments."""
    torch = _torch()

    def variance(rows: Any, axis: int, ddof: int = 0) -> Any:
        return (rows - rows.mean(axis, keepdim=True)).square().sum(axis) / (rows.shape[axis] - ddof)

    rules: dict[str, Function] = {
        **{each: _reduction(getattr(torch, each)) for each in ("sum", "prod", "mean", "amax", "amin")},
        **{f"{ufunc}.reduce": _reduction(getattr(torch, each), 0) for ufunc, each in _REDUCTIONS.items()},
        **{f"{ufunc}.accumulate": _scan(getattr(torch, each), 0) for ufunc, each in _SCANS.items()},
        "max": _reduction(torch.amax),
        "min": _reduction(torch.amin),
        "var": _reduction(variance),
        "std": _reduction(lambda *arguments, **keywords: variance(*arguments, **keywords).sqrt()),
        "cumsum": _scan(torch.cumsum),
        "cumprod": _scan(torch.cumprod),
        "clip": _clip,
        "norm": _norm,
        "dot": _dot,
        "outer": lambda tensor, a, b: tensor(a).reshape(-1, 1) * tensor(b).reshape(-1),
        "tensordot": lambda tensor, a, b, axes=2: torch.tensordot(tensor(a), tensor(b), axes),
        "einsum": lambda tensor, text, *arrays, optimize=False: torch.einsum(text, *map(tensor, arrays)),
        "round": lambda tensor, array, decimals=0: tensor(array).round(decimals=decimals),
    }
    if name in rules:
        return rules[name]
    # SciPy's special functions are ufuncs too.
    is_ufunc = isinstance(getattr(np, name, None), np.ufunc) and hasattr(torch, _UFUNCS.get(name, name))
    same = getattr(torch, _UFUNCS.get(name, name)) if is_ufunc else getattr(torch.special, name, None)
    return same and (lambda tensor, *arrays, dtype=None: same(*map(tensor, arrays)))


@contextlib.contextmanager
def _making_traced_arrays() -> Iterator[None]:
    """NumPy offers no hook for these. Libraries, which call them too, get plain arrays."""

    def maker(name: str, real: Function) -> Function:
        @functools.wraps(real)
        def make(*arguments: Any, **keywords: Any) -> Any:
            caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
            # A module that is first imported meanwhile may keep this function.
            if getattr(np, name) is real or caller in ("numpy", "scipy", "torch", "lockstep"):
                return real(*arguments, **keywords)
            if not arguments or not _differentiated(arguments[0]):
                return _constant(real(*arguments, **keywords))
            dtype = real(*_map(_plain, arguments), **keywords).dtype
            array = arguments[0] if isinstance(arguments[0], Traced) else np.stack(arguments[0])
            return array if name != "array" and dtype == array.dtype else array.astype(dtype)

        return make

    makers: dict[str, Any] = {name: maker(name, getattr(np, name)) for name in _MAKERS}
    with mock.patch.multiple(np, **makers):
        yield


def run_on_tensors(function: Callable[..., list[Any]], tensors: Sequence[Any]) -> list[Any]:
    """The function gets what behaves as NumPy's arrays, and its results come back as tensors."""
    arrays = [_traced(each) if each.is_floating_point() else each.numpy(force=True) for each in tensors]
    with _making_traced_arrays():
        outputs = function(*arrays)
    return [_tensor(output) for output in outputs]
