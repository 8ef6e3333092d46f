"""Four operations as PyTorch and Hugging Face define them, and whichever release of liger-kernel is on the path.

Liger's forward passes overwrite some of their inputs by design, so those are cloned for it.
"""

from importlib import import_module
from typing import Any

import torch
import torch.distributed.tensor  # Some releases use it without importing it.
from torch.nn import functional

import lockstep

FLOATS = ["float32", "float16", "bfloat16"]
#: Liger takes no empty tensors, and refuses to normalise longer rows.
SIZES = range(1, 65_537)


def liger(module: str, function: str) -> Any:
    return getattr(import_module(f"liger_kernel.ops.{module}"), function).apply


@lockstep.operation(
    "logits: T[rows, classes], target: int64[rows] -> T[...]",
    array="torch",
    values={"target": "classes"},
    T=FLOATS,
    rows=SIZES,
    classes=SIZES,
    reduction=["mean", "sum", "none"],
)
def cross_entropy(logits: Any, target: Any, reduction: str = "mean") -> Any:
    return functional.cross_entropy(logits, target, reduction=reduction)


@lockstep.implements(cross_entropy, array="torch", grad=True)
def liger_cross_entropy(logits: Any, target: Any, reduction: str) -> Any:
    apply = liger("cross_entropy", "LigerCrossEntropyFunction")
    return apply(logits.clone(), target, None, -100, 0.0, 0.0, reduction)[0]


@lockstep.operation(
    "q: T[batch, seq, heads, 2 * half], k: T[batch, seq, kv_heads, 2 * half], "
    "cos: T[tables, seq, half], sin: T[tables, seq, half] "
    "-> T[batch, seq, heads, 2 * half], T[batch, seq, kv_heads, 2 * half]",
    array="torch",
    values={"cos": (-1, 1), "sin": (-1, 1)},
    requires="tables == 1 or tables == batch",
    T=FLOATS,
    batch=SIZES,
    seq=SIZES,
    heads=range(1, 129),
    kv_heads=range(1, 129),
    half=range(1, 129),
)
def rope(q: Any, k: Any, cos: Any, sin: Any) -> Any:
    def rotated(x: Any) -> Any:
        (left, right), c, s = x.chunk(2, -1), cos[:, :, None], sin[:, :, None]
        return torch.cat([left * c - right * s, right * c + left * s], -1)

    return rotated(q), rotated(k)


@lockstep.implements(rope, array="torch", grad=["q", "k"])
def liger_rope(q: Any, k: Any, cos: Any, sin: Any) -> Any:
    # As a model calls it: with the heads moved forward, and each table twice over.
    apply = liger("rope", "LigerRopeFunction")
    outputs = apply(q.clone().transpose(1, 2), k.clone().transpose(1, 2), cos.repeat(1, 1, 2), sin.repeat(1, 1, 2))
    return [output.transpose(1, 2) for output in outputs]


@lockstep.operation(
    "x: T[rows, cols], w: T[cols], b: T[cols] -> T[rows, cols]", array="torch", T=FLOATS, rows=SIZES, cols=SIZES
)
def layer_norm(x: Any, w: Any, b: Any, eps: float = 1e-5) -> Any:
    return functional.layer_norm(x, w.shape, w, b, eps)


@lockstep.implements(layer_norm, array="torch", grad=True)
def liger_layer_norm(x: Any, w: Any, b: Any, eps: float) -> Any:
    return liger("layer_norm", "LigerLayerNormFunction")(x, w, b, eps)


@lockstep.operation("x: T[rows, cols], w: T[cols] -> T[rows, cols]", array="torch", T=FLOATS, rows=SIZES, cols=SIZES)
def rms_norm(x: Any, w: Any, eps: float = 1e-6) -> Any:
    return functional.rms_norm(x, w.shape, w, eps)


@lockstep.implements(rms_norm, array="torch", grad=True)
def liger_rms_norm(x: Any, w: Any, eps: float) -> Any:
    return liger("rms_norm", "LigerRMSNormFunction")(x, w, eps)
