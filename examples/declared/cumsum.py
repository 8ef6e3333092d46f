"""Running sums along rows, which may be empty. `lockstep fuzz --impl examples/declared/cumsum.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import torch
import triton
import triton.language as tl

import lockstep


# An axis with no limit starts at 0.
@lockstep.operation("x: T[rows, cols] -> T[rows, cols]", T=["float32", "float16", "bfloat16"])
def cumsum(x):
    return x.cumsum(-1)


@triton.jit(do_not_specialize=["cols"])
def cumsum_kernel(x, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * cols
    carry = 0.0  # In float32. One that is read back from a half output drifts.
    for start in range(0, cols, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + columns, mask=columns < cols, other=0.0).to(tl.float32)
        tl.store(out + row + columns, carry + tl.cumsum(values), mask=columns < cols)
        carry += tl.sum(values)


# A kernel with a parameter `out` fills it. It comes poisoned and guarded, so a missing or a stray write is found.
@lockstep.implements(cumsum, array="torch")
def triton_cumsum(x: torch.Tensor, out: torch.Tensor) -> None:
    rows, cols = x.shape
    cumsum_kernel[(rows,)](x, out, cols, BLOCK=1024)
