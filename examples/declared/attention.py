"""Grouped-query attention with an online softmax. `lockstep fuzz --impl examples/declared/attention.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import numpy as np
import torch
import triton
import triton.language as tl

import lockstep


# Sizes may be arithmetic on axes, and `requires` ties axes together. The queries are the last of the keys' positions.
@lockstep.operation(
    "q: T[heads * group, queries, dim], k: T[heads, keys, dim], v: T[heads, keys, dim]"
    " -> T[heads * group, queries, dim]",
    T=["float32", "float16", "bfloat16"],
    heads=range(1, 5),
    group=[1, 2, 4],
    keys=range(1, 8193),
    dim=range(1, 65),
    causal=[False, True],
    requires="queries <= keys",
)
def attention(q, k, v, causal=False):
    (queries, dim), keys, group = q.shape[1:], k.shape[1], len(q) // len(k)
    scores = q @ k.repeat(group, 0).swapaxes(1, 2) / dim**0.5
    if causal:
        scores = np.where(np.tri(queries, keys, keys - queries, dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights @ v.repeat(group, 0) / weights.sum(-1, keepdims=True)


@triton.jit(do_not_specialize=["group", "queries", "keys", "dim", "lead"])
def attention_kernel(q, k, v, out, group, queries, keys, dim, lead, scale, TILE: tl.constexpr, DIM: tl.constexpr):
    """Query i sees the keys up to i + lead."""
    head = tl.program_id(1).to(tl.int64)
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.arange(0, DIM)[None, :]
    own = (head * queries + rows[:, None]) * dim + features
    is_own = (rows[:, None] < queries) & (features < dim)
    asking = tl.load(q + own, mask=is_own, other=0.0)

    largest = tl.full((TILE,), -float("inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, DIM), tl.float32)
    for start in range(0, tl.minimum(keys, (tl.program_id(0) + 1) * TILE + lead), TILE):
        columns = start + tl.arange(0, TILE)
        theirs = (head // group * keys + columns[:, None]) * dim + features
        is_theirs = (columns[:, None] < keys) & (features < dim)
        scores = tl.dot(asking, tl.trans(tl.load(k + theirs, mask=is_theirs, other=0.0)), input_precision="ieee")
        is_seen = (columns[None, :] < keys) & (columns[None, :] <= rows[:, None] + lead)
        scores = tl.where(is_seen, scores, -float("inf"))
        grown = tl.maximum(largest, tl.max(scores, 1))
        # Scaled after the subtraction: fused with it, the largest of huge scores would not come out as 0.
        weights, fading = tl.exp((scores - grown[:, None]) * scale), tl.exp((largest - grown) * scale)
        values = tl.load(v + theirs, mask=is_theirs, other=0.0)
        # Tensor cores want the weights in the values' dtype. The bound allows for that rounding.
        mixed = tl.dot(weights.to(values.dtype), values, mixed * fading[:, None], input_precision="ieee")
        total = total * fading + tl.sum(weights, 1)
        largest = grown
    tl.store(out + own, mixed / total[:, None], mask=is_own)


@lockstep.implements(attention, array="torch")
def triton_attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
    (heads, queries, dim), keys = q.shape, k.shape[1]
    out = torch.empty_like(q)
    lead = keys - queries if causal else keys
    attention_kernel[(triton.cdiv(queries, 32), heads)](
        q, k, v, out, heads // len(k), queries, keys, dim, lead, dim**-0.5, TILE=32, DIM=64
    )
    return out
