"""A tiled matrix product. `lockstep fuzz --impl examples/declared/matmul.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import torch
import triton
import triton.language as tl

import lockstep


# An axis that is named twice has one size, and shrinks in both places.
@lockstep.operation("a: T[m, k], b: T[k, n] -> T[m, n]", T=["float32", "float16", "bfloat16"])
def matmul(a, b):
    return a @ b


@triton.jit(do_not_specialize=["m", "n", "k"])
def matmul_kernel(a, b, out, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    across = tl.cdiv(n, TILE)
    rows = (tl.program_id(0) // across * TILE + tl.arange(0, TILE)).to(tl.int64)[:, None]
    columns = (tl.program_id(0) % across * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        inner = (start + tl.arange(0, STEP)).to(tl.int64)
        left = tl.load(a + rows * k + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(b + inner[:, None] * n + columns, mask=(inner[:, None] < k) & (columns < n), other=0.0)
        # By default Triton cuts float32 operands to TF32, which fails unless the operation declares tf32=True.
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + rows * n + columns, total, mask=(rows < m) & (columns < n))


@lockstep.implements(matmul, array="torch")
def triton_matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    out = a.new_empty((m, n))
    matmul_kernel[(triton.cdiv(m, 64) * triton.cdiv(n, 64),)](a, b, out, m, n, k, TILE=64, STEP=32)
    return out
