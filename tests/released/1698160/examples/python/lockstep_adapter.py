"""lockstep's Python operations on PyTorch tensors, so that `lockstep bench --impl` can time them beside PyTorch's.

Like PyTorch's, they allocate their results, give int64 indices for top-k, and do not wait to check the data.
"""

import functools

import torch

import lockstep

LOCKSTEP_NAME = "lockstep-python"
implements = functools.partial(lockstep.implements, array="torch", strict=True, rejects_bad_input=False)


@implements("topk")
def topk(data: torch.Tensor, k: int, largest: bool, sorted: bool) -> tuple[torch.Tensor, torch.Tensor]:
    return lockstep.topk(data, k, largest=largest, sorted=sorted)


@implements("segmented_topk")
def segmented_topk(
    data: torch.Tensor, offsets: torch.Tensor, k: int, largest: bool, sorted: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    return lockstep.segmented_topk(data, offsets, k, largest, sorted, validate=False)


@implements("searchsorted")
def searchsorted(table: torch.Tensor, queries: torch.Tensor, side: str, index_dtype: torch.dtype) -> torch.Tensor:
    return lockstep.searchsorted(table, queries, right=side == "right", out_int32=index_dtype == torch.int32)


@implements("bucketize")
def bucketize(data: torch.Tensor, boundaries: torch.Tensor) -> torch.Tensor:
    return lockstep.bucketize(data, boundaries, validate=False)


@implements("concat")
def concat(*parts: torch.Tensor, axis: int) -> torch.Tensor:
    return lockstep.concat(parts, axis)


@implements("split_v")
def split_v(whole: torch.Tensor, axis: int, size_splits: list[int]) -> list[torch.Tensor]:
    return lockstep.split_v(whole, size_splits, axis)


@implements("dynamic_stitch")
def dynamic_stitch(*inputs: torch.Tensor, rows: int, unique: bool) -> torch.Tensor:
    half = len(inputs) // 2
    return lockstep.dynamic_stitch(inputs[:half], inputs[half:], rows=rows, unique=unique, validate=False)


@implements("dynamic_partition", synchronizes=True)
def dynamic_partition(data: torch.Tensor, ids: torch.Tensor, num_partitions: int) -> list[torch.Tensor]:
    return lockstep.dynamic_partition(data, ids, num_partitions)


@implements("where", synchronizes=True)
def where(mask: torch.Tensor) -> torch.Tensor:
    return lockstep.where(mask)
