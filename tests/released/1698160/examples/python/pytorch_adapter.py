"""PyTorch's own operations, for `lockstep fuzz --impl` and `lockstep bench --impl`.

They are declared as most kernels are. To see where they depart from lockstep's order, take that back:
`--declare '{"nan": true}'`, or for top-k `--declare '{"ties": "lower"}'`.
"""

import functools

import torch

import lockstep

LOCKSTEP_NAME = "pytorch"
DTYPES = ["int8", "int16", "int32", "int64", "uint8", "float16", "bfloat16", "float32", "float64"]
implements = functools.partial(lockstep.implements, array="torch", dtypes=DTYPES)


@implements("topk")
def topk(data: torch.Tensor, k: int, largest: bool, sorted: bool) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.topk(data, k, largest=largest, sorted=sorted)


@implements("searchsorted", tables=None)
def searchsorted(table: torch.Tensor, queries: torch.Tensor, side: str, index_dtype: torch.dtype) -> torch.Tensor:
    return torch.searchsorted(table, queries, side=side, out_int32=index_dtype == torch.int32)


# Other dtypes would be compared after a conversion, and not exactly.
@implements("bucketize", dtypes=["float32", "float64"])
def bucketize(data: torch.Tensor, boundaries: torch.Tensor) -> torch.Tensor:
    return torch.bucketize(data, boundaries, out_int32=True, right=True)


@implements("concat")
def concat(*parts: torch.Tensor, axis: int) -> torch.Tensor:
    return torch.cat(parts, axis)


@implements("split_v")
def split_v(whole: torch.Tensor, axis: int, size_splits: list[int]) -> tuple[torch.Tensor, ...]:
    rest = whole.shape[axis] - sum(size for size in size_splits if size > 0)
    return torch.split_with_sizes_copy(whole, [rest if size == -1 else size for size in size_splits], axis)


@implements("dynamic_stitch")
def dynamic_stitch(*inputs: torch.Tensor, rows: int, unique: bool) -> torch.Tensor:
    indices, data = torch.cat(inputs[: len(inputs) // 2]).long(), torch.cat(inputs[len(inputs) // 2 :])
    if unique:
        return data.new_empty((rows, *data.shape[1:])).index_copy_(0, indices, data)
    # PyTorch leaves open which of several writers wins, so each row finds its last one first. Slice 0 is for gaps.
    writers = torch.arange(1, len(indices) + 1, device=indices.device)
    last = indices.new_zeros(rows).scatter_reduce_(0, indices, writers, "amax")
    return torch.cat([data.new_zeros((1, *data.shape[1:])), data])[last]


@implements("dynamic_partition", synchronizes=True)
def dynamic_partition(data: torch.Tensor, ids: torch.Tensor, num_partitions: int) -> tuple[torch.Tensor, ...]:
    return data[torch.argsort(ids, stable=True)].split(torch.bincount(ids, minlength=num_partitions).tolist())


@implements("where", dtypes=["bool", *DTYPES], synchronizes=True)
def where(mask: torch.Tensor) -> torch.Tensor:
    return torch.nonzero(mask)
