"""A Triton top-1 kernel with a planted bug. `lockstep fuzz --impl examples/python/triton_argmax.py` finds it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import torch
import triton
import triton.language as tl

import lockstep


@triton.jit
def argmax_kernel(scores, best, cols, WIDTH: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, WIDTH)
    # The bug: the padding is 0, which beats a row of negative scores. It should be -float("inf").
    values = tl.load(scores + row * cols + columns, mask=columns < cols, other=0.0)
    tl.store(best + row, tl.argmax(values, axis=0))


@lockstep.implements("topk", array="torch", k=1, returns="indices", rows=range(1, 257), cols=range(1, 4097))
def argmax(scores: torch.Tensor) -> torch.Tensor:
    rows, cols = scores.shape
    best = torch.empty((rows, 1), dtype=torch.int32, device=scores.device)
    argmax_kernel[(rows,)](scores, best, cols, WIDTH=triton.next_power_of_2(cols))
    return best
