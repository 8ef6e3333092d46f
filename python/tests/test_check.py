"""`lockstep.check`, and Python files as implementations."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import lockstep


def topk(x, k):
    """Right by most kernels' standards, but the higher index wins a tie."""
    order = np.argsort(x, axis=-1, kind="stable")[..., ::-1][..., :k]
    return np.take_along_axis(x, order, -1), order


def failure(op, function, **options):
    with pytest.raises(AssertionError) as raised:
        lockstep.check(op, function, **options)
    return str(raised.value)


def shown_case(message):
    return json.loads(re.search(r"case: +(.*)", message)[1])


def test_the_defaults_ask_less_than_the_contract(tmp_path):
    assert lockstep.check("topk", topk, cases=300).passed > 290
    assert list(tmp_path.iterdir()) == []
    message = failure("topk", topk, strict=True)
    assert len(shown_case(message)["inputs"][0]["data"]) <= 2
    assert '{"ties":"higher"}' in failure("topk", topk, ties="lower")


def test_a_misshapen_result_is_not_taken_for_a_rejection():
    def clamps_k(x, k):
        return lockstep.topk(x, min(k, x.shape[-1]) if x.ndim else k)

    assert "accepted bad input: no error, although k is above" in failure(
        "topk", clamps_k, strict=True, max_elements=100
    )


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("searchsorted", lambda table, queries, side: np.searchsorted(table, queries, side)),
        ("bucketize", lambda x, boundaries: np.digitize(x, boundaries)),
        ("concat", lambda *parts, **attrs: np.concatenate(parts, **attrs)),
        ("dynamic_partition", lambda x, ids, num_partitions: [x[ids == id_] for id_ in range(num_partitions)]),
        ("where", np.argwhere),
    ],
)
def test_plain_numpy_passes(op, function):
    limits = {"num_partitions": range(1, 50)} if op == "dynamic_partition" else {}
    assert lockstep.check(op, function, cases=150, max_elements=2000, **limits).passed > 140


def test_a_closure_is_shrunk_to_its_bug_and_replays(command):
    limit = 37
    message = failure("topk", lambda x, k: topk(x[:, :limit], k) if k <= limit else topk(x, k))
    assert shown_case(message)["inputs"][0]["shape"][-1] == limit + 1
    command(*re.search(r"replay: +\S+ (.*)", message)[1].split(), status=1)


def raises(x, k):
    return topk(x, k) if k < 3 else 1 // 0


def overruns(x, k, out):
    values, indices = out
    values[...], indices[...] = topk(x, k)
    np.lib.stride_tricks.as_strided(values, (values.size + 1,), (4,))[values.size :] = 0


@pytest.mark.parametrize(
    ("function", "options", "symptom"),
    [
        (raises, {}, r"exception: ZeroDivisionError at test_check.py:\d+"),
        (lambda x, k: sys.exit(0), {}, "SystemExit"),
        (lambda x, k: topk(x, k) if k < 3 else os.abort(), {}, "crash: the process ended with signal 6"),
        (lambda x, k: time.sleep(99), {"timeout": 0.5, "cols": 1, "rows": 1}, "hang"),
        (lambda x, k: (topk(x, k), x.sort())[0], {}, "input changed"),
        (lambda x, k: topk(x, k)[1], {}, 'declare returns="indices"'),
        (lambda x, k: topk(x.astype(float), k), {}, "output 0 is float64"),
        (lambda x, k: (topk(x, k)[0], topk(x, k)[1] + 2**32), {}, "out of range"),
        (overruns, {"k": range(1, 9), "rows": range(1, 9)}, "stray write"),
    ],
)
def test_every_kind_of_fault_is_a_finding(function, options, symptom):
    assert re.search(symptom, failure("topk", function, **options))


def test_a_function_may_fill_its_outputs():
    def fill(x, k, out):
        out[...] = topk(x, k)[1]

    assert lockstep.check("topk", fill, returns="indices", cases=100).passed > 90


def test_a_marked_function_keeps_its_declarations():
    marked = lockstep.implements("topk", returns="indices")(lambda x, k: topk(x, k)[1])
    assert lockstep.check("topk", marked, cases=50).passed > 45


def test_unsupported_skips_a_case_and_is_no_pass():
    def small_only(x, k, limit=4):
        if k > limit:
            raise lockstep.Unsupported("k is too large")
        return topk(x, k)

    assert 20 < lockstep.check("topk", small_only, cases=200).passed < 190
    with pytest.raises(lockstep.CommandError, match="nothing was checked"):
        lockstep.check("topk", lambda x, k: small_only(x, k, -1), cases=20)


def test_compiling_is_provoked_seldom(tmp_path):
    compiled = set()

    def just_in_time(x, k):
        if (k, x.shape[1]) not in compiled:
            compiled.add((k, x.shape[1]))
            with (tmp_path / "compiled").open("a") as log:
                log.write("x")
            time.sleep(0.1)
        return topk(x, k)

    assert lockstep.check("topk", just_in_time, cases=1000, max_elements=1000, also_try={}).passed > 950
    # Three to notice it, 20 shapes, 11 large cases, and the two smaller shapes of a series.
    assert len((tmp_path / "compiled").read_text()) <= 36


def test_mistakes_in_the_call_are_named():
    lock = threading.Lock()
    with pytest.raises(ValueError, match='unknown key "tie"'):
        lockstep.check("topk", topk, tie="any")
    with pytest.raises(ValueError, match="unknown op"):
        lockstep.check("sort", topk)
    with pytest.raises(TypeError, match="needs a parameter named k"):
        lockstep.check("topk", lambda x, n: topk(x, n))
    with pytest.raises(TypeError, match="another process"):
        lockstep.check("topk", lambda x, k: lock and topk(x, k))


UNGUARDED = """
import numpy as np, lockstep
open("runs", "a").write("x")
def mine(mask):
    return np.argwhere(mask)
print(lockstep.check("where", mine, cases=20).passed)
"""


@pytest.mark.parametrize("words", [["script.py"], ["-c", UNGUARDED], ["-c", "import script"]])
def test_code_without_a_main_guard_runs_once(words):
    Path("script.py").write_text(UNGUARDED)
    assert subprocess.check_output([sys.executable, *words], text=True) == "20\n"
    assert Path("runs").read_text() == "x"


def test_a_file_is_an_implementation(command):
    Path("mine.py").write_text("import numpy as np\ndef where(mask):\n    return np.argwhere(mask)\n")
    assert command("list", "ops", "--impl=mine.py") == "where\n"
    assert command("fuzz", "--impl=mine.py", "--cases=30").endswith("30 passed, 0 failed\n")
    Path("broken.py").write_text("\nimport absent_module\n")
    assert "ModuleNotFoundError at broken.py:2" in command("fuzz", "--impl=broken.py", status=2)
    Path("empty.py").write_text("")
    assert "no function" in command("fuzz", "--impl=empty.py", status=2)
    assert "no such Python file" in command("fuzz", "--impl=absent.py", status=2)


def test_bench_times_algorithms_that_tune_can_choose_among(command):
    def slow_for_large_k(x, k):
        time.sleep(0.05 if k > 4 else 0)
        return topk(x, k)

    def slow_for_small_k(x, k):
        time.sleep(0.05 if k <= 4 else 0)
        return topk(x, k)

    functions = {"small": slow_for_large_k, "large": slow_for_small_k}
    shapes = [{"dtype": np.int32, "rows": 2, "cols": 50, "k": k} for k in (4, 8)]
    rows = lockstep.bench("topk", functions, workloads=shapes, name="=mine", out="times.csv")
    statuses = {(row["implementation"], row["status"]) for row in rows if row["algorithm"] != "cluster"}
    assert statuses == {("lockstep", "ok"), ("=mine", "ok")}
    assert "if k <= 4: small" in command("tune", "times.csv", "--impl", "=mine", "--out=policy.json")
    with pytest.raises(AssertionError, match="python auto: wrong result"):
        lockstep.bench("topk", lambda x, k: topk(-x, k), workloads=shapes, out="times.csv")


def test_live_tensors_become_a_case(arrays, command):
    data = arrays[0](np.array([[1, np.nan, 3], [-0.0, 0, -1]], np.float16))
    lockstep.save_case("cases/live.jsonl", "topk", data.T, k=np.int64(2), index_dtype=np.int64)
    lockstep.save_case("cases/live.jsonl", "bucketize", data, boundaries=[0.5, np.inf])
    with pytest.raises(ValueError, match="kk"):
        lockstep.save_case("cases/live.jsonl", "topk", data, kk=2)
    assert command("run", "cases/live.jsonl").endswith("2 passed, 0 failed\n")
    assert len(list(Path("cases").iterdir())) == 3
    np.testing.assert_array_equal(np.load("cases/live-0.npy"), arrays[1](data).T, strict=True)
