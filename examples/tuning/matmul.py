"""A Triton kernel for a linear layer, with 500 configurations for `lockstep search` to choose among."""

import torch
import triton
import triton.language as tl

import lockstep

SPACE = {
    "BLOCK_M": [16, 32, 64, 128],
    "BLOCK_N": [16, 32, 64, 128],
    "BLOCK_K": [32, 64, 128, 256],
    "num_warps": [2, 4, 8],
    "num_stages": [2, 3, 4, 5],
}


def fits(BLOCK_M: int, BLOCK_N: int, BLOCK_K: int, num_warps: int, num_stages: int) -> bool:
    """The stages fit in shared memory, and a thread keeps a fair share of the sums."""
    shared_bytes = 2 * (BLOCK_M + BLOCK_N) * BLOCK_K * num_stages
    return shared_bytes <= 96 * 1024 and 2 <= BLOCK_M * BLOCK_N / (32 * num_warps) <= 128


WIDTHS = range(16, 16385, 16)


@lockstep.operation(
    "x: T[m, k], w: T[n, k] -> T[m, n]",
    T="float16",
    n=WIDTHS,
    k=WIDTHS,
    values={"x": (-1, 1), "w": (-1, 1)},
    array="torch",
)
def linear(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return x @ w.T


@triton.jit(do_not_specialize=["m"])
def kernel(x, w, y, m, n, k, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    cols = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    sums = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, k, BLOCK_K):
        at = start + tl.arange(0, BLOCK_K)
        left = tl.load(x + rows * k + at[None, :], (rows < m) & (at[None, :] < k), other=0.0)
        right = tl.load(w + cols * k + at[:, None], (cols < n) & (at[:, None] < k), other=0.0)
        sums = tl.dot(left, right, sums)
    tl.store(y + rows * n + cols, sums, (rows < m) & (cols < n))


def launch(launched, x: torch.Tensor, w: torch.Tensor, **parameters: int) -> torch.Tensor:
    (m, k), n = x.shape, len(w)
    y = x.new_empty((m, n))
    launched[lambda meta: (triton.cdiv(m, meta["BLOCK_M"]), triton.cdiv(n, meta["BLOCK_N"]))](
        x, w, y, m, n, k, **parameters
    )
    return y


@lockstep.implements(linear, array="torch", space=SPACE, where=fits)
def mine(x: torch.Tensor, w: torch.Tensor, **parameters: int) -> torch.Tensor:
    return launch(kernel, x, w, **parameters)
