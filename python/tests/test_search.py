"""From a space of parameters to a rule: search, tune, and what they write."""

import csv
import json
import runpy
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import lockstep
from lockstep._command import read_rows

HEADER = "workload op dtype params implementation algorithm device status round median_us"


@lockstep.operation("x: T[rows, cols] -> T[rows, cols]", T=["float32"], cols=range(1, 5000), rows=range(9))
def double(x):
    return 2 * x


def shapes(*sizes):
    return [{"name": str(cols), "rows": 2, "cols": cols} for cols in sizes]


def search(function, space, sizes=(64, 256), **options):
    options = {"cases": 30, "max_elements": 4096, "rounds": 1} | options
    return lockstep.search(double, function, space=space, workloads=shapes(*sizes), out="times.csv", **options)


def finalists(found):
    return {name for times in found.times.values() for name in times}


def test_a_rule_keeps_to_the_exact_limits_of_its_configurations():
    found = search(
        lambda x, BLOCK, vector: 2 * x,
        {"BLOCK": [512], "vector": [4]},
        where=lambda BLOCK, vector, cols: cols <= BLOCK and cols % vector == 0,
    )
    assert (finalists(found), found.wrong) == ({"BLOCK=512 vector=4"}, {})
    choose = lockstep.tune("times.csv", "rule.json").rules["double"].choose
    assert choose(rows=1, cols=4, element_bytes=4) == choose(rows=8, cols=512, element_bytes=4)
    assert choose(rows=1, cols=4, element_bytes=4) == {"BLOCK": 512, "vector": 4}
    for cols in (66, 516):
        with pytest.raises(ValueError, match="nothing that was tuned"):
            choose(rows=2, cols=cols, element_bytes=4)


def test_configurations_that_only_fuzzing_faults_are_never_chosen():
    def doubling(x, masked, pad):
        if masked:
            time.sleep(0.002)
        return 2 * x if masked or x.shape[1] % 2 == 0 else x.copy()

    with pytest.warns(UserWarning, match="3 configurations are wrong"):
        found = search(doubling, {"masked": [False, True], "pad": [0, 1, 2]})
    assert set(found.wrong) == {f"masked=False pad={pad}" for pad in range(3)}
    assert sum("on the fuzzed case" in cause for cause in found.wrong.values()) == 1, "the others just replay it"
    rule = lockstep.tune("times.csv", "rule.json").rules["double"]
    assert (rule.choose(rows=2, cols=64, element_bytes=4)["masked"], set(rule.left_out)) == (True, set(found.wrong))


def test_a_kernel_that_is_always_wrong_is_an_error():
    with pytest.raises(AssertionError, match="2 configurations are wrong"):
        search(lambda x, BLOCK: 3 * x, {"BLOCK": [1, 2]})


def test_a_large_space_is_pruned_and_spare_processes_call_first():
    def noting(x, a, b):
        import os

        Path(f"called-{a}-{b}-{os.getpid()}").touch()
        return 2 * x

    search(noting, {"a": range(10), "b": range(10)}, where=lambda a, b: a != b, tries=20, jobs=1, log="log.csv")
    tried = {row["algorithm"] for row in read_rows(["log.csv"])}
    assert len(tried) == 20
    assert not tried & {f"a={same} b={same}" for same in range(10)}
    assert len(list(Path().glob("called-*"))) == 40


def test_triton_s_configurations_and_refusals():
    triton = pytest.importorskip("triton")

    def launching(x, BLOCK, **options):
        if BLOCK > 64:
            raise triton.OutOfResources(BLOCK, 64, "shared memory")
        return 2 * x

    found = search(launching, [triton.Config({"BLOCK": size}, num_warps=2) for size in (64, 128)])
    assert ([name.split()[:2] for name in finalists(found)], found.wrong) == ([["BLOCK=64", "num_warps=2"]], {})


@pytest.mark.parametrize(
    ("space", "where", "cause"),
    [
        ({"a": []}, None, "not 0"),
        ({"a": [1]}, lambda a: a > 1, "not 0"),
        ({"a": range(200), "b": range(200)}, None, "not 40000"),
        ({"a": ["two words"]}, None, "a cannot be 'two words'"),
        ({"cols": [1]}, None, "cols belongs to the operation"),
        ({"a": [1]}, lambda A: True, "where asks for A"),
    ],
)
def test_a_bad_space_is_refused(space, where, cause):
    with pytest.raises(ValueError, match=cause):
        search(lambda x, **parameters: 2 * x, space, where=where)


def run_cpp(header, body):
    Path("main.cpp").write_text(f'#include <cstdio>\n#include "{header}"\nint main() {{\n{body}\n}}\n')
    subprocess.run(["c++", "-std=c++20", "-Wall", "-Wextra", "-Werror", "main.cpp"], check=True)
    return subprocess.run(["./a.out"], capture_output=True, text=True, check=True).stdout.splitlines()


def test_template_arguments_from_a_plugin_to_a_dispatcher(command):
    plugin = Path(lockstep.__file__).parents[2] / "examples/rms_norm_space.so"
    Path("w.csv").write_text(
        "name,op,dtype,params\na,rms_norm,float32,rows=9 cols=64\nb,rms_norm,float32,rows=2 cols=7\n"
    )
    assert "8 configurations" in command(
        "search", "--impl", plugin, "--workloads=w.csv", "--cases=20", "--max-elements=999", "--out=t.csv"
    )
    tuning = lockstep.tune("t.csv", "rule.json")
    launch = '[]<int Lanes, int Width>() { std::printf("%d %d\\n", Lanes, Width); }'
    lines = run_cpp(tuning.header, f"for (int cols = 1; cols <= 80; ++cols) dispatch_rms_norm(4, cols, 4, {launch});")
    chosen = [tuning.rules["rms_norm"].choose(rows=4, cols=cols, element_bytes=4) for cols in range(1, 81)]
    assert lines == [f"{each['LANES']} {each['WIDTH']}" for each in chosen]
    assert all(cols % each["WIDTH"] == 0 for cols, each in enumerate(chosen, 1))


def test_our_own_thresholds_are_searched_and_followed(command):
    Path("w.csv").write_text("name,op,dtype,params\na,topk,float32,rows=2 cols=3000 k=20\n")
    words = "--backend=host", "--workloads=w.csv"
    command(
        "search",
        *words,
        "--algorithm=filter",
        "--space=max_sample=256,1024",
        "--cases=5",
        "--max-elements=999",
        "--out=t.csv",
    )
    names = {f"filter policy.max_sample={size}" for size in (256, 1024)}
    assert {row["algorithm"] for row in read_rows(["t.csv"])} == names
    command("tune", "t.csv", "--out=policy.json")
    command("bench", *words, "--policy=policy.json", "--out=auto.csv")
    assert read_rows(["auto.csv"])[0]["chosen"] in names
    assert "no threshold nonsense" in command("search", *words, "--space=nonsense=1", "--out=t.csv", status=2)


def save(name, time_of, sizes, rounds=1):
    """Made-up times of top-k. `time_of(cols, k)` has None for an algorithm that does not run."""
    with Path(name).open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(HEADER.split())
        for cols, k in sizes:
            shape = f"{cols}-{k}", "topk", "float32", f"rows=8 cols={cols} k={k}", "mine"
            for algorithm, taken in time_of(cols, k).items():
                status = "ok" if taken else "unsupported"
                writer.writerows([*shape, algorithm, "a card", status, number, taken] for number in range(rounds))
    return name


def drawn(seed, count):
    random = np.random.default_rng(seed)
    return [(int(2 ** random.uniform(7, 16)), int(random.integers(1, 65))) for _ in range(count)]


@pytest.mark.parametrize(("step", "elsewhere", "most_k"), [(4, None, 64), (3, None, 64), (4, None, 32), (4, 30, 64)])
def test_divisibility_is_learnt_from_the_times(step, elsewhere, most_k):
    def time_of(cols, k):
        return {"plain": 20, "vector": 10 if cols % step == 0 and k <= most_k else elsewhere}

    tuning = lockstep.tune(save("times.csv", time_of, [*drawn(0, 120), (4096, most_k)]), "rule.json")
    assert tuning.rules["topk"].own.worst == 0
    unseen = drawn(1, 300)
    due = ["vector" if time_of(cols, k)["vector"] == 10 else "plain" for cols, k in unseen]
    choose = runpy.run_path(tuning.module)["choose_topk"]
    assert [choose(8, cols, k, 4, 1, 1) for cols, k in unseen] == due
    calls = "".join(f"std::puts(choose_topk(8, {cols}, {k}, 4, 1, 1));" for cols, k in unseen)
    assert run_cpp(tuning.header, calls) == due
    rules = json.loads(tuning.policy.read_text())["rules"]["topk"]
    assert next(rule for rule in rules if rule["algorithm"] == "vector")["when"]["cols"] == {"multiple_of": step}


def test_the_module_works_out_features_as_the_header_does():
    tuning = lockstep.tune(
        save("t.csv", lambda cols, k: {'a"\\': 20, "é": 10 + 20 * (cols // k > 99)}, drawn(0, 99)), "r"
    )
    assert " // " in tuning.module.read_text()
    sizes = [*drawn(1, 99), (5, 0)]
    calls = "".join(f"std::puts(choose_topk(8, {cols}, {k}, 4, 1, 1));" for cols, k in sizes)
    assert [tuning.rules["topk"].choose(8, cols, k, 4, 1, 1) for cols, k in sizes] == run_cpp(tuning.header, calls)


def test_a_tie_is_said():
    tuning = lockstep.tune(save("times.csv", lambda cols, k: {"a": 100, "b": 101, "c": 105}, drawn(0, 9)), "rule.json")
    (tie,) = tuning.rules["topk"].ties
    assert (tie.chosen, tie.other, tie.shapes, tie.change) == ("a", "b", 9, pytest.approx(0.01))
    assert "a ties with b" in tuning.output
    clear = lockstep.tune(save("times.csv", lambda cols, k: {"a": 100, "c": 105}, drawn(0, 9)), "rule.json")
    assert clear.rules["topk"].ties == []


def test_the_gate_gives_numbers():
    base, slow = (save(f"{taken}.csv", lambda *_, taken=taken: {"a": taken}, [(64, 1)], 5) for taken in (10, 15))
    assert lockstep.gate(base, base)
    assert lockstep.gate(base, slow, threshold="60%")
    verdict = lockstep.gate(base, slow)
    (row,) = verdict.rows
    assert (bool(verdict), verdict.status, row.verdict, row.base_us, row.new_us) == (False, 3, "slower", 10, 15)
    assert row.change == pytest.approx(0.5)
    with pytest.raises(lockstep.CommandError, match=r"none\.csv"):
        lockstep.gate(base, "none.csv")
