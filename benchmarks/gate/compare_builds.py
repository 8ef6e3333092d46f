"""What two builds differ in, short of timing them: the compiler's figures for each kernel, and the policy's plans.

Exits 4 if a kernel spills more than it did, since only a GPU can tell what that costs.
"""

import argparse
import csv
import re
import subprocess
import sys
from pathlib import Path

Facts = dict[str, dict[str, str]]

_SPILLS = "spilled bytes"
_KERNEL = re.compile(
    r"Compiling entry function '(?P<name>\w+)' for '(?P<architecture>\w+)'"
    r".*?(?P<stores>\d+) bytes spill stores, (?P<loads>\d+) bytes spill loads"
    r".*?Used (?P<registers>\d+) registers(?:[^\n]*?(?P<shared>\d+) bytes smem)?",
    re.DOTALL,
)
_NOISE = re.compile(
    r"lockstep::gpu::|\(anonymous namespace\)::|^void (?:lockstep::gpu::simt::run<)?"
    r"|(?:, \d+u>)?\([^()]*(?:\(anonymous namespace\)[^()]*)*\)$"
)


def kernel_facts(log: Path) -> Facts:
    """From the output of `nvcc --resource-usage`. A build without nvcc has none."""
    kernels = list(_KERNEL.finditer(log.read_text(errors="replace"))) if log.exists() else []
    # Mangled names hold a hash of their file, and so differ between builds.
    mangled = "\n".join(kernel["name"] for kernel in kernels)
    names = subprocess.run(["c++filt"], input=mangled, capture_output=True, text=True, check=True).stdout.splitlines()
    return {
        f"{_NOISE.sub('', name)} on {kernel['architecture']}": {
            "registers": kernel["registers"],
            _SPILLS: str(int(kernel["stores"]) + int(kernel["loads"])),
            "static shared bytes": kernel["shared"] or "0",
        }
        for name, kernel in zip(names, kernels, strict=True)
    }


def plan_facts(plans: Path) -> Facts:
    with plans.open(newline="", errors="replace") as stream:
        return {
            f"{row['workload']} ({row['algorithm']})": {
                "algorithm": row["chosen"] or row["status"],
                "shared bytes": row["shared_bytes"],
                "workspace bytes": row["workspace_bytes"],
            }
            for row in csv.DictReader(stream)
        }


def differences(base: Facts, new: Facts) -> list[tuple[str, str, str, str]]:
    """Each is a name, what was measured, and its value in both builds."""
    found = [(name, "present", "yes", "no") for name in base if name not in new]
    for name, facts in new.items():
        if name not in base:
            found.append((name, "present", "no", "yes"))
            facts = {_SPILLS: facts.get(_SPILLS, "0")}
        before = base.get(name, {_SPILLS: "0"})
        found += [(name, what, before[what], value) for what, value in facts.items() if before[what] != value]
    return found


def as_markdown(summary: str, rows: list[tuple[str, str, str, str]]) -> str:
    def code(text: str) -> str:
        return "`" + re.sub(r"[`\s]", " ", text[:200]).replace("|", r"\|") + "`"

    table = ["| kernel or workload | what | base | new |", "| --- | --- | ---: | ---: |"]
    table += [f"| {code(name)} | {what} | {code(before)} | {code(after)} |" for name, what, before, after in rows]
    return "\n".join([summary, "", *(table if rows else [])]) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plans", nargs=2, type=Path, required=True, help="from `lockstep plan`: base, then new")
    parser.add_argument("--logs", nargs=2, type=Path, required=True, help="of the two builds")
    parser.add_argument("--markdown", type=Path)
    arguments = parser.parse_args()

    plans = [plan_facts(path) for path in arguments.plans]
    kernels = [kernel_facts(path) for path in arguments.logs]
    has_kernels = all(kernels)
    rows = differences(*plans) + (differences(*kernels) if has_kernels else [])
    spills_more = any(what == _SPILLS and int(after) > int(before) for _, what, before, after in rows)

    summary = f"Differences between {len(plans[1])} plans"
    summary += (
        f" and {len(kernels[1])} kernels: {len(rows)}. "
        if has_kernels
        else f": {len(rows)}. No kernel was built by nvcc. "
    )
    summary += "Cannot tell: a kernel spills more than it did." if spills_more else "Speed was not measured."
    for name, what, before, after in rows:
        print(f"{name[:200]}: {what} {before} -> {after}")
    print(summary)
    if arguments.markdown:
        arguments.markdown.write_text(as_markdown(summary, rows))
    return 4 if spills_more else 0


if __name__ == "__main__":
    sys.exit(main())
