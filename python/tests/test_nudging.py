"""The references' nudged runs, from which the judge learns where a formula cancels."""

import numpy as np
import pytest

from lockstep._nudging import run_nudged


@pytest.fixture(params=["numpy", "torch"])
def xp(request):
    return pytest.importorskip(request.param)


def spread(xp, function, *inputs, nudge=1e-3):
    """The largest change of each element over some seeds."""

    def arrays():
        return [xp.asarray(np.array(values)) for values in inputs]

    plain = np.asarray(function(*arrays()))
    return np.max([abs(np.asarray(run_nudged(function, arrays(), {}, nudge, seed)) - plain) for seed in range(16)], 0)


def test_cancellation_shows(xp):
    assert 5e-4 < spread(xp, lambda x: 1 + xp.tanh(x), [-9.0])[0] < 1.1e-3


def test_reductions_products_and_writes_in_place_are_nudged(xp):
    def in_place(x):
        x *= 1.1
        return x

    for function in (lambda x: x.sum(), lambda x: x @ x, lambda x: xp.einsum("i,i", x, x), in_place):
        assert 1e-4 < spread(xp, function, [0.3, 0.9]).max() < 3e-3


def test_results_stay_watched_through_functions_that_move_data(xp):
    assert spread(xp, lambda x: xp.exp(xp.where(x > 0, xp.concatenate([x]), 0.5)), [0.3])[0] > 1e-4


def test_picking_and_moving_values_is_exact(xp):
    assert spread(xp, lambda x: xp.where(x == x.max(), -x, abs(x)).reshape(2, 1).T, [0.3, 0.7]).max() == 0


def test_tables_move_only_as_float32_does(xp):
    def rotated(x):
        return xp.cos(xp.arange(1000, 1001, dtype=x.dtype) * 0.7003)

    assert 1e-6 < spread(xp, rotated, [1.0])[0] < 1e-3


def test_the_seed_decides(xp):
    first, again, other = (float(run_nudged(xp.exp, [xp.asarray(np.array(0.3))], {}, 1e-3, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_reference_that_fails_gives_nothing(xp):
    assert run_nudged(lambda x: x[5], [xp.zeros(2)], {}, 1e-3, 0) is None
    assert type(np.arange(2)) is np.ndarray


def test_fused_operators_and_backward_passes_are_seen_into():
    torch = pytest.importorskip("torch")

    def gradient(x):
        return torch.autograd.grad(torch.log_softmax(x.requires_grad_(), 0)[0], x)[0]

    assert spread(torch, torch.nn.functional.gelu, [-6.0])[0] > 1e-3
    assert spread(torch, gradient, [20.0, 0.5])[0] > 1e-7
