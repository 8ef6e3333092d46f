"""bench, tune, gate, merge and the report on a user's own operations."""

import csv
import json
from pathlib import Path

import pytest

from lockstep._command import read_rows
from lockstep.report import write_report

KERNELS = """
import numpy as np
import lockstep

@lockstep.operation("x: T[M, N] -> T[M]", T=["float32", "float16"])
def RowSum(x, shift=0):
    return x.sum(-1) + shift

@lockstep.implements(RowSum, algorithm="reduce")
def by_reducing(x, shift):
    return (x.sum(-1, dtype=np.float32) + shift).astype(x.dtype)

@lockstep.implements(RowSum, algorithm="dot")
def by_dot(x, shift):
    return (x.astype(np.float32) @ np.ones(x.shape[1], np.float32) + shift).astype(x.dtype)

@lockstep.operation("x: int32[n] -> x")
def count_up(x):
    x += 1

@lockstep.implements(count_up)
def in_place(x):
    x += 1

@lockstep.operation("x: float32[a, b, c, d, e, f] -> float32[a, b, c, d, e, f]")
def negate(x):
    return -x

first = lockstep.implements(negate, algorithm="first")(lambda x: -x)
second = lockstep.implements(negate, algorithm="second")(lambda x: -x)
"""


@pytest.fixture
def bench(command):
    Path("mine.py").write_text(KERNELS)

    def run(workloads, *words, **options):
        lines = [f"w{number},{workload}\n" for number, workload in enumerate(workloads)]
        Path("w.csv").write_text("name,op,dtype,params\n" + "".join(lines))
        return command(
            "bench", "--impl=mine.py", "--backend=host", "--baseline=none", "--workloads=w.csv", *words, **options
        )

    return run


def with_times(source, target, time_of):
    rows = [row | {"median_us": time_of(row)} for row in read_rows([source])]
    with Path(target).open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def word(row, name):
    return int(dict(pair.split("=") for pair in row["params"].split())[name])


def test_measure_tune_steer_gate_and_report(bench, command):
    workloads = [f"rowsum,float32,M=3 N={size}" for size in (4, 16, 64, 256, 1024, 4096)]
    bench(workloads, "--samples=1", "--rounds=2", "--out=measured.csv")
    assert {(row["op"], row["algorithm"], row["status"]) for row in read_rows(["measured.csv"])} == {
        ("RowSum", "reduce", "ok"),
        ("RowSum", "dot", "ok"),
    }

    # From here to the next bench, the user's code is not at hand.
    Path("mine.py").unlink()
    with_times("measured.csv", "base.csv", lambda row: 128 if row["algorithm"] == "dot" else word(row, "N"))
    with_times("base.csv", "slow.csv", lambda row: 2 * float(row["median_us"]))
    command("gate", "base.csv", "base.csv")
    command("gate", "base.csv", "slow.csv", status=3)
    command("merge", "base.csv", "--out=merged.csv")
    assert "no shapes to offer" in command("tune", "merged.csv", "--out=policy.json", "--next=next.csv")
    assert "choose_RowSum(" in Path("policy.choose.h").read_text()

    Path("mine.py").write_text(KERNELS)
    bench(["RowSum,float16,M=3 N=8", "RowSum,float32,M=3 N=2000 shift=-2"], "--policy=policy.json", "--out=auto.csv")
    assert [(row["algorithm"], row["chosen"]) for row in read_rows(["auto.csv"])] == [
        ("auto", "reduce"),
        ("auto", "dot"),
    ]

    page = write_report(["base.csv"], "report").read_text()
    assert "Time against size for RowSum" in page
    assert '>reduce</td><td class="number">16.0<' in page
    assert "Classic rule</th>" not in page


def test_tune_takes_many_features_and_negative_ones(bench, command):
    workloads = [f"negate,float32,a=1 b=2 c=1 d=2 e=1 f={size}" for size in range(1, 9)]
    workloads += [f"RowSum,float32,M=2 N=2 shift={shift}" for shift in (-9, -5, -2, 3)]
    bench(workloads, "--samples=1", "--out=measured.csv")

    def time_of(row):
        is_low = word(row, "f") <= 4 if row["op"] == "negate" else word(row, "shift") <= -5
        return 1 if is_low == (row["algorithm"] in ("first", "dot")) else 2

    with_times("measured.csv", "times.csv", time_of)
    command("tune", "times.csv", "--out=policy.json")
    assert set(json.loads(Path("policy.json").read_text())["rules"]) == {"negate", "RowSum"}
    bench(workloads, "--samples=1", "--policy=policy.json", "--out=auto.csv")
    chosen = [row["chosen"] for row in read_rows(["auto.csv"])]
    assert chosen == 4 * ["first"] + 4 * ["second"] + 2 * ["dot"] + 2 * ["reduce"]


@pytest.mark.parametrize("clock", ["cold", "warm"])
def test_a_kernel_that_writes_in_place_is_timed_and_verified(bench, clock):
    bench(["count_up,int32,n=10"], f"--clock={clock}", "--out=times.csv")
    assert [(row["status"], row["clock"]) for row in read_rows(["times.csv"])] == [("ok", clock)]


def test_missing_workloads_and_words_are_explained(bench, command):
    assert "first,RowSum,float32,M=... N=..." in command("bench", "--impl=mine.py", "--out=times.csv", status=2)
    assert "w.csv:2: params lacks n=" in bench(["RowSum,float32,M=3"], "--out=times.csv", status=2)
    assert not list(Path().glob("times.csv*"))
