"""Autograd through NumPy code, against differences of the same code on real arrays."""

import numpy as np
import pytest

from lockstep._tracing import NotCovered, run_on_tensors

torch = pytest.importorskip("torch")
IDS = np.array([2, 0, 2])


def softmax_in_place(x, w):
    x -= x.max(-1, keepdims=True, initial=-np.inf)
    e = np.exp(x * w)
    e /= e.sum(axis=-1, keepdims=True)
    return e


def filled_through_views(x, w):
    y = np.zeros((3, 4))
    first = y[0]
    for row, source in zip(y, x, strict=True):
        row[::-1] += source * w
    y[x > 0] *= 2
    return y * first


def scattered(x, w):
    y = np.zeros_like(x)
    np.add.at(y, IDS, x * w)
    return y


def running_total(x, w):
    total = before = x.sum()
    total += w[0]
    return total * before


FUNCTIONS = {
    "softmax": softmax_in_place,
    "views": filled_through_views,
    "scatter": scattered,
    "scalars": running_total,
    "moments": lambda x, w: (x - x.mean(0)) / np.std(x, axis=(1, 0), ddof=1) + x.var(-1)[:, None] * np.prod(w),
    "attention": lambda x, w: np.exp(np.where(np.tril(np.ones((3, 3))) > 0, x @ x.T, -np.inf)).dot(x) * w,
    "products": lambda x, w: np.einsum("ij,j->i", x, w) @ np.outer(x[:, 0], w) + np.tensordot(x, x, 2),
    "moves": lambda x, w: (
        np.concatenate([np.roll(h, 1) for h in np.split(-x, 2, -1)[::-1]], axis=-1) * np.tile(w, (3, 1))
    ),
    "padding": lambda x, w: np.pad(x, 1, constant_values=3)[1:, 2:] * np.pad(x * w, ((1, 0), (0, 0)), mode="edge"),
    "selection": lambda x, w: np.take_along_axis(x, np.argsort(-x), -1) * np.sort(w) + x[IDS] + np.triu(x),
    "scans": lambda x, w: np.cumsum(x, 1) * np.maximum.accumulate(x) + np.logaddexp.reduce(x) + w.cumprod(),
    "pointwise": lambda x, w: np.tanh(x) ** 2 / np.sqrt(abs(w)) + 2**x + np.clip(x, -0.5, None) + np.maximum(x, w),
    "norm": lambda x, w: np.asarray(x, np.float64) / np.linalg.norm(x, axis=-1, keepdims=True) * np.array([*w]),
    "masked": lambda x, w: np.divide(x, w, out=np.ones_like(x), where=w > 0).transpose(1, 0).reshape(2, -1),
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_values_and_gradients_are_those_of_numpy(function):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=(3, 4)), rng.normal(size=4)]
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    (output,) = run_on_tensors(lambda *inputs: [function(*inputs)], tensors)
    np.testing.assert_allclose(output.detach(), function(*map(np.copy, arrays)), rtol=1e-12)

    upstream = rng.normal(size=output.shape)
    gradients = torch.autograd.grad(output, tensors, torch.tensor(upstream))
    steps = [1e-6 * rng.normal(size=array.shape) for array in arrays]
    above, below = (function(*(a + sign * step for a, step in zip(arrays, steps, strict=True))) for sign in (1, -1))
    change = sum((gradient.numpy() * step).sum() for gradient, step in zip(gradients, steps, strict=True))
    np.testing.assert_allclose(change, ((above - below) * upstream).sum() / 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x: np.median(x), "median"),
        (lambda x: x.sum(where=x > 0), "sum with these arguments"),
        (lambda x: float(x[0]) * x, "a conversion"),
        (lambda x: np.copyto(np.zeros(3), x), "copyto"),
        (lambda x: x.sort(), "sort"),
    ],
)
def test_what_would_lose_the_gradient_is_refused_by_name(function, named):
    with pytest.raises(NotCovered, match=named):
        run_on_tensors(lambda x: [function(x)], [torch.ones(3, requires_grad=True)])
    assert type(np.zeros(1)) is np.ndarray
