"""Plain CUDA on the PTX interpreter, from the source file to the verdict."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from lockstep import _native

ROOT = Path(__file__).resolve().parents[2]
COPIES = ROOT / "tests/ptx/copies.cu"
pytestmark = pytest.mark.skipif(
    not hasattr(_native, "launch_ptx") or shutil.which("nvcc") is None, reason="it needs the interpreter and nvcc"
)

BUGS = {
    "reads_past_the_end": "out of bounds: .* reads 4 bytes, at byte 512 of input 0, which has 512 .block 0, thread 127",
    "writes_past_shared": "out of bounds: .* at byte 512 of the dynamic shared memory, which has 512",
    "misaligned": "misaligned access: .* 4 past a multiple of 8",
    "no_barrier": "race in shared memory: .* writes what .* reads, with no barrier between .byte \\d+ of tile",
    "no_second_barrier": "race in shared memory: .* with no barrier between",
    "no_syncwarp": "race in shared memory: .* with no __syncwarp between",
    "counts_before_zeroing": "race in shared memory: .* updates",
    "blocks_collide": "race in global memory: .* writes what .* writes",
    "no_fence": "race in global memory: .* with no fence and flag between",
    "unwritten_output": "uninitialised value: .* stores in output 0 a value that was never written",
    "unwritten_address": "uninitialised value: .* takes an address from",
    "unwritten_branch": "uninitialised value: .* branches on",
    "copy_not_awaited": "uninitialised value: ",
    "divergent_barrier": "divergent barrier: ",
    "lane_not_in_mask": "wrong warp mask: .* its mask 0x0000ffff leaves out",
    "mask_too_wide": "wrong warp mask: .* lane 16 waits at",
    "waits_for_ever": "deadlock: ",
    "too_many_threads": "failed launch: .* too_many_threads is launched with 2048 threads",
}
RIGHT = re.findall(r"^KERNEL\((\w+)", COPIES.read_text().partition("namespace right")[2], re.MULTILINE)

TINY = """#include <lockstep/plugin.hpp>
#include "amount.h"
__global__ void fill(int* out) { out[threadIdx.x] = AMOUNT + EXTRA; }
void bucketize(const lockstep::plugin::Call& call) {
  if (!call.planning()) fill<<<1, 1>>>(call.output(0).data<int>());
}
LOCKSTEP_PLUGIN("tiny", {"bucketize", bucketize})
"""


@pytest.fixture(scope="module", autouse=True)
def _cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCKSTEP_CACHE", str(tmp_path_factory.mktemp("the cache")))
        yield


def marked(name):
    return {number for number, line in enumerate(COPIES.read_text().splitlines(), 1) if line.endswith(f"// {name}")}


def named(text):
    return {int(number) for number in re.findall(r"copies\.cu:(\d+)", text)}


@pytest.fixture
def fuzz(command):
    return lambda *words, status=0: command(
        "fuzz", "--backend", "ptx", "--stop-at-first", "--cases", 12, *words, status=status
    )


@pytest.mark.parametrize("bug", BUGS)
def test_a_seeded_bug_is_found_at_its_lines(fuzz, bug):
    finding = re.search(BUGS[bug] + ".*", output := fuzz("--impl", COPIES, "--algorithm", bug, status=1))
    assert finding, output
    assert named(finding[0]) == marked(bug)


@pytest.mark.parametrize("kernel", RIGHT)
def test_what_only_looks_wrong_passes(fuzz, kernel):
    assert "12 passed, 0 failed" in fuzz("--impl", COPIES, "--algorithm", kernel)


def test_lines_that_no_case_reached_are_listed(fuzz):
    (ranges,) = re.findall(
        r"^unreached: .*copies\.cu:(.*)", fuzz("--impl", COPIES, "--algorithm", "calls"), re.MULTILINE
    )
    ends = [[int(end) for end in each.split("-")] for each in ranges.split(", ")]
    unreached = {line for each in ends for line in range(each[0], each[-1] + 1)}
    (line,) = marked("unreached")
    assert unreached & set(range(line - 4, line + 4)) == {line}
    assert marked("no_fence") <= unreached


def test_a_missing_instruction_proves_nothing(fuzz):
    output = fuzz("--impl", COPIES, "--algorithm", "not_implemented", status=4)
    assert "does not implement the instruction vabsdiff4.u32.u32.u32" in output
    assert named(output) == marked("not_implemented")


def test_a_finding_is_shrunk_and_replays(fuzz):
    output = fuzz("--impl", ROOT / "examples/row_sums.cu", "--nvcc=-DUNUSED=a b", status=1)
    (finding,) = re.findall(r"race in shared memory: row_sums\.cu.*", output)
    replay = subprocess.run(shlex.split(re.search(r"replay: +(.*)", output)[1]), capture_output=True, text=True)
    assert "--nvcc=-DUNUSED=a b" in replay.args
    assert (replay.returncode, finding in replay.stdout) == (1, True)


def test_flags_reach_the_compiler_and_an_edited_header_is_seen(command):
    Path("my headers").mkdir()
    Path("tiny.cu").write_text(TINY)
    Path("case.jsonl").write_text(
        '{"op":"bucketize","inputs":[{"dtype":"float32","shape":[1],"data":[5]}],"attrs":{"boundaries":[1,2,3]}}'
    )
    words = "run", "case.jsonl", "--backend", "ptx", "--impl", "tiny.cu", "--nvcc=-Imy headers", "--nvcc=-DEXTRA=1"
    assert "amount.h: No such file" in command(*words, status=2)
    Path("my headers/amount.h").write_text("#define AMOUNT 1\n")
    assert "wrong result" in command(*words, status=1)
    Path("my headers/amount.h").write_text("#define AMOUNT 2\ninline int unused = cudaGraphLaunch(0, 0);\n")
    assert "does not implement cudaGraphLaunch (amount.h:2)" in command(*words, status=4)


def test_nothing_is_timed(command):
    assert "timing needs a GPU" in command(
        "bench", "--backend", "ptx", "--impl", COPIES, "--out", "times.csv", status=4
    )
