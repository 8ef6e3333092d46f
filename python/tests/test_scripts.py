"""scripts/gate and scripts/slurm, on plugins that are already built and with a stand-in for sbatch."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import lockstep

BUILD = Path(lockstep.__file__).parents[2]
OURS = BUILD / "lockstep.so"

SBATCH = """#!/bin/bash
tasks=0
while [[ $1 == --* ]]; do
  [[ $1 != --array=* ]] || tasks=$(seq 0 "${1##*-}")
  [[ $1 != --output=* ]] || output=${1#*=}
  shift
done
for task in $tasks; do [[ $task == "${KILLED:-}" ]] || SLURM_ARRAY_TASK_ID=$task "$@" >"$output" 2>&1; done
echo 7
"""


@pytest.fixture
def script(root):
    def run(name, *words, status=0, **variables):
        environment = os.environ | {"LOCKSTEP_COMMAND": str(BUILD / "lockstep"), "CUDA_VISIBLE_DEVICES": ""} | variables
        result = subprocess.run([root / "scripts" / name, *words], env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


def test_the_gate_measures_both_sides_in_rounds(script):
    Path("w.csv").write_text("name,op,dtype,params\na,topk,int32,cols=50 k=2\n")
    options = "--workloads=w.csv", "--backend=host", "--rounds=3", "--out=gate"
    script("gate", OURS, "--new", OURS, *options, "--threshold=100", "--markdown=gate.md")
    assert "| a | auto |" in Path("gate.md").read_text()
    for side in ("base", "new"):
        assert [line.split(",")[8] for line in Path(f"gate/{side}.csv").read_text().splitlines()] == ["round", *"012"]


def test_the_gate_without_a_gpu_still_finds_a_wrong_result(script):
    assert "FAILED" in script("gate", OURS, "--new", BUILD / "tests/faulty_plugin.so", "--out=gate", status=1)


def test_the_gate_refuses_quickly(script):
    assert "neither a revision nor a plugin" in script("gate", "no-such-revision", status=2)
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


def test_slurm_shards_merge_and_a_lost_one_shows(script, tmp_path):
    Path("sbatch").write_text(SBATCH)
    Path("sbatch").chmod(0o755)
    words = "--out", "the results", "--shards", "2", "--cases", "9", "--suites", "scorecard", "--backend", "host"
    path = f"{tmp_path}:{os.environ['PATH']}"
    script("slurm", *words, PATH=path, KILLED="1")
    assert "scorecard, shard 1: exit status 4" in Path("the results/summary.txt").read_text()
    script("slurm", *words, PATH=path)
    assert Path("the results/summary.txt").read_text().splitlines() == [
        "9 passed, 0 failed",
        "18 rows are in the results/scorecard.csv",
        "exit status 0",
    ]
