"""Fuzzes right and wrong variants of the six declared examples, and prints how the judge did. It needs no GPU.

A variant meets the very cases that `lockstep.check` would give it. The exit status is 1 if a right variant is
flagged, or fewer than 95% of the wrong ones are caught.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from catalogue import OPERATIONS, VARIANTS
from variant import DTYPES

IMPL = """import sys
sys.path.insert(0, {folder!r})
from catalogue import kernels
globals().update(kernels({names!r}, {dtypes!r}))
"""


@dataclass(frozen=True)
class Trial:
    """Variants of one operation that share a worker, and each case's reference."""

    names: tuple[str, ...]
    seed: int
    dtypes: tuple[str, ...] = DTYPES


def fuzz(trial: Trial, options: argparse.Namespace) -> dict[str, int]:
    """The variants that are flagged, each with the number of its first failing case."""
    with tempfile.TemporaryDirectory() as folder:
        impl = Path(folder, "variants.py")
        impl.write_text(IMPL.format(folder=str(Path(__file__).parent), names=trial.names, dtypes=trial.dtypes))
        words = ["fuzz", f"--impl={impl}", "--algorithm=all", "--backend=host", f"--out={folder}"]
        words += [f"--seed={trial.seed}", f"--cases={options.cases}", f"--shrink-seconds={options.shrink_seconds}"]
        words += ["--stop-at-first"] if len(trial.names) == 1 else []
        environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        result = subprocess.run(
            [sys.executable, "-m", "lockstep", *words], env=environment, capture_output=True, text=True
        )
    if options.verbose:
        print(trial, result.stdout, sep="\n", flush=True)
    failures = re.findall(r"^FAILED .*? case (\d+):.*?^  algorithm: (\w+)", result.stdout, re.MULTILINE | re.DOTALL)
    if result.returncode != (1 if failures else 0):
        raise RuntimeError(f"{trial}:\n{result.stdout}{result.stderr}")
    flagged = {name: int(case) for case, name in reversed(failures)}
    # A case ends at the first variant that fails it, so the others have not met every case yet.
    others = tuple(name for name in trial.names if name not in flagged)
    return flagged | (fuzz(Trial(others, trial.seed, trial.dtypes), options) if flagged and others else {})


def plan(right: list[str], wrong: list[str], options: argparse.Namespace) -> list[Trial]:
    """The long trials come first."""
    groups = [tuple(name for name in right if VARIANTS[name].op == op) for op in reversed(OPERATIONS)]
    trials = [Trial(group, seed) for group in groups if group for seed in range(options.seeds)]
    if options.each_dtype:
        return trials + [Trial((name,), 0, (dtype,)) for name in wrong for dtype in VARIANTS[name].wrong_in]
    return trials + [Trial((name,), 0) for name in wrong]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the variants' names")
    parser.add_argument("--kind", choices=("right", "wrong"), help="only these variants")
    parser.add_argument("--seeds", type=int, default=5, help="for the right variants; the wrong ones get seed 0")
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--each-dtype", action="store_true", help="look for each bug in each dtype that has it")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--shrink-seconds", type=float, default=0)
    parser.add_argument("--verbose", action="store_true", help="show what the fuzzer prints")
    options = parser.parse_args()

    names = [name for name in VARIANTS if re.search(options.only, name)]
    right = [name for name in names if not VARIANTS[name].wrong_in and options.kind != "wrong"]
    wrong = [name for name in names if VARIANTS[name].wrong_in and options.kind != "right"]
    if not right and not wrong:
        parser.error(f"no variant matches {options.only!r}")
    trials = plan(right, wrong, options)
    alarms: set[str] = set()
    hunts: list[tuple[str, int | None]] = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for trial, flagged in zip(trials, pool.map(lambda trial: fuzz(trial, options), trials), strict=True):
            if trial.names[0] in right:
                alarms |= set(flagged)
                for name, case in flagged.items():
                    print(f"false alarm: {name}, seed {trial.seed}, case {case}", flush=True)
            else:
                hunts.append((trial.names[0], flagged.get(trial.names[0])))
                if not flagged:
                    print(f"missed: {trial.names[0]} in {', '.join(trial.dtypes)}", flush=True)

    print("\n| Operation | Right variants flagged | Wrong ones caught | Cases to the catch: median | Most |")
    print("| --- | --- | --- | --- | --- |")
    for op in (*OPERATIONS, "all"):
        own = {name for name in names if op in ("all", VARIANTS[name].op)}
        sought = [case for name, case in hunts if name in own]
        found = sorted(case + 1 for case in sought if case is not None)
        waits = f"{found[len(found) // 2]} | {found[-1]}" if found else " | "
        print(f"| {op} | {len(own & alarms)} of {len(own & set(right))} | {len(found)} of {len(sought)} | {waits} |")
    return int(bool(alarms) or sum(case is not None for _, case in hunts) < 0.95 * len(hunts))


if __name__ == "__main__":
    sys.exit(main())
