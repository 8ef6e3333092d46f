"""Which tokens nucleus sampling keeps, without a sort. `lockstep fuzz --impl examples/declared/top_p.py` checks it.

Without a GPU, set TRITON_INTERPRET=1.
"""

import numpy as np
import torch
import triton
import triton.language as tl

import lockstep


def probabilities(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def is_a_nucleus(inputs, outputs):
    """Ties, and a mass within rounding of p, leave several right answers. A string says what is wrong."""
    (logits, p), (kept,) = inputs, outputs
    chance = probabilities(logits)
    slack = (logits.shape[1] + 100) * 2.0**-23  # Of a sum in float32.
    least = np.where(kept, chance, np.inf).min(-1, keepdims=True)
    is_likelier = chance > least * (1 + 1e-4) + 1e-30
    faults = {
        "nothing is kept": ~kept.any(-1),
        "a token is dropped for a less likely one": (is_likelier & ~kept).any(-1),
        "the kept tokens fall short of p": (chance * kept).sum(-1) < p - slack,
        "p is reached without the least likely kept token": (chance * is_likelier).sum(-1) > p + slack,
    }
    return next((f"row {rows.argmax()}: {fault}" for fault, rows in faults.items() if rows.any()), True)


@lockstep.operation(
    "logits: T[rows, vocab], p: float32[rows] -> bool[rows, vocab]",
    T=["float32", "float16", "bfloat16"],
    vocab=range(1, 200_000),
    values={"p": (0, 1)},
    judge=is_a_nucleus,
)
def top_p(logits, p):
    chance = probabilities(logits)
    descending = -np.sort(-chance)
    last = (descending.cumsum(-1)[:, :-1] < p[:, None]).sum(-1, keepdims=True)
    return chance >= np.take_along_axis(descending, last, -1)


@triton.jit
def load_block(row, start, vocab, BLOCK: tl.constexpr):
    columns = start + tl.arange(0, BLOCK)
    return tl.load(row + columns, mask=columns < vocab, other=-float("inf")).to(tl.float32)


@triton.jit
def mass_from(least_bits, row, largest, vocab, BLOCK: tl.constexpr):
    mass = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, vocab, BLOCK):
        weights = tl.exp(load_block(row, start, vocab, BLOCK) - largest)
        mass += tl.where(weights.to(tl.int32, bitcast=True) >= least_bits, weights, 0.0)
    return tl.sum(mass)


@triton.jit(do_not_specialize=["vocab"])
def top_p_kernel(logits, p, kept, vocab, BLOCK: tl.constexpr):
    offset = tl.program_id(0).to(tl.int64) * vocab
    row = logits + offset
    largest = -float("inf")
    for start in range(0, vocab, BLOCK):
        largest = tl.maximum(largest, tl.max(load_block(row, start, vocab, BLOCK)))
    wanted = tl.load(p + tl.program_id(0)) * mass_from(0, row, largest, vocab, BLOCK)

    # Positive floats are ordered as their bits are. Find the highest cut that keeps enough, a bit at a time.
    cut = 0
    for step in range(30):
        higher = cut | (1 << 29 >> step)
        mass = mass_from(higher, row, largest, vocab, BLOCK)
        cut = tl.where((mass >= wanted) & (mass > 0), higher, cut)

    for start in range(0, vocab, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        weights = tl.exp(load_block(row, start, vocab, BLOCK) - largest)
        tl.store(kept + offset + columns, weights.to(tl.int32, bitcast=True) >= cut, mask=columns < vocab)


@lockstep.implements(top_p, array="torch")
def triton_top_p(logits: torch.Tensor, p: torch.Tensor) -> torch.Tensor:
    rows, vocab = logits.shape
    kept = torch.empty_like(logits, dtype=torch.bool)
    top_p_kernel[(rows,)](logits, p, kept, vocab, BLOCK=1024)
    return kept
