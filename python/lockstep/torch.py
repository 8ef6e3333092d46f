"""PyTorch's functions, on lockstep's kernels where those are faster. All else, bad input too, goes to PyTorch.

`from lockstep.torch import topk` and `import lockstep.torch as torch` both work.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import torch

from lockstep import _native, _operations

__all__ = ["argsort", "bucketize", "cat", "nonzero", "searchsorted", "sort", "topk"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ORDERED = {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
_ORDERED |= {torch.float16, torch.bfloat16, torch.float32, torch.float64}
_MOVED = _ORDERED | {torch.bool, torch.complex64, torch.complex128}
_PLAIN = (torch.Tensor, torch.nn.Parameter)

#: The elements from which ours is faster by the wall clock, as benchmarks/everyday_calls.py shows them.
_LEAST = {
    "topk": 2**14,
    "topk of one, or across rows": 2**22,
    "with gradient": 2**24,
    "sort": 2**18,
    "search": 4 * 10**6,
    "part of cat": 2**22,
    "nonzero": 2**25,
}
#: PyTorch sorts longer rows faster.
_LONGEST_SORTED = 4096


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module 'lockstep.torch' has no attribute {name!r}")
    return getattr(torch, name)


def _is_faster(kind: str, tensor: Any, has_a_good_shape: bool = True) -> bool:
    return bool(has_a_good_shape and tensor.numel() >= _LEAST[kind] and tensor.is_cuda and _native.HAS_CUDA)


def _takes(kind: str, tensor: Any, dtypes: set[Any] = _ORDERED) -> bool:
    return (
        type(tensor) in _PLAIN
        and _is_faster(kind, tensor)
        and tensor.dtype in dtypes
        and tensor.layout == torch.strided
        and tensor.ndim > 0
        and not tensor.is_nested
    )


def _is_like(tensor: Any, other: Any) -> bool:
    return type(tensor) in _PLAIN and tensor.dtype == other.dtype and tensor.layout == other.layout


def _instead_of(theirs: _Function, kind: str, place: int = 0) -> Callable[[Callable[..., Any]], _Function]:
    """Ours returns None to leave a call to PyTorch, and never sees one with other keywords, such as `out`.

    Nor does it see one whose argument at `place` is too small for `kind`, since each step shows in those calls' time.
    """
    is_list = kind == "part of cat"

    def decorate(ours: Callable[..., Any]) -> _Function:
        known = frozenset(inspect.signature(ours).parameters)

        @functools.wraps(ours)
        def either(*arguments: Any, **keywords: Any) -> Any:
            try:
                is_small = (arguments[place][0] if is_list else arguments[place]).numel() < _LEAST[kind]
            except (AttributeError, LookupError, TypeError):
                is_small = False
            if is_small:
                return theirs(*arguments, **keywords)
            try:
                result = ours(*arguments, **keywords) if known.issuperset(keywords) else None
            except (TypeError, ValueError):  # PyTorch either takes the call, or raises what its users expect.
                result = None
            return theirs(*arguments, **keywords) if result is None else result

        either.__doc__ = theirs.__doc__
        return cast(_Function, either)

    return decorate


def _winners(input: Any, k: int, dim: int, largest: bool, is_sorted: bool = True) -> list[Any]:
    return [each.contiguous() for each in _operations.topk(input, k, dim, largest, is_sorted)]


def _needs_gradient(tensor: Any) -> bool:
    return bool(tensor.requires_grad and torch.is_grad_enabled())


def _is_last(dim: int, tensor: Any) -> bool:
    return dim in (-1, tensor.ndim - 1)


@_instead_of(torch.topk, "topk")
def topk(input: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not _takes("topk", input) or (_needs_gradient(input) and not _is_faster("with gradient", input)):
        return None
    if (k == 1 or not _is_last(dim, input)) and not _is_faster("topk of one, or across rows", input):
        return None
    return torch.return_types.topk(_winners(input, k, dim, largest, sorted))


def _sorts(input: Any, dim: int) -> bool:
    # PyTorch gives its results the input's strides.
    if not _takes("sort", input) or not -input.ndim <= dim < input.ndim or not input.is_contiguous():
        return False
    is_short = _is_last(dim, input) and input.shape[-1] <= _LONGEST_SORTED
    return _is_faster("with gradient" if _needs_gradient(input) else "sort", input, is_short)


@_instead_of(torch.sort, "sort")
def sort(input: Any, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Any:
    return torch.return_types.sort(_winners(input, input.shape[dim], dim, descending)) if _sorts(input, dim) else None


@_instead_of(torch.argsort, "sort")
def argsort(input: Any, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    if not _sorts(input, dim):
        return None
    return _operations.topk(input.detach(), input.shape[dim], dim, descending, values=False).indices.contiguous()


def _search(table: Any, queries: Any, **options: Any) -> Any:
    # PyTorch rounds two dtypes to a common one, where we compare them exactly.
    is_ours = _takes("search", queries) and _is_like(table, queries)
    return _operations.searchsorted(table, queries, **options) if is_ours else None


@_instead_of(torch.searchsorted, "search", 1)
def searchsorted(
    sorted_sequence: Any, input: Any, *, out_int32: bool = False, right: bool = False, side: str | None = None
) -> Any:
    return _search(sorted_sequence, input, out_int32=out_int32, right=right, side=side)


@_instead_of(torch.bucketize, "search")
def bucketize(input: Any, boundaries: Any, *, out_int32: bool = False, right: bool = False) -> Any:
    return _search(boundaries, input, out_int32=out_int32, right=right) if getattr(boundaries, "ndim", 0) == 1 else None


@_instead_of(torch.cat, "part of cat")
def cat(tensors: Sequence[Any], dim: int = 0) -> Any:
    if not isinstance(tensors, list | tuple) or not tensors or not _takes("part of cat", tensors[0], _MOVED):
        return None
    rank = tensors[0].ndim
    if not all(_is_like(each, tensors[0]) and each.ndim == rank for each in tensors) or not -rank <= dim < rank:
        return None
    # Whole tensors, end to end, PyTorch joins at the speed of a copy.
    if not all(_is_faster("part of cat", each, dim % rank > 0 and not _needs_gradient(each)) for each in tensors):
        return None
    if rank not in (4, 5) or all(each.stride(1) != 1 for each in tensors):
        return _operations.concat(tensors, dim) if all(each.is_contiguous() for each in tensors) else None
    parts = [each.movedim(1, -1) for each in tensors]
    if not all(part.is_contiguous() and not each.is_contiguous() for part, each in zip(parts, tensors, strict=True)):
        return None
    return _operations.concat(parts, [0, *range(2, rank), 1].index(dim % rank)).movedim(-1, 1)


@_instead_of(torch.nonzero, "nonzero")
def nonzero(input: Any, *, as_tuple: bool = False) -> Any:
    if not _takes("nonzero", input, _MOVED):
        return None
    coordinates = _operations.where(input)
    return coordinates.unbind(1) if as_tuple else coordinates
