"""The shapes and dtypes that the kernels fill, for arrays of any library. Sizes may be PyTorch's symbolic ones.

Bad input gets some small shapes, and is left for the kernels to reject. python/native/torch_kernels.cpp has the same
rules in C++.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

from lockstep import _native

#: A shape, and an input's dtype or the name of one.
OutputType = tuple[tuple[Any, ...], Any]

_INT32, _INT64 = (_native.DTYPES.index(name) for name in ("int32", "int64"))


def index_code(out_int32: bool) -> int:
    """The attribute `index_dtype`."""
    return _INT32 if out_int32 else _INT64


def selecting(k: int, largest: bool, is_sorted: bool, out_int32: bool, values: bool) -> dict[str, int]:
    """The attributes of topk and segmented_topk."""
    return {
        "k": operator.index(k),
        "largest": 1 if largest else 0,
        "sorted": 1 if is_sorted else 0,
        "index_dtype": index_code(out_int32),
        "values": 1 if values else 0,
    }


def _size(size: Any, most: Any = None) -> Any:
    """Comparing a symbolic size would tie a graph to it."""
    is_bad = isinstance(size, int) and (size < 0 or (isinstance(most, int) and size > most))
    return 0 if is_bad else size


def _with_extent(shape: Sequence[Any], axis: int, extent: Any) -> tuple[Any, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def output_types(op: str, inputs: Sequence[Any], attributes: dict[str, Any]) -> list[OutputType]:
    first, last = inputs[0], inputs[-1]
    shape, indices = tuple(first.shape), _native.DTYPES[attributes.get("index_dtype", _INT32)]
    match op:
        case "topk" | "segmented_topk":
            if op == "topk":
                rows, k = shape[:-1], _size(attributes["k"], shape[-1])
            else:
                rows, k = (_size(last.shape[0] - int(last.ndim == 1)) if last.ndim else 0,), _size(attributes["k"])
            return [((*rows, k if attributes["values"] else 0), first.dtype), ((*rows, k), indices)]
        case "searchsorted":
            return [(tuple(last.shape), indices)]
        case "bucketize":
            return [(shape, "int32")]
        case "concat":
            axis = attributes["axis"]
            return [(_with_extent(shape, axis, sum(x.shape[axis] for x in inputs if x.ndim > axis)), first.dtype)]
        case "split_v":
            axis, sizes = attributes["axis"], attributes["size_splits"]
            rest = shape[axis] - sum(map(_size, sizes))
            extents = (rest if isinstance(size, int) and size == -1 else size for size in sizes)
            is_too_much = isinstance(rest, int) and rest < 0
            return [(_with_extent(shape, axis, 0 if is_too_much else _size(each)), first.dtype) for each in extents]
        case "dynamic_stitch":
            data = inputs[len(inputs) // 2]
            if attributes.get("guesses"):
                count = sum(math.prod(each.shape) for each in inputs[: len(inputs) // 2])
                return [((count, *data.shape[first.ndim :]), data.dtype), ((), "int64")]
            return [((_size(attributes["rows"]), *data.shape[first.ndim :]), data.dtype)]
        case "dynamic_partition":
            offsets = _size(attributes["num_partitions"], 2**31 - 1) + 1
            return [((math.prod(last.shape), *shape[last.ndim :]), first.dtype), ((offsets,), "int64")]
        case _:
            return [((_size(attributes["capacity"]), first.ndim), "int64"), ((), "int64")]
