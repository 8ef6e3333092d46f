"""The nine operations on JAX's arrays, and lockstep.jax against JAX."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lockstep

jax = pytest.importorskip("jax")
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads
ours = pytest.importorskip("lockstep.jax")

PLACES = [[6, 0, 9, 0], [1, 6, 3, 4]]
IDS = [2, 0, 0, 2, 1, 0, 2, 2]
MOVERS = {
    "topk": lambda x: lockstep.topk(x.reshape(2, 4), 3, lengths=[1, 4]).values,
    "topk across rows": lambda x: lockstep.topk(x.reshape(4, 2), 3, 0, False).values,
    "segmented_topk": lambda x: lockstep.segmented_topk(x, [[0, 1], [0, 8]], 2).values,
    "concat": lambda x: lockstep.concat([x[5:], x]),
    "split_v": lambda x: lockstep.split_v(x, [3, -1])[1],
    "dynamic_stitch": lambda x: lockstep.dynamic_stitch(PLACES, [x[:4], x[4:]], rows=10),
    "partition_with_offsets": lambda x: lockstep.partition_with_offsets(x, IDS, 3).data,
}
STATIC = MOVERS | {
    "indices": lambda x: lockstep.topk(x, 3, values=False).indices,
    "offsets": lambda x: lockstep.partition_with_offsets(x, (x > 0).astype("int32"), 2).offsets,
    "a table each": lambda x: lockstep.searchsorted(x[x.argsort()], [0.5, 1]),
    "a table and queries each": lambda x: lockstep.searchsorted(x[x.argsort()], x.reshape(2, 4), right=True),
    "bucketize": lambda x: lockstep.bucketize(x, [0, 0.7]),
    "where_with_count": lambda x: lockstep.where_with_count(x.reshape(2, 4) > 0, 8).coordinates,
}
DYNAMIC = {
    "where": lambda x: lockstep.where(x > 0),
    "dynamic_partition": lambda x: lockstep.dynamic_partition(x, IDS, 3)[2],
    "stitch to the last row": lambda x: lockstep.dynamic_stitch(PLACES, [x[:4], x[4:]]),
}


def scores(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


@pytest.fixture(params=[False, True], ids=["32 bits", "64 bits"])
def _either_width(request):
    with jax.enable_x64(request.param):
        yield


@pytest.mark.usefixtures("_either_width")
@pytest.mark.parametrize("name", STATIC)
def test_jit_and_vmap_give_what_numpys_arrays_get(name):
    batch = scores(3, 8)
    expected = [STATIC[name](x) for x in batch]
    assert_array_equal(jax.jit(STATIC[name])(batch[0]), expected[0])
    assert_array_equal(jax.jit(jax.vmap(STATIC[name]))(batch), expected)


@pytest.mark.parametrize("name", DYNAMIC)
def test_sizes_that_depend_on_the_data_work_outside_jit(name):
    result = DYNAMIC[name](jnp.asarray(scores(8)))
    assert isinstance(result, jax.Array)
    assert_array_equal(result, DYNAMIC[name](scores(8)))


def test_queries_in_one_table_take_one_call_under_vmap():
    search = jax.vmap(lambda query: lockstep.searchsorted(jnp.arange(5.0), query))
    assert search(jnp.array([0.5, 9])).tolist() == [1, 5]
    assert "scan" not in str(jax.make_jaxpr(search)(jnp.zeros(2)))


@pytest.mark.parametrize("name", MOVERS)
def test_derivatives_are_true(name):
    with jax.enable_x64():
        check_grads(jax.jit(lambda x: MOVERS[name](x) ** 2), (jnp.asarray(scores(8), "float64"),), order=2)


def test_float8_is_ordered_and_moved():
    x = jnp.array([1, -448, 0.5, 448, -0.0], jnp.float8_e4m3fn)
    assert lockstep.topk(x, 2).values.tolist() == [448, 1]
    assert lockstep.concat([x[3:], x[:1]]).tolist() == [448, 0, 1]
    assert lockstep.where(x).tolist() == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda x: lockstep.topk(x, 9), ValueError, "k is above"),
        (lambda x: lockstep.searchsorted(x, 0.1), ValueError, "does not fit float32"),
        (lambda x: lockstep.searchsorted(x, x.astype(int)), TypeError, "must be float32, not int32"),
        (lambda x: lockstep.segmented_topk(x, [0, 99], 1), Exception, "outside the data"),
        (lambda x: lockstep.concat([x, x.astype(int)]), Exception, "differ"),
    ],
)
def test_errors_name_their_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        jax.block_until_ready(call(jnp.arange(8.0)))


TIED = np.where(scores(3, 7) > 1, np.nan, scores(3, 7).round() + 0.0).astype(np.float32)
DROP_INS = {
    "top_k": lambda m: (m if m is ours else jax.lax).top_k(scores(4, 9).round() + 0.0, 3),
    "top_k across rows": lambda m: (m if m is ours else jax.lax).top_k(scores(4, 9), k=2, axis=0),
    "sort": lambda m: m.sort(TIED, axis=None),
    "argsort": lambda m: m.argsort(TIED, 0),
    "argsort, descending": lambda m: m.argsort(TIED, descending=True),
    "searchsorted": lambda m: m.searchsorted(np.arange(-2, 3), TIED, side="right"),
    "a sorter": lambda m: m.searchsorted(scores(9), 0.25, sorter=scores(9).argsort()),
    "digitize": lambda m: m.digitize(scores(9).round(), np.arange(-1.0, 2)),
    "descending bins": lambda m: m.digitize(scores(9).round(), np.arange(1.0, -2, -1), right=True),
    "concatenate": lambda m: m.concatenate([scores(2, 3), np.ones((2, 1), np.int8)], -1),
    "nonzero": lambda m: m.nonzero(TIED),
    "nonzero with a size": lambda m: m.nonzero(TIED > 0, size=30, fill_value=(7, 8)),
}


@pytest.mark.usefixtures("_either_width")
@pytest.mark.parametrize("name", DROP_INS)
def test_results_are_jaxs(name, monkeypatch):
    taken = []
    monkeypatch.setattr(ours, "_on_cuda", lambda kernels, _: taken.append(name) or kernels())
    jax.clear_caches()
    got, expected = (jax.tree.leaves(DROP_INS[name](module)) for module in (ours, jnp))
    assert taken
    for each, due in zip(got, expected, strict=True):
        assert_array_equal(np.asarray(each), np.asarray(due), strict=True)


@pytest.mark.skipif(not lockstep._native.HAS_CUDA, reason="built without nvcc")
def test_only_a_cuda_device_gets_the_kernels():
    jax.clear_caches()
    step = jax.jit(jax.vmap(jax.grad(lambda x: ours.top_k(x, 2)[0].sum())))
    for platform in ("cpu", "cuda"):
        text = step.trace(scores(3, 9)).lower(lowering_platforms=(platform,)).as_text()
        assert ("custom_call @lockstep" in text) == (platform == "cuda")
    assert step(jnp.array([[1.0, 3, 2]])).tolist() == [[0, 1, 1]]
    with pytest.raises(ValueError, match="k argument"):
        ours.top_k(scores(3), 4)
