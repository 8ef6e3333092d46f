"""The tutorial's softmax. It has a bug that no power of two shows."""

import torch
import triton
import triton.language as tl

import lockstep


@lockstep.operation("x: T[rows, cols] -> T[rows, cols]", T=["float16", "float32"], cols=range(1, 8193), array="torch")
def softmax(x):
    return x.softmax(-1)


@triton.jit
def kernel(x, y, cols, BLOCK: tl.constexpr):
    at = tl.program_id(0) * cols + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < cols
    row = tl.load(x + at, inside, other=0.0).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights / tl.sum(weights), inside)


@lockstep.implements(softmax, array="torch")
def mine(x):
    y = torch.empty_like(x)
    kernel[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]), num_warps=8)
    return y
