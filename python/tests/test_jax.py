"""Checking and timing functions on JAX's arrays."""

import numpy as np
import pytest

import lockstep

jax = pytest.importorskip("jax")
jnp = jax.numpy
# Each new shape compiles.
FEW = {"array": "jax", "cases": 12, "max_elements": 200, "layouts": "dense", "alignment": 16, "nan": False}


@lockstep.operation("x: T[rows, cols] -> T[rows, cols]", T=["float32", "bfloat16"], cols=range(1, 100))
def centred(x):
    return x - x.mean(-1, keepdims=True)


def right(x):
    assert isinstance(x, jax.Array)
    return x - x.mean(-1, keepdims=True)


def test_a_right_function_passes_in_each_dtype():
    result = lockstep.check(centred, jax.jit(right), **FEW)
    assert result.passed == 12
    assert "bfloat16" in result.output


def test_a_failure_holds_jaxs_arrays():
    with pytest.raises(lockstep.Failure, match="wrong result") as failure:
        lockstep.check(centred, lambda x: x, T="bfloat16", **FEW)
    (x,) = failure.value.inputs
    assert isinstance(x, jax.Array)
    assert (x.dtype, x.shape) == (jnp.bfloat16, (1, 1))


def test_a_built_in_operation_takes_jaxs_own_function():
    assert lockstep.check("topk", lambda x, k: jax.lax.top_k(x, k), ties="any", dtypes="float32", **FEW).passed >= 10


def test_64_bits_are_not_cut_silently():
    wide = lockstep.operation("x: float64[n] -> float64[n]", name="wide")(np.negative)
    with pytest.raises(lockstep.CommandError, match="JAX_ENABLE_X64"):
        lockstep.check(wide, lambda x: -x, **FEW)
    with pytest.raises(TypeError, match="cannot be written"):
        lockstep.check(wide, lambda x, out: None, **FEW)


def test_bench_verifies_and_times_it():
    rows = lockstep.bench(centred, jax.jit(right), array="jax", workloads=[{"rows": 8, "cols": 50}], out="times.csv")
    assert [row["status"] for row in rows] == ["ok", "ok"]
