"""`tune` and `gate`, which read benchmark CSVs. They need neither NumPy nor the tested code."""

import json
import runpy
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lockstep._command import CommandError, StrPath, as_flags, as_paths, run


@dataclass(frozen=True)
class Loss:
    """The time that a rule loses to each shape's best algorithm. 0.03 is 3%."""

    shapes: int
    mean: float  #: Geometric.
    worst: float
    worst_workload: str


@dataclass(frozen=True)
class Tie:
    """On the `shapes` that `chosen` gets, `other` does as well."""

    chosen: str
    other: str
    shapes: int
    change: float


@dataclass(frozen=True)
class Rule:
    shapes: int
    own: Loss | None  #: On the shapes that it was fitted to.
    unseen: Loss | None  #: By cross-validation.
    current: Loss | None  #: Of `auto`, where that was measured.
    ties: list[Tie]
    left_out: list[str]  #: Algorithms that were wrong, crashed or hung.
    #: The function of the Python module.
    choose: Any = field(repr=False, compare=False)


@dataclass(frozen=True)
class Tuning:
    """What `tune` returns. A rule has its losses `own`, `unseen` and `current`, its `ties`, and `choose`."""

    implementation: str
    device: str
    rules: dict[str, Rule]  #: By operation.
    policy: Path
    header: Path
    module: Path
    output: str = field(repr=False)  #: What the command prints, with the trees.


@dataclass(frozen=True)
class Change:
    verdict: str
    workload: str
    clock: str
    implementation: str
    algorithm: str
    base_us: float | None
    new_us: float | None
    change: float | None  #: 0.1 is 10% slower.
    noise: float | None  #: Half of the change's 95% interval.
    note: str


@dataclass(frozen=True)
class Gate:
    """It is true if it passed, so `assert lockstep.gate(base, new)` fails a test."""

    status: int  #: 0 passed, 1 wrong, 3 slower, 4 inconclusive.
    conclusion: str
    rows: list[Change] = field(repr=False)
    output: str = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.status == 0

    def __bool__(self) -> bool:
        return self.passed


def _run_for_json(arguments: Sequence[StrPath], files: Sequence[StrPath], *statuses: int) -> tuple[Any, str]:
    with tempfile.TemporaryDirectory(prefix="lockstep-") as folder:
        path = Path(folder, "result.json")
        result = run([*arguments, f"--json={path}", "--", *files], statuses=statuses)
        if not path.exists():
            raise CommandError(result.returncode, result.stderr.strip())
        return json.loads(path.read_text(encoding="utf-8")), result.stdout


def _rule(fitted: dict[str, Any], choose: Any) -> Rule:
    losses = (
        fitted["losses"].get(name) for name in ("tuned, on its own shapes", "tuned, on unseen shapes", "current (auto)")
    )
    own, unseen, current = (loss and Loss(**loss) for loss in losses)
    ties = [Tie(**tie) for tie in fitted["ties"]]
    return Rule(fitted["shapes"], own, unseen, current, ties, fitted["left_out"], choose)


def tune(
    files: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    impl: StrPath | None = None,
    op: str | None = None,
    clock: str | None = None,
    max_leaves: int | None = None,
    folds: int | None = None,
    cpp: StrPath | None = None,
    py: StrPath | None = None,
    next: StrPath | None = None,
    next_count: int | None = None,
) -> Tuning:
    """Fits a rule to the CSVs of `bench` or `search`, as `lockstep tune` does with the options of these names.

    It writes the policy `out`, and the same rule as a C++ header and as a Python module, by default beside it.
    """
    policy = Path(out)
    header = Path(cpp or policy.with_suffix(".choose.h"))
    module = Path(py or policy.with_name(policy.stem + "_choose.py"))
    options = as_flags(out=policy, cpp=header, py=module, impl=impl, op=op, clock=clock)
    options += as_flags(max_leaves=max_leaves, folds=folds, next=next, next_count=next_count)
    result, output = _run_for_json(["tune", *options], as_paths(files), 0)
    functions = runpy.run_path(str(module))
    rules = {name: _rule(fitted, functions[f"choose_{name}"]) for name, fitted in result["rules"].items()}
    return Tuning(result["implementation"], result["device"], rules, policy, header, module, output)


def gate(base: StrPath, new: StrPath, *, threshold: float | str | None = None, markdown: StrPath | None = None) -> Gate:
    """Says whether the CSV `new` is slower than `base` by more than `threshold`, such as 0.05 or "5%"."""
    result, output = _run_for_json(["gate", *as_flags(threshold=threshold, markdown=markdown)], [base, new], 0, 1, 3, 4)
    return Gate(result["status"], result["conclusion"], [Change(**row) for row in result["rows"]], output)
