"""Checks each definition's own code, in its declared dtypes, against its float64 self. A failure is a false alarm.

It does what `lockstep-definition FILE --workload-count 0` does, but several files share a worker, since importing
PyTorch takes longer than most of them. docs/definitions.md has the result.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from xml.etree import ElementTree

IMPL = """import sys
sys.path.insert(0, {folder!r})
from check_definitions import kernels
globals().update(kernels({files!r}, {largest}, {notes!r}))
"""


def kernels(files: list[str], largest: int, notes: str) -> dict[str, object]:
    """Runs in the worker. `notes` gets each file's operation, or the reason why it has none."""
    import lockstep
    from lockstep.definitions import load

    members: dict[str, object] = {}
    noted = {}
    for file in files:
        try:
            definition = load(file)
        except ValueError as error:
            noted[file] = f"refused: {error}"
            continue
        if (elements := definition.smallest_elements()) > largest:
            noted[file] = f"too large: its smallest case has {elements:,} elements"
            continue
        noted[file] = name = definition.operation.name
        # The defaults, said outright, so that no time goes into warning of what lies beyond them.
        mark = lockstep.implements(definition.operation, layouts="dense", alignment=16, nan=False)
        members[name] = mark(definition.kernel())
    Path(notes).write_text(json.dumps(noted))
    return members


def check(files: list[str], options: argparse.Namespace) -> dict[str, str]:
    """What became of each file."""
    folder = options.out / Path(files[0]).stem
    folder.mkdir(parents=True)
    impl, notes, junit = folder / "group.py", folder / "notes.json", folder / "junit.xml"
    impl.write_text(
        IMPL.format(folder=str(Path(__file__).parent), files=files, largest=options.largest, notes=str(notes))
    )
    words = [f"--impl={impl}", f"--junit={junit}", f"--out={folder}", f"--cases={options.cases * len(files)}"]
    words += [f"--seed={options.seed}", f"--seconds={options.seconds}", f"--max-elements={options.max_elements}"]
    result = subprocess.run(
        [sys.executable, "-m", "lockstep", "fuzz", "--shrink-seconds=0", *words],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    (folder / "log").write_text(result.stdout)
    outcomes = {
        op: f"passed: {count} cases" for op, count in re.findall(r"^(\w+): (\d+) cases", result.stdout, re.MULTILINE)
    }
    for case in ElementTree.parse(junit).iter("testcase"):
        for failure in case.iter("failure"):
            outcomes[case.attrib["classname"]] = f"flagged: {failure.attrib['message']}"
    noted = json.loads(notes.read_text()) if notes.exists() else dict.fromkeys(files, "")
    return {
        file: note if ": " in note else outcomes.get(note, f"unchecked: see {folder / 'log'}")
        for file, note in noted.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="JSON definitions, or KernelBench's problems")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, for the logs and the failing cases")
    parser.add_argument("--cases", type=int, default=100, help="for each file, on average")
    parser.add_argument("--seconds", type=float, default=3600, help="after which a group gets no more cases")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-elements", type=int, default=2**16, help="about the largest generated input")
    parser.add_argument("--largest", type=int, default=2**27, help="leave out those whose smallest case is larger")
    parser.add_argument("--group", type=int, default=8, help="how many files share a worker")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    groups = [options.files[start : start + options.group] for start in range(0, len(options.files), options.group)]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for done in as_completed(pool.submit(check, group, options) for group in groups):
            for file, outcome in done.result().items():
                print(f"{Path(file).stem}: {outcome}", flush=True)
                counts[outcome.partition(":")[0]] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int("flagged" in counts or "unchecked" in counts)


if __name__ == "__main__":
    sys.exit(main())
