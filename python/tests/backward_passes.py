"""Right backward passes as a file for --impl, and the means to make wrong ones."""

import numpy as np
import torch

import lockstep

FLOATS = ["float32", "float16", "bfloat16"]


@lockstep.operation("x: T[rows, cols], w: T[cols] -> T[rows, cols]", T=FLOATS, cols=range(1, 200_000))
def rms_norm(x, w, eps=1e-6):
    return x * w / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


def norm_with(mistake):
    class Norm(torch.autograd.Function):
        @staticmethod
        def forward(context, x, w, eps):
            scale = (x.float().square().mean(-1, keepdim=True) + eps).rsqrt()
            context.save_for_backward(x, w, scale)
            return (x * scale * w).to(x.dtype)

        @staticmethod
        def backward(context, upstream):
            x, w, scale = context.saved_tensors
            unit, weighted = x * scale, upstream.float() * w
            terms = upstream * unit
            if mistake == "the mean is over a padded row":
                along = (weighted * unit).sum(-1, keepdim=True) / (-(-x.shape[1] // 8) * 8)
            else:
                along = (weighted * unit).mean(-1, keepdim=True)
            grad_w = terms[:32].sum(0) if mistake == "late rows are lost" else terms.sum(0)
            if mistake == "the sum is held in the dtype":
                grad_w = sum(terms.to(x.dtype), torch.zeros_like(w))
            # As kernels do to save memory.
            upstream.copy_((weighted - unit * along) * scale)
            x.data.zero_()
            return upstream, None if mistake == "no gradient" else grad_w.to(w.dtype), None

    return lambda x, w, eps: Norm.apply(x, w, eps)


@lockstep.operation(
    "logits: T[rows, classes], target: int64[rows] -> T[...]",
    array="torch",
    values={"target": "classes"},
    T=FLOATS,
    rows=range(1, 1000),
    reduction=["none", "sum"],
)
def cross_entropy(logits, target, reduction="sum"):
    return torch.nn.functional.cross_entropy(logits, target, reduction=reduction)


def loss_with(scales_each_row):
    class Loss(torch.autograd.Function):
        @staticmethod
        def forward(context, logits, target, reduction):
            wide = logits.float()
            context.slope = wide.softmax(-1) - torch.nn.functional.one_hot(target, logits.shape[1])
            return cross_entropy(wide, target, reduction).to(logits.dtype)

        @staticmethod
        def backward(context, upstream):
            column = upstream.reshape(-1, 1)
            return context.slope * (column if scales_each_row else column[0]), None, None

    return lambda logits, target, reduction: Loss.apply(logits, target, reduction)


def declared(signature, **options):
    return lockstep.operation(signature, **{"array": "torch"} | options)


@declared("x: T[n], total: T[n] -> T[n], total")
def accumulate(x, total):
    total += x * x
    return total * x


@declared("x: T[n] -> y: T[n], lse: float32[]", n=range(1, 99))
def with_statistics(x):
    return x.softmax(0), x.logsumexp(0)


@declared("x: T[n] -> T[], I[k]", requires="1 <= k and k <= n", I="int64", judge=lambda inputs, outputs: True)
def top_sum(x, k):
    values, indices = x.topk(k)
    return values.sum(), indices


def ascending(x, ends):
    return x, np.sort(ends)


@declared("x: T[n], ends: int64[2], -> T[]", array="numpy", values={"ends": "n + 1"}, prepare=ascending)
def span_sum(x, ends):
    assert ends[0] <= ends[1]
    return x[ends[0] : ends[1]].sum()


@declared("table: T[n], ids: int64[m], unused: T[2] -> T[m]", values={"ids": "n"}, judge=lockstep.exact)
def gather(table, ids, unused):
    return table[ids]


@declared("x: T[n] -> T[n]", judge=lockstep.close(rtol=0.1))
def roughly_twice(x):
    return 2 * x


def checked(op, function, grad=True):
    return lockstep.implements(op, array="torch", grad=grad)(function)


in_place = checked(accumulate, accumulate.reference)
one_output = checked(with_statistics, lambda x: (x.softmax(0), x.detach().logsumexp(0)), grad=["y"])
other_ties = checked(top_sum, lambda x, k: top_sum(x.flip(0), k))
prepared = checked(span_sum, lambda x, ends: x[ends[0] : ends[1]].sum())
summed = checked(gather, gather.reference)
tolerated = checked(roughly_twice, lambda x: 2.1 * x)
overwriting = checked(rms_norm, norm_with(None))
cancelling = checked(cross_entropy, loss_with(scales_each_row=True))
