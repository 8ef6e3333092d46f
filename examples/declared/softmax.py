"""Softmax over rows of any length, in two passes. `lockstep fuzz --impl examples/declared/softmax.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import numpy as np
import torch
import triton
import triton.language as tl

import lockstep


# The reference gets float64, and says only what is computed. No tolerance is given anywhere.
@lockstep.operation("x: T[rows, cols] -> T[rows, cols]", T=["float32", "float16", "bfloat16"], cols=range(1, 200_000))
def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@triton.jit(do_not_specialize=["cols"])
def softmax_kernel(x, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * cols
    # The sum is kept relative to the largest value so far, and rescaled when that grows.
    largest, total = -float("inf"), 0.0
    for start in range(0, cols, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + columns, mask=columns < cols, other=-float("inf")).to(tl.float32)
        grown = tl.maximum(largest, tl.max(values))
        total = total * tl.exp(largest - grown) + tl.sum(tl.exp(values - grown))
        largest = grown
    for start in range(0, cols, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + columns, mask=columns < cols).to(tl.float32)
        tl.store(out + row + columns, tl.exp(values - largest) / total, mask=columns < cols)


@lockstep.implements(softmax, array="torch")
def triton_softmax(x: torch.Tensor) -> torch.Tensor:
    rows, cols = x.shape
    out = torch.empty_like(x)
    softmax_kernel[(rows,)](x, out, cols, BLOCK=1024)
    return out
