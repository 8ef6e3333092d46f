"""scripts/gate and scripts/slurm, on plugins that are already built and with a stand-in for sbatch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lockstep

BUILD = Path(lockstep.__file__).parents[2]
OURS = BUILD / "lockstep.so"
FAULTY = BUILD / "tests/faulty_plugin.so"

SBATCH = """#!/bin/bash
tasks=0
while [[ $1 == --* ]]; do
  [[ $1 != --array=* ]] || tasks=$(seq 0 "${1##*-}")
  [[ $1 != --output=* ]] || output=${1#*=}
  [[ $1 != --export=NONE ]] || clean=-i
  shift
done
for task in $tasks; do [[ $task == "${KILLED:-}" ]] || env $clean SLURM_ARRAY_TASK_ID=$task "$@" >"$output" 2>&1; done
echo 7
"""

# The real command, but with made-up times in its CSVs: 100 for the baseline and $NEW_TIME for the other.
FIXED_TIMES = """#!/bin/bash
"$REAL_COMMAND" "$@" || exit
[[ $1 == bench ]] || exit 0
csv=${*: -1}
[[ $csv == */new.csv ]] || NEW_TIME=100
awk -F, -v OFS=, "NR > 1 { \\$11 = $NEW_TIME } 1" "$csv" >edited && mv edited "$csv"
"""


def executable(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return str(Path(name).absolute())


@pytest.fixture
def script(root):
    def run(name, *words, status=0, **variables):
        environment = os.environ | {"LOCKSTEP_COMMAND": str(BUILD / "lockstep"), "CUDA_VISIBLE_DEVICES": ""} | variables
        result = subprocess.run([root / "scripts" / name, *words], env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def gate_options():
    Path("w.csv").write_text("name,op,dtype,params\na,topk,int32,cols=50 k=2\n")
    return "--workloads=w.csv", "--backend=host", "--rounds=3", "--out=gate"


@pytest.mark.parametrize(("new_time", "status", "verdict"), [("104", 0, "same"), ("110", 3, "slower")])
def test_the_gate_measures_both_sides_in_rounds(script, gate_options, new_time, status, verdict):
    variables = {
        "LOCKSTEP_COMMAND": executable("fixed", FIXED_TIMES),
        "REAL_COMMAND": str(BUILD / "lockstep"),
        "NEW_TIME": new_time,
    }
    script(
        "gate", OURS, "--new", OURS, *gate_options, "--threshold=5%", "--markdown=gate.md", status=status, **variables
    )
    assert f"| {verdict} | a | auto |" in Path("gate.md").read_text()
    for side in ("base", "new"):
        assert [line.split(",")[8] for line in Path(f"gate/{side}.csv").read_text().splitlines()] == ["round", *"012"]


def test_the_gate_fails_a_plugin_that_aborts_as_it_unloads(script, gate_options):
    output = script("gate", FAULTY, "--new", FAULTY, *gate_options, "--algorithm=crash_at_exit", status=1)
    assert "crash: the worker ended with signal 6" in output


def test_the_gate_without_a_gpu_still_finds_a_wrong_result(script):
    assert "FAILED" in script("gate", OURS, "--new", FAULTY, "--out=gate", status=1)


def test_the_gate_refuses_quickly(script):
    assert "neither a revision nor a plugin" in script("gate", "no-such-revision", status=2)
    assert "--threshold takes" in script("gate", OURS, "--threshold=some", status=2)
    assert "overwrite an input" in script("gate", shutil.copy(FAULTY, "p.so"), "--markdown=./p.so", status=2)
    assert "no usable GPU" in script("gate", OURS, "--require-gpu", "--out=gate", status=4).replace(
        "built without CUDA", "no usable GPU"
    )


def test_builds_are_compared_by_registers_spills_and_choices(root):
    for side, (registers, spills, chosen) in {"base": (40, 0, "warp"), "new": (32, 8, "filter")}.items():
        Path(f"{side}.log").write_text(
            "ptxas info    : Compiling entry function '_Z6kernelv' for 'sm_90'\n"
            f"    0 bytes stack frame, {spills} bytes spill stores, {spills} bytes spill loads\n"
            f"ptxas info    : Used {registers} registers, used 1 barriers, 16 bytes smem\n"
        )
        Path(f"{side}.csv").write_text(
            f"workload,algorithm,chosen,status,shared_bytes,workspace_bytes\na,auto,{chosen},ok,0,0\n"
        )

    def compare(base, new):
        words = "--plans", f"{base}.csv", f"{new}.csv", "--logs", f"{base}.log", f"{new}.log"
        return subprocess.run(
            [sys.executable, root / "benchmarks/gate/compare_builds.py", *words], capture_output=True, text=True
        )

    worse = compare("base", "new")
    assert worse.returncode == 4
    assert worse.stdout.splitlines()[:3] == [
        "a (auto): algorithm warp -> filter",
        "kernel on sm_90: registers 40 -> 32",
        "kernel on sm_90: spilled bytes 0 -> 16",
    ]
    assert compare("new", "base").returncode == 0


@pytest.fixture
def slurm(script, tmp_path):
    executable("sbatch", SBATCH)

    def submit(*words, **variables):
        options = "--out", "the results", "--suites", "scorecard", "--backend", "host"
        script("slurm", *options, *words, PATH=f"{tmp_path}:{os.environ['PATH']}", **variables)
        return Path("the results/summary.txt").read_text()

    return submit


def test_slurm_shards_merge_and_a_lost_one_shows(slurm):
    words = "--shards", "2", "--cases", "9", "--", "--export=NONE"
    assert "scorecard, shard 1: exit status 4" in slurm(*words, KILLED="1")
    assert [path.name for path in Path("the results").glob("*.csv")] == ["scorecard.incomplete.csv"]
    assert slurm(*words).splitlines() == [
        "9 passed, 0 failed",
        "18 rows are in the results/scorecard.csv",
        "exit status 0",
    ]


def test_slurm_does_not_pass_old_rows_off_as_a_new_plugin_s(slurm):
    words = "--shards", "1", "--cases", "0", "--impl", shutil.copy(OURS, "p.so")
    assert slurm(*words).endswith("exit status 0\n")
    with Path("p.so").open("ab") as plugin:
        plugin.write(b"rebuilt")
    summary = slurm(*words)
    assert "measured with another build" in summary
    assert summary.endswith("exit status 2\n")
