"""RMSNorm, with an attribute. `lockstep fuzz --impl examples/declared/rms_norm.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import numpy as np
import torch
import triton
import triton.language as tl

import lockstep


# A parameter after the inputs is an attribute. With no limit it would keep its default.
@lockstep.operation(
    "x: T[rows, cols], w: T[cols] -> T[rows, cols]",
    T=["float32", "float16", "bfloat16"],
    cols=range(1, 200_000),
    eps=[1e-6, 1e-5],
)
def rms_norm(x, w, eps=1e-6):
    return x * w / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


@triton.jit(do_not_specialize=["cols"])
def rms_norm_kernel(x, w, out, cols, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * cols
    squares = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, cols, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        # Widen first: the square of 256 does not fit float16.
        values = tl.load(x + row + columns, mask=columns < cols, other=0.0).to(tl.float32)
        squares += values * values
    scale = tl.rsqrt(tl.sum(squares) / cols + eps)
    for start in range(0, cols, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + columns, mask=columns < cols).to(tl.float32)
        weights = tl.load(w + columns, mask=columns < cols).to(tl.float32)
        tl.store(out + row + columns, values * scale * weights, mask=columns < cols)


@lockstep.implements(rms_norm, array="torch")
def triton_rms_norm(x: torch.Tensor, w: torch.Tensor, eps: float) -> torch.Tensor:
    rows, cols = x.shape
    out = torch.empty_like(x)
    rms_norm_kernel[(rows,)](x, w, out, cols, eps, BLOCK=1024)
    return out
