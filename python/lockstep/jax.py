"""JAX's functions, on lockstep's kernels where the arrays lie on a CUDA device. All else goes to JAX.

`from lockstep.jax import top_k` and `import lockstep.jax as jnp` both work.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike, DTypeLike

from lockstep import _native, _operations

__all__ = ["argsort", "concatenate", "digitize", "nonzero", "searchsorted", "sort", "top_k"]

_ORDERED = {name for name in _native.NAMED_DTYPES if name != "bool" and "complex" not in name}


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(f"module 'lockstep.jax' has no attribute {name!r}")
    return getattr(jnp, name)


def _on_cuda(ours: Callable[[], Any], theirs: Callable[[], Any]) -> Any:
    """The device is known only once the program is compiled."""
    jax.eval_shape(theirs)  # Bad input raises what JAX's users expect.
    return jax.lax.platform_dependent(cuda=ours, default=theirs) if _native.HAS_CUDA else theirs()


def _is_ordered(array: Any) -> bool:
    return bool(array.dtype.name in _ORDERED and array.ndim > 0 and array.size < 2**31)


@functools.partial(jax.jit, static_argnames=("k", "axis"))
def top_k(operand: ArrayLike, k: int, *, axis: int = -1) -> tuple[jax.Array, jax.Array]:
    """As `jax.lax.top_k`."""
    x = jnp.asarray(operand)
    theirs = functools.partial(jax.lax.top_k, x, k, axis=axis)

    def ours() -> Any:
        return tuple(_operations.topk(x, k, axis, out_int32=True))

    values, indices = _on_cuda(ours, lambda: tuple(theirs())) if _is_ordered(x) else theirs()
    return values, indices


def _sorted(x: Any, axis: int | None, descending: bool, values: bool) -> Any:
    x, axis = (x.ravel(), 0) if axis is None else (x, axis)
    return _operations.topk(x, x.shape[axis], axis, descending, values=values)


@functools.partial(jax.jit, static_argnames=("axis", "kind", "order", "stable", "descending"))
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
) -> jax.Array:
    """As `jax.numpy.sort`."""
    x = jnp.asarray(a)
    theirs = functools.partial(jnp.sort, x, axis, kind=kind, order=order, stable=stable, descending=descending)
    result: jax.Array = (
        _on_cuda(lambda: _sorted(x, axis, descending, True).values, theirs) if _is_ordered(x) else theirs()
    )
    return result


@functools.partial(jax.jit, static_argnames=("axis", "kind", "order", "stable", "descending", "dtype"))
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """As `jax.numpy.argsort`."""
    x = jnp.asarray(a)
    theirs = functools.partial(
        jnp.argsort, x, axis, kind=kind, order=order, stable=stable, descending=descending, dtype=dtype
    )

    def ours() -> Any:
        return _sorted(x, axis, descending, False).indices.astype(jax.eval_shape(theirs).dtype)

    result: jax.Array = _on_cuda(ours, theirs) if _is_ordered(x) else theirs()
    return result


@functools.partial(jax.jit, static_argnames=("side", "method"))
def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None, *, method: str = "scan"
) -> jax.Array:
    """As `jax.numpy.searchsorted`."""
    theirs = functools.partial(jnp.searchsorted, a, v, side, sorter, method=method)
    table, queries = (jnp.asarray(each, jnp.result_type(a, v)) for each in (a, v))

    def ours() -> Any:
        ordered = table if sorter is None else table[sorter]
        return _operations.searchsorted(ordered, queries, right=side == "right", out_int32=True)

    result: jax.Array = _on_cuda(ours, theirs) if _is_ordered(table) else theirs()
    return result


@functools.partial(jax.jit, static_argnames=("right", "method"))
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False, *, method: str | None = None) -> jax.Array:
    """As `jax.numpy.digitize`."""
    edges, theirs = jnp.asarray(bins), functools.partial(jnp.digitize, x, bins, right, method=method)

    def ours() -> Any:
        ascends = edges[-1] >= edges[0]
        below = searchsorted(jnp.where(ascends, edges, edges[::-1]), x, "left" if right else "right")
        return jnp.where(ascends, below, len(edges) - below)

    result: jax.Array = _on_cuda(ours, theirs) if _is_ordered(edges) and edges.size else theirs()
    return result


@functools.partial(jax.jit, static_argnames=("axis", "dtype"))
def concatenate(arrays: Sequence[ArrayLike], axis: int | None = 0, dtype: DTypeLike | None = None) -> jax.Array:
    """As `jax.numpy.concatenate`."""
    theirs = functools.partial(jnp.concatenate, arrays, axis, dtype)
    whole = jax.eval_shape(theirs)
    if axis is None or isinstance(arrays, jax.Array) or whole.weak_type or whole.dtype.name not in _native.NAMED_DTYPES:
        return theirs()
    result: jax.Array = _on_cuda(
        lambda: _operations.concat([jnp.asarray(x, whole.dtype) for x in arrays], axis), theirs
    )
    return result


@functools.partial(jax.jit, static_argnames="size")
def _nonzero(mask: Any, size: int, fill_value: Any) -> Any:
    def ours() -> Any:
        columns = _operations.where_with_count(mask, size).coordinates.T
        fills = fill_value if isinstance(fill_value, tuple) else [0 if fill_value is None else fill_value] * mask.ndim
        return tuple(
            jnp.where(each < 0, fill, each).astype(each.dtype) for each, fill in zip(columns, fills, strict=True)
        )

    return _on_cuda(ours, functools.partial(jnp.nonzero, mask, size=size, fill_value=fill_value))


def nonzero(
    a: ArrayLike, *, size: int | None = None, fill_value: ArrayLike | tuple[ArrayLike, ...] | None = None
) -> tuple[jax.Array, ...]:
    """As `jax.numpy.nonzero`. Under `jit`, it needs `size`."""
    mask = jnp.asarray(a)
    if mask.ndim == 0 or mask.size == 0 or mask.dtype.name not in _native.NAMED_DTYPES:
        return tuple(jnp.nonzero(a, size=size, fill_value=fill_value))
    return tuple(_nonzero(mask, int(jnp.count_nonzero(mask)) if size is None else size, fill_value))
