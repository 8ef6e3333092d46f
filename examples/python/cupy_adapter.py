"""CuPy's own operations, for `lockstep fuzz --impl` and `lockstep bench --impl`. They need a GPU.

They are declared as most kernels are. To see where they depart from lockstep's order, take that back:
`--declare '{"nan": true}'`, or for top-k `--declare '{"ties": "lower"}'`. The fuzzer fails bucketize even as declared,
because CuPy's search takes a float32 subnormal for zero.
"""

import functools
import itertools

import cupy

import lockstep

LOCKSTEP_NAME = "cupy"
DTYPES = ["int32", "int64", "float16", "float32", "float64"]
implements = functools.partial(lockstep.implements, array="cupy", dtypes=DTYPES)


@implements("topk", synchronizes=True)
def topk(data: cupy.ndarray, k: int, largest: bool) -> tuple[cupy.ndarray, cupy.ndarray]:
    order = cupy.argsort(data, axis=1)
    best = (order[:, ::-1] if largest else order)[:, :k]
    return cupy.take_along_axis(data, best, axis=1), best


@implements("searchsorted")
def searchsorted(table: cupy.ndarray, queries: cupy.ndarray, side: str) -> cupy.ndarray:
    return cupy.searchsorted(table, queries, side=side)


@implements("bucketize", dtypes="float32")
def bucketize(data: cupy.ndarray, boundaries: cupy.ndarray) -> cupy.ndarray:
    return cupy.searchsorted(boundaries, data, side="right")


@implements("concat")
def concat(*parts: cupy.ndarray, axis: int) -> cupy.ndarray:
    return cupy.concatenate(parts, axis)


@implements("split_v")
def split_v(whole: cupy.ndarray, axis: int, size_splits: list[int]) -> list[cupy.ndarray]:
    rest = whole.shape[axis] - sum(size for size in size_splits if size > 0)
    ends = itertools.accumulate(rest if size == -1 else size for size in size_splits[:-1])
    return [part.copy() for part in cupy.split(whole, list(ends), axis % whole.ndim)]


@implements("where", dtypes=["bool", *DTYPES], synchronizes=True)
def where(mask: cupy.ndarray) -> cupy.ndarray:
    return cupy.argwhere(mask)
