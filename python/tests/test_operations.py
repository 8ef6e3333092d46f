"""The nine operations, on each library's arrays."""

import bisect
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lockstep
from lockstep import _native

SCORES = np.random.default_rng(1).integers(-9, 9, (5, 6, 40)).astype(np.float32)
VIEWS = {
    "whole": lambda x: x,
    "gaps between rows": lambda x: x[:, :, 3:30],
    "gaps between matrices": lambda x: x[:, 1:5],
    "gaps between columns": lambda x: x[:, :, ::2],
    "transposed": lambda x: x.swapaxes(0, 2),
    "matrix": lambda x: x[:, 2, 5:],
    "vector": lambda x: x[1, 2, ::3],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dim", [0, -1])
@pytest.mark.parametrize("largest", [True, False])
def test_topk_takes_any_axis_and_layout(arrays, view, dim, largest):
    there, back = arrays
    data, host = view(there(SCORES)), view(SCORES)
    values, indices = lockstep.topk(data, 3, dim, largest)
    expected = np.take(np.argsort(-host if largest else host, axis=dim, kind="stable"), range(3), dim)
    assert type(values) is type(indices) is type(data)
    assert_array_equal(back(indices), expected, strict=True)
    assert_array_equal(back(values), np.take_along_axis(host, expected, dim), strict=True)


@pytest.mark.parametrize("dim", [0, 1, -1])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("given", [["lengths"], ["ks"], ["lengths", "ks"]], ids="+".join)
def test_topk_takes_a_length_and_a_k_for_each_row(arrays, dim, dtype, given):
    there, back = arrays
    rows = np.moveaxis(SCORES, dim, -1)
    draws = np.random.default_rng(2)
    limits = {name: draws.choice([-1, 0, 1, 2, 3, 5, np.iinfo(dtype).max], rows.shape[:-1]) for name in given}
    expected = np.full((*rows.shape[:-1], 4), -1)
    for at in np.ndindex(rows.shape[:-1]):
        length, k = (max(limits[name][at], 0) if name in limits else None for name in ("lengths", "ks"))
        winners = np.argsort(-rows[at][:length], kind="stable")[:4][:k]
        expected[at][: len(winners)] = winners

    limits = {name: there(limit.astype(dtype)) for name, limit in limits.items()}
    values, indices = (np.moveaxis(back(out), dim, -1) for out in lockstep.topk(there(SCORES), 4, dim, **limits))
    assert_array_equal(indices, expected)
    assert_array_equal(values, np.where(expected < 0, 0, np.take_along_axis(rows, expected, -1)))


def test_the_values_can_be_left_out(arrays):
    there, back = arrays
    data = there(np.float32([[1, 3, 2], [6, 5, 4]]))
    for values, indices in (
        lockstep.topk(data, 2, lengths=[3, 1], values=False),
        lockstep.segmented_topk(data, [0, 3, 4], 2, values=False),
    ):
        assert tuple(values.shape) == (2, 0)
        assert back(indices).tolist() == [[1, 2], [0, -1]]


def test_topk_takes_numpys_odd_arrays():
    assert lockstep.topk(np.arange(5)[::-1], 1).indices.tolist() == [0]
    assert lockstep.topk(np.array([[1, 256]], ">i4"), 1).values.tolist() == [[256]]
    assert lockstep.topk(np.broadcast_to(np.array([1.0, 3.0]), (2, 2)), 1).indices.tolist() == [[1], [1]]
    assert lockstep.topk(np.arange(6.0).reshape(2, 3)[::-1], 1).values.tolist() == [[5], [2]]
    assert lockstep.topk(np.zeros((2, 0, 3)), 2).values.shape == (2, 0, 2)


def test_the_other_operations(arrays):
    there, back = arrays
    data = there([4.0, 1, 7, 2, 9])
    assert back(lockstep.segmented_topk(data, [0, 1, 5], 2).indices).tolist() == [[0, -1], [3, 1]]
    assert back(lockstep.searchsorted(there([1, 2, 2, 5]), [2, 6], right=True)).tolist() == [3, 4]
    assert back(lockstep.searchsorted(there([1.0, 2]), 2)).tolist() == 1
    assert back(lockstep.bucketize(there([1, 2, 3]), [1.5, 3])).tolist() == [0, 1, 2]
    assert back(lockstep.concat([there([[1], [2]]), there([[3, 4], [5, 6]]).T], -1)).tolist() == [[1, 3, 5], [2, 4, 6]]
    assert [back(part).tolist() for part in lockstep.split_v(data, [1, -1, 0])] == [[4], [1, 7, 2, 9], []]
    assert back(lockstep.dynamic_stitch([[3, 0], [0]], [data[:2], data[4:]])).tolist() == [9, 0, 0, 4]
    parts = lockstep.dynamic_partition(data, [2, 0, 2, 0, 0], 3)
    assert [back(part).tolist() for part in parts] == [[1, 2, 9], [], [4, 7]]
    assert back(lockstep.where(there([[0.0, np.nan], [-0.0, 1]]))).tolist() == [[0, 1], [1, 1]]


def test_the_forms_that_leave_their_sizes_on_the_device(arrays):
    there, back = arrays
    data, offsets = lockstep.partition_with_offsets(there([4.0, 1, 7, 2, 9]), [2, 0, 2, 0, 0], 3)
    assert (back(data).tolist(), back(offsets).tolist()) == ([1, 2, 9, 4, 7], [0, 3, 3, 5])
    for capacity, expected in ((1, [[1]]), (3, [[1], [2], [-1]])):
        coordinates, total = lockstep.where_with_count(there([0, 5, 6]), capacity)
        assert (back(coordinates).tolist(), back(total).tolist()) == (expected, 2)


@pytest.mark.parametrize(("count", "readings"), [(0, 1), (10, 1), (2**14, 1), (2**14 + 1, 2)])
def test_where_reads_a_sparse_mask_once(count, readings):
    mask = np.arange(40_000) < count
    with mock.patch.object(_native, "call", wraps=_native.call) as call:
        coordinates = lockstep.where(mask)
    assert_array_equal(coordinates, np.argwhere(mask))
    assert call.call_count == readings
    assert coordinates.base is None or coordinates.base.size <= 2 * count + 1024


DTYPES = ["int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]
INTEGERS = sorted(
    {sign * 2**bits + step for bits in (0, 7, 8, 11, 24, 31, 32, 53, 63, 64) for sign in (1, -1) for step in (-1, 0, 1)}
)
NUMBERS = sorted([*INTEGERS, -np.inf, -1e300, -0.5, -1e-300, 1e-300, 0.1, 0.7, 127.5, 65519.0, 1e39, np.inf])


def spread(dtype):
    """Ascending, at the ends of each dtype and where it runs out of digits."""
    if "int" in dtype:
        return np.array([number for number in INTEGERS if np.iinfo(dtype).min <= number <= np.iinfo(dtype).max], dtype)
    with np.errstate(over="ignore"):
        return np.array(NUMBERS, float).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_different_dtypes_compare_exactly(arrays, dtype):
    """Python's own comparisons of integers and floats are exact."""
    there, back = arrays
    own, array = spread(dtype).tolist(), there(spread(dtype))
    others = [(there(spread(other)), spread(other).tolist()) for other in DTYPES]
    for given, numbers in [*others, *((each, each) for each in (INTEGERS, [-(10**400), 1, 10**400], [-1, 2**63 + 1]))]:
        assert back(lockstep.bucketize(array, given)).tolist() == [bisect.bisect(numbers, value) for value in own]
    for side, search in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
        for given, numbers in [*others, (NUMBERS, NUMBERS)]:
            assert back(lockstep.searchsorted(array, given, side=side)).tolist() == [search(own, x) for x in numbers]
        for number in (2049, 0.7, 2**64, -(2**63) - 1):
            assert back(lockstep.searchsorted(array, number, side=side)).tolist() == search(own, number)
        assert back(lockstep.searchsorted(array, np.nan, side=side)).tolist() == len(own)


def test_edges_as_people_make_them(arrays):
    there, back = arrays
    assert back(lockstep.searchsorted(there(np.float16([2048, 2050])), 2049)) == 1
    assert back(lockstep.bucketize(there([1700000001, 1700000050]), [1700000030])).tolist() == [0, 1]
    assert back(lockstep.bucketize(there([0.1, np.nan]), [0.1, 0.2])).tolist() == [1, 2]
    assert back(lockstep.bucketize(there(np.float32([0.7])), [0.7])).tolist() == [1]
    assert back(lockstep.bucketize(there([1, 2]), [])).tolist() == [0, 0]
    for dtype in (np.float32, np.float64):
        data = np.random.default_rng(2).normal(size=101).astype(dtype)
        edges = np.quantile(data.astype(float), np.linspace(0, 1, 13))
        for given in (there(edges), list(edges)):
            assert_array_equal(back(lockstep.bucketize(there(data), given)), np.digitize(data, edges))


def test_a_mask_is_not_ignored():
    masked = np.ma.array([[1.0, 9.0]], mask=[[False, True]])
    for call in (
        lambda x: lockstep.topk(x, 1),
        lambda x: lockstep.topk(x[None], 1),
        lambda x: lockstep.searchsorted(np.arange(3.0), x),
        lambda x: lockstep.bucketize(np.arange(3.0), x[0]),
        lambda x: lockstep.concat([np.ones((1, 2)), x]),
        lockstep.where,
        lambda x: lockstep.save_case("case.jsonl", "where", x),
    ):
        with pytest.raises(TypeError, match="mask"):
            call(masked)
        call(np.ma.array(masked.data))


THREADS = """
import threading, numpy as np, lockstep
from concurrent.futures import ThreadPoolExecutor
row, together = np.arange(12000.0).reshape(3, -1), threading.Barrier(48)
def work(_):
    try:
        return lockstep.topk(row, 1, algorithm="maxima").indices.tolist()
    finally:
        together.wait()
assert list(ThreadPoolExecutor(48).map(work, range(48))) == [[[3999]] * 3] * 48
"""


def test_large_host_arrays_get_one_warning():
    script = "import numpy, lockstep\nfor n in {}: lockstep.concat([numpy.zeros(n, 'int8')])"
    for sizes, count in (([1000], 0), ([2**20, 2**20], 1)):
        result = subprocess.run(
            [sys.executable, "-Walways", "-c", script.format(sizes)], capture_output=True, check=True
        )
        assert result.stderr.count(b"UserWarning: lockstep runs") == count


def test_many_threads_share_the_emulator():
    subprocess.run([sys.executable, "-c", THREADS], check=True)


def test_cupy_arrays_stay_on_their_gpu():
    cupy = pytest.importorskip("cupy")
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("no second GPU")
    with cupy.cuda.Device(1):
        strided = cupy.asarray(SCORES)[:, 1:5, ::2]
    for result in (lockstep.topk(strided, 2).values, lockstep.bucketize(strided, [1]), lockstep.where(strided)):
        assert result.device.id == 1


def search_in_one_dtype(table, queries, side):
    if table.dtype != queries.dtype:
        raise ValueError("the contract rejects what Python's function compares exactly")
    return lockstep.searchsorted(table, queries, side=side)


ADAPTERS = {
    "topk": lambda x, k, largest, sorted: lockstep.topk(x, k, -1, largest, sorted),
    "segmented_topk": lambda x, offsets, k, largest, sorted: lockstep.segmented_topk(x, offsets, k, largest, sorted),
    "searchsorted": search_in_one_dtype,
    "bucketize": lambda x, boundaries: lockstep.bucketize(x, boundaries),
    "concat": lambda *parts, axis: lockstep.concat(parts, axis),
    "split_v": lambda x, axis, size_splits: lockstep.split_v(x, size_splits, axis),
    "dynamic_stitch": lambda *x, rows, unique: lockstep.dynamic_stitch(
        x[: len(x) // 2], x[len(x) // 2 :], rows=rows, unique=unique
    ),
    "dynamic_partition": lambda x, ids, num_partitions: lockstep.dynamic_partition(x, ids, num_partitions),
    "where": lambda mask: lockstep.where(mask),
}


@pytest.mark.parametrize("op", ADAPTERS)
@pytest.mark.parametrize("array", ["numpy", "torch", "cupy"])
def test_operations_keep_the_contract(op, array):
    pytest.importorskip(array)
    assert lockstep.check(op, ADAPTERS[op], array=array, strict=True, cases=150, max_elements=2000).passed > 100


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda x: lockstep.topk(x, 10**15), ValueError, "k is above the row's length"),
        (lambda x: lockstep.topk(x, 10**30), ValueError, "k must be an integer of up to 64 bits"),
        (lambda x: lockstep.topk(x, -1), ValueError, "k is negative"),
        (lambda x: lockstep.topk(x, 1.5), TypeError, "integer"),
        (lambda x: lockstep.topk(x, 1, 1), ValueError, "axis 1 is out of range"),
        (lambda x: lockstep.topk([1, 2], 1), TypeError, "not list"),
        (lambda x: lockstep.topk(x > 0, 1), ValueError, "dtype"),
        (lambda x: lockstep.topk(x, 1, algorithm="warp"), lockstep.Unsupported, "warp takes rows of up to"),
        (lambda x: lockstep.topk(x, 1, algorithm="best"), ValueError, "no algorithm"),
        (lambda x: lockstep.topk(x, 1, lengths=[1, 2]), ValueError, r"lengths must have the shape \(\), not \(2,\)"),
        (lambda x: lockstep.topk(x[None], 1, ks=x[:1]), TypeError, "ks must be int32 or int64, not float64"),
        (lambda x: lockstep.topk(x[None], 1, ks=[1.5]), ValueError, "ks does not fit int32"),
        (lambda x: lockstep.segmented_topk(x, [0, 999], 1), ValueError, "outside the data"),
        (lambda x: lockstep.segmented_topk(x, [0, 1.5], 1), ValueError, "does not fit int64"),
        (lambda x: lockstep.bucketize(x, [2, 1]), ValueError, "descend"),
        (lambda x: lockstep.bucketize(x, [2.0**60 + 512, 2**60 + 511]), ValueError, "descend"),
        (lambda x: lockstep.bucketize(x, 1 + (1 - x[:2]) * 1e-12), ValueError, "descend"),
        (lambda x: lockstep.bucketize(x, [np.nan]), ValueError, "NaN"),
        (lambda x: lockstep.bucketize(x > 0, [1]), ValueError, "dtype"),
        (lambda x: lockstep.searchsorted(x, 1j), TypeError, "complex"),
        (lambda x: lockstep.searchsorted(x, [1j]), TypeError, "integers and floats"),
        (lambda x: lockstep.searchsorted(x, x > 0), ValueError, "differ in dtype"),
        (lambda x: lockstep.split_v(x, [1, 10**12]), ValueError, "add up"),
        (lambda x: lockstep.concat([x, x[None]]), ValueError, "shapes differ"),
        (lambda x: lockstep.dynamic_stitch([[-1]], [x[:1]]), ValueError, "an index is negative"),
        (lambda x: lockstep.dynamic_partition(x[:1], [2], 2), ValueError, "partition id"),
    ],
)
def test_errors_name_their_cause(arrays, call, error, cause):
    with pytest.raises(error, match=cause):
        call(arrays[0](np.arange(600.0)))
