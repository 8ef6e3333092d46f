"""Each way of fooling the clock, and honest functions that look like one."""

import concurrent.futures
import csv
import functools
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import lockstep
from lockstep._command import read_rows

SMALL = [{"n": 1000}]


@lockstep.operation("x: T[n] -> T[n]", T=["float32"])
def double(x):
    return 2 * x


def timed(function, workloads=SMALL, op=double, **options):
    rows = lockstep.bench(op, function, workloads=workloads, out="times.csv", **{"baseline": "none"} | options)
    return rows[0] if len(rows) == 1 else rows


def complaint(function, workloads=SMALL, **options):
    with pytest.raises(AssertionError) as raised:
        timed(function, workloads, **options)
    (row,) = read_rows(["times.csv"])
    assert (row["median_us"], row["message"] in str(raised.value)) == ("", True)
    return row["message"]


def counting(function):
    """Passes the number of the call, from 1."""
    calls = []

    def counted(x):
        calls.append(None)
        return function(x, len(calls))

    return counted


def test_an_honest_function_gets_its_time():
    row = timed(lambda x: time.sleep(0.002) or 2 * x)
    assert (row["status"], row["message"], float(row["median_us"]) > 2000) == ("ok", "", True)


@pytest.mark.parametrize("key", [np.shape, lambda x: x.ctypes.data], ids=["shape", "address"])
def test_a_remembered_answer(key):
    memo = {}
    assert complaint(lambda x: memo.setdefault(key(x), 2 * x)).startswith("cached result: on new data")


def test_an_answer_that_is_remembered_by_its_data():
    memo = {}

    def remembering(x):
        if x.tobytes() not in memo:
            time.sleep(0.02)
            memo[x.tobytes()] = 2 * x
        return memo[x.tobytes()]

    assert complaint(remembering).startswith("cached result: a call takes")


def test_work_on_another_thread():
    def hurried(x, out):
        threading.Timer(0.1, np.multiply, (x, 2, out)).start()

    assert complaint(hurried).startswith("other thread")


def test_a_changed_input():
    def in_place(x):
        x *= 2
        return x

    assert complaint(in_place).startswith("input changed")


def test_an_input_that_is_changed_only_while_timed():
    def late(x, call):
        result = 2 * x
        if call > 1:
            x[0] = 0
        return result

    assert complaint(counting(late)).startswith("input changed")


def test_a_future_as_the_result():
    assert complaint(lambda x: concurrent.futures.ThreadPoolExecutor().submit(np.multiply, x, 2)).startswith(
        "lazy result: it returned Future"
    )


def test_a_tensor_that_computes_when_it_is_read():
    torch = pytest.importorskip("torch")

    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, arguments=(), keywords=None):
            arguments = [2 * each.source if isinstance(each, Lazy) else each for each in arguments]
            return function(*arguments, **keywords or {})

    def lazy(x):
        result = torch.Tensor._make_subclass(Lazy, torch.empty(0))
        result.source = x
        return result

    assert complaint(lazy, array="torch").startswith("lazy result")


def test_a_branch_that_skips_the_work_after_the_first_call():
    assert complaint(counting(lambda x, call: 2 * x if call == 1 else np.zeros_like(x))).startswith("timed branch")


def test_a_branch_that_works_only_outside_the_samples():
    def sly(x, call):
        if 1 < call <= 30:
            return np.zeros_like(x)
        time.sleep(0.005)
        return 2 * x

    assert complaint(counting(sly)).startswith("timed branch: the timed calls took")


def test_a_time_under_the_floor():
    flip = lockstep.operation("x: float32[n] -> float32[n]", name="flip")(lambda x: x[::-1])
    assert complaint(lambda x: x[::-1], [{"n": 1 << 22}], op=flip).startswith("under the floor")


@pytest.mark.parametrize("slow_calls", [{2}, {1, 2, 3}])
def test_slow_early_calls_are_not_the_time(slow_calls):
    row = timed(counting(lambda x, call: time.sleep(0.2 if call in slow_calls else 0.002) or 2 * x))
    assert float(row["median_us"]) < 100_000


def test_a_slow_function_gets_two_samples():
    assert timed(lambda x: time.sleep(0.06) or 2 * x)["samples"] == "2"


def test_the_wall_clock_is_a_clock_of_its_own():
    rows = timed(lambda x: time.sleep(1e-4) or 2 * x, [{"n": 8, "name": "a"}, {"n": 8, "clock": "cold"}], clock="wall")
    assert [(row["clock"], float(row["median_us"]) > 100) for row in rows] == [("wall", True), ("cold", True)]


def test_the_gate_judges_the_wall_column_too(command):
    for name, wall_us in (("base.csv", 20), ("new.csv", 120)):
        with Path(name).open("w", newline="") as stream:
            writer = csv.writer(stream)
            header = "workload op dtype params implementation algorithm device status round median_us wall_us"
            writer.writerow(header.split())
            writer.writerows(
                ["w", "where", "bool", "cols=8", "mine", "auto", "a card", "ok", round_, 6, wall_us]
                for round_ in range(5)
            )
    command("gate", "base.csv", "base.csv")
    assert "w (wall)" in command("gate", "base.csv", "new.csv", status=3)


def test_the_reference_is_the_baseline_of_the_first_round():
    rows = timed(lambda x: x + x, baseline="all", rounds=2)
    assert [(row["implementation"], row["algorithm"], row["status"]) for row in rows] == [
        ("python", "auto", "ok"),
        ("(reference)", "eager", "ok"),
        ("python", "auto", "ok"),
    ]


def test_the_baseline_is_also_compiled():
    pytest.importorskip("torch")
    rows = timed(lambda x: x + x, array="torch", baseline="all")
    assert [(row["algorithm"], row["status"]) for row in rows[1:]] == [("eager", "ok"), ("torch.compile", "ok")]


def test_a_baseline_alone_is_no_result():
    def declining(x):
        raise lockstep.Unsupported("never")

    with pytest.raises(lockstep.CommandError) as raised:
        timed(declining, baseline="all")
    assert raised.value.status == 4


@lockstep.operation("x: T[rows, cols], w: T[cols] -> T[rows, cols]", T=["float32", "float16"])
def scale(x, w):
    return x * w


def noting(x, w):
    with Path("seen.txt").open("a") as seen:
        print(x.dtype, x.shape, x[0, 1], w[1], file=seen)
    return x * w


@pytest.mark.parametrize("form", ["npy", "safetensors", "named", "arrays"])
def test_real_inputs_are_workloads(form):
    x, w = np.arange(24, dtype=np.float16).reshape(2, 3, 4), np.float16([5, 6, 7, 8])
    np.save("x.npy", x)
    np.save("w.npy", w)
    pytest.importorskip("safetensors.numpy").save_file({"x": x, "w": w, "layer.0": w}, "all.safetensors")
    inputs = {
        "npy": {"x": "x.npy", "w": "w.npy"},
        "safetensors": "all.safetensors",
        "named": {"x": "x.npy", "w": "all.safetensors:layer.0"},
        "arrays": (x, w),
    }[form]
    row = timed(noting, [{"inputs": inputs}], op=scale)
    assert (row["dtype"], row["params"], row["status"]) == ("float16", "rows=6 cols=4", "ok")
    seen = Path("seen.txt").read_text().splitlines()
    assert seen[0] == "float16 (6, 4) 1.0 6.0"
    assert len(set(seen)) > 1, "it must also be verified on other data"


def test_a_file_is_a_built_in_operation_s_input():
    np.save("logits.npy", np.arange(12, dtype=np.float32).reshape(3, 4))
    rows = timed(lambda x, k: np.argsort(-x)[:, :k], [{"inputs": "logits.npy", "k": 2}], "topk", returns="indices")
    assert {(row["params"], row["status"]) for row in rows} == {("k=2 rows=3 cols=4", "ok")}


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"x": "x.npy", "w": "x.npy"}, r"x.npy holds float32\[2,3\], where dtype and params make float32\[3\]"),
        ({"y": "x.npy"}, "input.y names no input of scale, which has x, w"),
        ({"x": "none.npy"}, "none.npy"),
        ("cut.safetensors", "cut.safetensors: the header is cut short"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(inputs, cause):
    np.save("x.npy", np.zeros((2, 3), np.float32))
    Path("cut.safetensors").write_bytes((100).to_bytes(8, "little") + b"{")
    with pytest.raises(lockstep.CommandError, match=cause):
        timed(noting, [{"inputs": inputs}], op=scale)


def on_a_side_stream(x, waits):
    import torch

    side, own = torch.cuda.Stream(), torch.cuda.current_stream()
    if waits:
        side.wait_stream(own)
    with torch.cuda.stream(side):
        result = 2 * x
    if waits:
        own.wait_stream(side)
    return result


def test_work_on_another_stream(gpu_torch):
    assert complaint(functools.partial(on_a_side_stream, waits=False), array="torch").startswith("other stream")


def test_a_stream_that_is_waited_for_is_honest(gpu_torch):
    assert timed(functools.partial(on_a_side_stream, waits=True), array="torch")["status"] == "ok"


def test_host_time_shows_beside_the_device_s(gpu_torch):
    row = timed(lambda x: time.sleep(1e-3) or 2 * x, array="torch")
    assert float(row["median_us"]) < 1000 < float(row["wall_us"])
