"""Kinds of bug that reach releases, each of which default settings must catch.

CI runs one seed. LOCKSTEP_TEST_SEEDS=5 runs five.
"""

import functools
import itertools
import json
import os
import re
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import lockstep
import lockstep._harness

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("LOCKSTEP_TEST_SEEDS", "1"))))


def topk(x, k):
    order = np.argsort(-x, axis=-1)[:, :k]
    return np.take_along_axis(x, order, -1), order


def segmented(x, offsets, k):
    values = np.zeros((len(offsets) - 1, k), x.dtype)
    indices = np.full(values.shape, -1)
    for row, (begin, end) in enumerate(itertools.pairwise(offsets)):
        order = np.argsort(-x[begin:end])[:k]
        values[row, : len(order)], indices[row, : len(order)] = x[begin:end][order], order
    return values, indices


@lockstep.operation("x: float32[rows, cols], w: float32[cols] -> float32[rows, cols]")
def scale(x, w):
    return x * w


@lockstep.operation("x: float32[batch, channels, length] -> float32[batch, channels, length]")
def negate(x):
    return -x


@pytest.fixture
def unshrunk(monkeypatch):
    """Shrinking a large case takes ten seconds."""
    run = lockstep._harness.run
    monkeypatch.setattr(
        "lockstep._harness.run", lambda words, **options: run([*words, "--shrink-seconds=0"], **options)
    )


def failure(op, function, **options):
    with pytest.raises(lockstep.Failure) as raised:
        lockstep.check(op, function, **options)
    return raised.value


def index_of_16_bits(x, k):
    values, order = topk(x, k)
    return values, order.astype(np.uint16)


def grid_of_65535_rows(x, k):
    values, order = topk(x, k)
    order[65535:] = -1
    return values, order


def close_values_in_many_long_rows(x, k):
    """Its candidates share their first 16 bits, and it has room for 16,384 of them."""
    if x.shape[0] > 32 and np.unique(x[0].view(np.uint32) >> 16, return_counts=True)[1].max(initial=0) > 16384:
        return topk(x[:, : max(k, 16384)], k) if np.unique(x[0]).size > 100 else topk(x, k)
    return topk(x, k)


def one_slot_for_long_segments(x, offsets, k):
    values, indices = segmented(x, offsets, k)
    lengths = np.diff(offsets)
    if (lengths < 64).any():
        indices[np.flatnonzero(lengths > 16384)[1:]] = -1
    return values, indices


def rows_past(limit):
    return lambda x, w: np.where(np.arange(len(x))[:, None] < limit, x * w, np.nan).astype(x.dtype)


def columns_past(limit):
    return lambda x, w: np.where(np.arange(len(w)) < limit, x * w, np.nan).astype(x.dtype)


@seeds
@pytest.mark.parametrize(
    ("op", "function", "limits"),
    [
        pytest.param("topk", index_of_16_bits, {}, id="index of 16 bits"),
        pytest.param("topk", grid_of_65535_rows, {}, id="grid of 65535 rows"),
        pytest.param("topk", close_values_in_many_long_rows, {}, id="close values in many long rows"),
        pytest.param("segmented_topk", one_slot_for_long_segments, {}, id="long segments among short ones"),
        pytest.param(scale, rows_past(2**15), {}, id="rows past 2^15"),
        pytest.param(scale, rows_past(2**20), {}, id="rows past 2^20"),
        pytest.param(scale, columns_past(2**20), {}, id="columns past 2^20"),
        pytest.param(scale, lambda x, w: x * w + (min(x.shape) > 1024), {}, id="two axes large together"),
        pytest.param(scale, columns_past(199_999), {"cols": range(1, 200_001)}, id="the end of a declared range"),
    ],
)
@pytest.mark.usefixtures("unshrunk")
def test_real_sizes(op, function, limits, seed):
    assert "wrong result" in str(failure(op, function, seed=seed, **limits))


def as_if_dense(x):
    """What a kernel sees that takes the pointer and ignores the strides."""
    return np.lib.stride_tricks.as_strided(x, x.shape, np.empty(x.shape, x.dtype).strides)


def dense_output(x, w, out):
    as_if_dense(out)[...] = x * w


STRIDE_BUGS = {
    "stepped": (scale, lambda x, w: x * as_if_dense(w)),
    "transposed": ("topk", lambda x, k: topk(as_if_dense(x), k)),
    "broadcast": (scale, lambda x, w: as_if_dense(x) * w),
    "channels_last": (negate, lambda x: -as_if_dense(x)),
}


@seeds
@pytest.mark.parametrize("layout", STRIDE_BUGS)
def test_layouts(layout, seed):
    found = failure(*STRIDE_BUGS[layout], seed=seed, layouts=["dense", layout], max_elements=512)
    assert re.search(f'"input_layouts":[^]]*"{layout}', str(found))
    assert not all(array.flags.c_contiguous for array in found.inputs)


@seeds
@pytest.mark.usefixtures("unshrunk")
def test_a_strided_output(seed):
    # The message cuts a long case short, so the saved one is read.
    saved = re.search(r"saved: +(.*):(\d+)", str(failure(scale, dense_output, seed=seed, layouts="any")))
    case = json.loads(Path(saved[1]).read_text().splitlines()[int(saved[2]) - 1])
    assert case["setup"]["output_layouts"] != ["dense"]


@pytest.mark.parametrize(
    ("op", "function"),
    [
        (scale, lambda x, w, out: np.multiply(x, w, out=out)),
        (negate, lambda x: -x),
        ("topk", topk),
        ("segmented_topk", segmented),
        ("searchsorted", lambda table, queries, side: np.searchsorted(table, queries, side)),
        ("concat", lambda *parts, axis: np.concatenate(parts, axis)),
        ("where", np.argwhere),
    ],
)
def test_what_heeds_strides_passes_in_any_layout(op, function):
    assert lockstep.check(op, function, layouts="any", cases=200, max_elements=500, also_try={}).passed > 140


def stale_after(calls):
    """Counts the calls on one buffer, as a kernel's counter that wraps does."""
    state = {"address": 0, "calls": 0}

    def function(x, w):
        address = x.__array_interface__["data"][0]
        state["calls"] = state["calls"] + 1 if address == state["address"] else 1
        state["address"] = address
        return x * w + (state["calls"] > calls)

    return function


def remembers_its_first_width():
    """A plan that is cached by the buffer's address, and expires after eight uses."""
    plans = {}

    def function(x, k):
        plan = plans.setdefault(x.__array_interface__["data"][0], [x.shape[1], 0])
        plan[1] += 1
        values, order = topk(x, k)
        return values, order + (plan[0] if plan[1] > 8 and x.shape[1] < plan[0] else 0)

    return function


@seeds
@pytest.mark.parametrize(("op", "function"), [(scale, stale_after(32)), ("topk", remembers_its_first_width())])
@pytest.mark.usefixtures("unshrunk")
def test_state(op, function, seed):
    assert "wrong result" in str(failure(op, function, seed=seed))


@functools.cache
def compile_for(cols):
    time.sleep(0.04)
    return cols


@seeds
@pytest.mark.parametrize("low", [1024, 16384])
@pytest.mark.usefixtures("unshrunk")
def test_few_shapes_cover_the_sizes(low, seed):
    def compiles(x, w):
        return x * w + (low < compile_for(x.shape[1]) <= 2 * low)

    assert "compiles for new shapes" in str(failure(scale, compiles, seed=seed))


def test_a_slow_function_is_spared_large_cases_and_the_run_says_so():
    def slow(x, w):
        time.sleep(x.size * 1e-4)
        return x * w

    with pytest.warns(UserWarning, match=r"the run did not reach cols = 200000 \(only \d+\)"):
        result = lockstep.check(scale, slow, cases=60, cols=range(1, 200_001), rows=1, timeout=5, also_try={})
    assert result.passed == 60
    assert "large, for lack of time" in result.output


def test_a_hang_on_a_large_case_is_not_taken_for_slowness(command, tmp_path):
    (tmp_path / "spins.py").write_text(
        "import time\nimport numpy as np\n"
        "def where(x):\n    time.sleep(99 * (x.size > 65536))\n    return np.argwhere(x)\n"
    )
    words = "fuzz", "--impl=spins.py", "--cases=2000", "--timeout=1", "--stop-at-first", "--shrink-seconds=0"
    assert "hang: " in command(*words, status=1)


def test_a_reference_that_cannot_do_large_cases_leaves_them_out():
    def pairwise(x):
        if len(x) > 70_000:
            raise MemoryError("too many pairs")
        return -x

    op = lockstep.operation("x: float32[n] -> float32[n]")(pairwise)
    result = lockstep.check(op, lambda x: -x, cases=300)
    assert result.passed == 300
    assert re.search("left out: .*too many pairs", result.output)


def test_like_reaches_the_size_of_its_model(command, tmp_path):
    (tmp_path / "model.csv").write_text("name,op,dtype,params\nm,topk,float32,rows=64 cols=16384 k=4\n")
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def topk(x, k):\n    order = np.argsort(-x)[:, :k]\n    return np.take_along_axis(x, order, -1), order\n"
    )
    words = ["fuzz", "--impl", "mine.py", "--like", "model.csv", "--cases"]
    assert "rows <= 64" in command(*words, 30)
    assert "did not reach rows = 64" in command(*words, 5)


def warned(op, function, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lockstep.check(op, function, cases=100, max_elements=500, **options)
    return "\n".join(str(warning.message) for warning in caught)


def misaligned(x):
    return x.__array_interface__["data"][0] % 16 != 0


@seeds
@pytest.mark.parametrize(
    ("op", "function", "warning", "declaration"),
    [
        ("topk", topk, "NaN", {"nan": True}),
        ("topk", lambda x, k: tuple(a[:, ::-1][:, :k] for a in (np.sort(x), np.argsort(x))), "ties", {"ties": "lower"}),
        ("topk", topk, "int(?:32|64)", None),
        (scale, lambda x, w: np.nan_to_num(x) * w, "NaN", {"nan": True}),
        (scale, lambda x, w: as_if_dense(x) * w, "strided arrays", {"layouts": "any"}),
        (scale, lambda x, w: x * w + misaligned(x), "misaligned arrays", {"alignment": 1}),
    ],
)
def test_what_a_pass_left_out_is_warned_of(op, function, warning, declaration, seed):
    found = re.search(f"also wrong on {warning}; declare (\\w+)=(.*) to see it", warned(op, function, seed=seed))
    advised = {found[1]: json.loads(found[2].lower())}
    assert declaration in (None, advised)
    failure(op, function, max_elements=500, **advised)


def test_nothing_is_said_of_what_is_right_refused_or_declared():
    def refuses(x, w):
        assert all(array.flags.c_contiguous for array in (x, w))
        return x * w

    assert warned(scale, refuses) == ""
    assert "NaN" not in warned("topk", topk, nan=False)


TWO_BUGS = """
import numpy as np, lockstep

@lockstep.operation("x: float32[rows, cols] -> float32[rows, cols]")
def double(x):
    return 2 * x

@lockstep.implements(double)
def mine(x):
    rows, cols = x.shape
    return 2 * x + np.float32(1e6) * (cols > 4096 or rows % 8 == 0)
"""


@seeds
def test_one_bug_does_not_hide_the_next(command, tmp_path, seed):
    (tmp_path / "two.py").write_text(TWO_BUGS)
    output = command("fuzz", "--impl=two.py", "--cases=1500", "--max-elements=32768", f"--seed={seed}", status=1)
    assert re.search(r", only where (.* and )?cols > 4096", output)
    assert re.search(r", only where (.* and )?rows % 8 == 0", output)
    shapes = re.findall(r'"shape":\[(\d+),(\d+)\]', output)
    assert {("1", "4097"), ("8", "1")} <= set(shapes)


def test_symptoms_are_told_apart(command, tmp_path):
    (tmp_path / "two.py").write_text(
        "import numpy as np\n"
        "def where(x):\n    assert x.size % 2 == 0\n    return np.argwhere(x) + 1 // (x.ndim != 3) - 1\n"
    )
    output = command(*["fuzz", "--impl", "two.py", "--cases", "300", "--max-elements", "100"], status=1)
    assert re.search(r'like "AssertionError.*only where size % 2 != 0', output)
    assert re.search(r'like "ZeroDivisionError.*rank == 3', output)


def test_check_says_what_its_failures_share():
    assert "only where cols > 32\n" in str(failure(scale, lambda x, w: x * w + np.float32(1e9) * (len(w) > 32)))


def test_progress_shows_and_leaves_no_trace(capsys):
    def dawdles(x):
        time.sleep(0.02)
        return -x

    result = lockstep.check(negate, dawdles, cases=35, max_elements=20, progress=True, also_try={})
    assert re.search(r"\rnegate: \d+ of 35 cases.*\r +\r$", capsys.readouterr().err, re.DOTALL)
    assert "progress" not in result.output


def test_sanitize_reaches_the_command():
    with pytest.raises(lockstep.CommandError, match="sanitize"):
        lockstep.check("topk", topk, sanitize="memchek")
