"""PyTorch's functions, on lockstep's kernels where those are faster. All else, bad input too, goes to PyTorch.

`from lockstep.torch import topk` and `import lockstep.torch as torch` both work.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import torch

from lockstep import _native, _operations
from lockstep._call import all_coordinates
from lockstep._outputs import index_code
from lockstep._torch_kernels import PLAIN, are_what_they_hold, is_unwatched, launch

__all__ = ["argsort", "bucketize", "cat", "nonzero", "searchsorted", "sort", "topk"]

_Call = Callable[..., Any]
_Front = Callable[[_Call, _Call], _Call]
_Function = TypeVar("_Function", bound=_Call)

_ORDERED = {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
_ORDERED |= {torch.float16, torch.bfloat16, torch.float32, torch.float64}
_MOVED = _ORDERED | {torch.bool, torch.complex64, torch.complex128}
_INT32, _INT64 = index_code(True), index_code(False)
# Looked up once, since each attribute of `torch` shows in a small call's time.
_STRIDED, _is_grad_enabled = torch.strided, torch.is_grad_enabled
_TopK, _Sorted = torch.return_types.topk, torch.return_types.sort

#: The elements from which ours is faster by the wall clock, as benchmarks/everyday_calls.py shows them.
_LEAST = {
    "topk": 2**14,
    "topk of one": 2**18,
    "topk across rows": 2**22,
    "with gradient": 2**23,
    "sort": 2,
    "search": 4 * 10**6,
    "part of cat": 2**22,
    "nonzero": 2**24,
}


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module 'lockstep.torch' has no attribute {name!r}")
    return getattr(torch, name)


def _is_faster(tensor: Any, has_a_good_shape: bool = True) -> bool:
    return has_a_good_shape and tensor.is_cuda and _native.HAS_CUDA


def _takes(tensor: Any, dtypes: set[Any] = _ORDERED) -> bool:
    return (
        type(tensor) in PLAIN
        and _is_faster(tensor)
        and tensor.dtype in dtypes
        and tensor.layout is _STRIDED
        and tensor.ndim > 0
        and not tensor.is_nested
    )


def _is_like(tensor: Any, other: Any) -> bool:
    return type(tensor) in PLAIN and tensor.dtype == other.dtype and tensor.layout is _STRIDED and not tensor.is_nested


def _needs_gradient(tensor: Any) -> bool:
    return bool(tensor.requires_grad and _is_grad_enabled())


def _instead_of(theirs: _Function, front: _Front) -> Callable[[_Call], _Function]:
    """Ours returns None to leave a call to PyTorch, and never sees one with other keywords, such as `out`."""

    def decorate(ours: _Call) -> _Function:
        known = frozenset(inspect.signature(ours).parameters)

        def attempt(*arguments: Any, **keywords: Any) -> Any:
            # PyTorch either takes a call that raises here, or raises what its users expect.
            try:
                if known.issuperset(keywords) and (result := ours(*arguments, **keywords)) is not None:
                    return result
            except (AttributeError, LookupError, TypeError, ValueError):
                pass
            return theirs(*arguments, **keywords)

        either = functools.update_wrapper(front(theirs, attempt), ours)
        either.__doc__ = theirs.__doc__
        return cast(_Function, either)

    return decorate


# A front passes small calls straight on. Each spells its test out, since one more call in Python would cost them 1%.


def _by_size(kind: str, place: int, theirs: _Call, attempt: _Call) -> _Call:
    def either(*arguments: Any, **keywords: Any) -> Any:
        try:
            chosen = theirs if arguments[place].numel() < _LEAST[kind] else attempt
        except (AttributeError, LookupError):
            chosen = attempt
        return chosen(*arguments, **keywords) if keywords else chosen(*arguments)

    return either


def _by_first_part(theirs: _Call, attempt: _Call) -> _Call:
    def either(*arguments: Any, **keywords: Any) -> Any:
        try:
            chosen = theirs if arguments[0][0].numel() < _LEAST["part of cat"] else attempt
        except (AttributeError, LookupError, TypeError):
            chosen = attempt
        return chosen(*arguments, **keywords) if keywords else chosen(*arguments)

    return either


def _by_size_and_k(theirs: _Call, attempt: _Call) -> _Call:
    def either(*arguments: Any, **keywords: Any) -> Any:
        try:
            # With k = 1, PyTorch has nothing to sort, and so one launch fewer.
            if (keywords["k"] if "k" in keywords else arguments[1]) == 1:
                kind = "topk of one"
            else:
                kind = "with gradient" if arguments[0].requires_grad and _is_grad_enabled() else "topk"
            chosen = theirs if arguments[0].numel() < _LEAST[kind] else attempt
        except (AttributeError, LookupError):
            chosen = attempt
        return chosen(*arguments, **keywords) if keywords else chosen(*arguments)

    return either


def _winners(input: Any, k: int, dim: int, largest: bool, is_sorted: bool = True, values: bool = True) -> Any:
    if dim not in (-1, input.ndim - 1) or not is_unwatched() or input.is_neg():
        return [each.contiguous() for each in _operations.topk(input, k, dim, largest, is_sorted, values=values)]
    if not values or not _needs_gradient(input):
        return launch("topk", [input], k, largest, is_sorted, _INT64, values, False, "auto")
    indices = launch("topk", [input], k, largest, is_sorted, _INT64, False, False, "auto")[1]
    return input.gather(-1, indices), indices


def _selects(input: Any, dim: int) -> bool:
    if not _takes(input):
        return False
    if _needs_gradient(input) and input.numel() < _LEAST["with gradient"]:
        return False
    return dim in (-1, input.ndim - 1) or input.numel() >= _LEAST["topk across rows"]


@_instead_of(torch.topk, _by_size_and_k)
def topk(input: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    return _TopK(_winners(input, k, dim, largest, sorted)) if _selects(input, dim) else None


def _sorts(input: Any, dim: int) -> bool:
    # PyTorch gives its results the input's strides.
    return _selects(input, dim) and input.is_contiguous() and _is_faster(input, dim in (-1, input.ndim - 1))


@_instead_of(torch.sort, functools.partial(_by_size, "sort", 0))
def sort(input: Any, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Any:
    return _Sorted(_winners(input, input.shape[dim], dim, descending)) if _sorts(input, dim) else None


@_instead_of(torch.argsort, functools.partial(_by_size, "sort", 0))
def argsort(input: Any, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    return _winners(input, input.shape[dim], dim, descending, values=False)[1] if _sorts(input, dim) else None


def _search(table: Any, queries: Any, right: bool, out_int32: bool) -> Any:
    # PyTorch rounds two dtypes to a common one, where we compare them exactly.
    if not _takes(queries) or not _is_like(table, queries):
        return None
    if not is_unwatched() or table.is_neg() or queries.is_neg():
        return _operations.searchsorted(table, queries, right=right, out_int32=out_int32)
    return launch("searchsorted", [table, queries], right, _INT32 if out_int32 else _INT64, False, "auto")[0]


@_instead_of(torch.searchsorted, functools.partial(_by_size, "search", 1))
def searchsorted(
    sorted_sequence: Any, input: Any, *, out_int32: bool = False, right: bool = False, side: str | None = None
) -> Any:
    is_clear = side is None or side == "right" or (side == "left" and not right)
    return _search(sorted_sequence, input, right or side == "right", out_int32) if is_clear else None


@_instead_of(torch.bucketize, functools.partial(_by_size, "search", 0))
def bucketize(input: Any, boundaries: Any, *, out_int32: bool = False, right: bool = False) -> Any:
    return _search(boundaries, input, right, out_int32) if boundaries.ndim == 1 else None


def _joined(parts: Sequence[Any], dim: int) -> Any:
    if is_unwatched() and are_what_they_hold(parts):
        return launch("concat", list(parts), dim, False, "auto")[0]
    is_alike = all(_is_like(each, parts[0]) and each.ndim == parts[0].ndim for each in parts)
    return _operations.concat(parts, dim) if is_alike else None


@_instead_of(torch.cat, _by_first_part)
def cat(tensors: Sequence[Any], dim: int = 0) -> Any:
    if not isinstance(tensors, list | tuple) or not _takes(first := tensors[0], _MOVED):
        return None
    rank = first.ndim
    # Whole tensors, end to end, PyTorch joins at the speed of a copy.
    if not -rank <= dim < rank or not _is_faster(first, dim % rank > 0):
        return None
    if not all(type(each) in PLAIN and each.layout is _STRIDED and not _needs_gradient(each) for each in tensors):
        return None
    if rank not in (4, 5) or all(each.stride(1) != 1 for each in tensors):
        return _joined(tensors, dim % rank) if all(each.is_contiguous() for each in tensors) else None
    parts = [each.movedim(1, -1) for each in tensors]
    if not all(part.is_contiguous() and not each.is_contiguous() for part, each in zip(parts, tensors, strict=True)):
        return None
    whole = _joined(parts, [0, *range(2, rank), 1].index(dim % rank))
    return whole if whole is None else whole.movedim(-1, 1)


@_instead_of(torch.nonzero, functools.partial(_by_size, "nonzero", 0))
def nonzero(input: Any, *, as_tuple: bool = False) -> Any:
    if not _takes(input, _MOVED):
        return None
    # A sign or a conjugation that is still to be applied makes no element zero.
    if is_unwatched():
        find = functools.partial(launch, "where", [input.contiguous()])
        coordinates = all_coordinates(lambda most: find(most, False, False, "auto"), input.numel(), torch.clone)
    else:
        coordinates = _operations.where(input)
    return coordinates.unbind(1) if as_tuple else coordinates
