"""Searches a Python function's parameters, through the lockstep command."""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from lockstep._arrays import LibraryName
from lockstep._command import StrPath, as_flags, is_watched, read_rows, run
from lockstep._declaring import Operation
from lockstep._kernel import Kernel
from lockstep._reference import Function
from lockstep._shipping import ship
from lockstep._space import SpaceLike
from lockstep._workloads import Workloads, workloads_file


@dataclass(frozen=True)
class SearchResult:
    """What `search` returns."""

    times: dict[str, dict[str, float]]  #: For each workload, the microseconds of each finalist, the fastest first.
    wrong: dict[str, str]  #: The configurations that were left out, with the cause.
    output: str = field(repr=False)


def search(
    op: str | Operation,
    fn: Function,
    *,
    workloads: Workloads,
    out: StrPath,
    space: SpaceLike | None = None,
    where: Callable[..., Any] | None = None,
    tries: int | None = None,
    jobs: int | None = None,
    cases: int | None = None,
    max_elements: int | None = None,
    rounds: int | None = None,
    clock: str | None = None,
    log: StrPath | None = None,
    name: str = "python",
    array: LibraryName | None = None,
    strict: bool = False,
    **declarations: Any,
) -> SearchResult:
    """Finds the fastest right configurations of `fn` on the `workloads`, and writes their times for `tune`.

    `space` maps parameters of `fn` to their values, or lists configurations, such as those of `triton.autotune`.
    `where` takes any of those parameters and of the call's sizes by name, and says whether they go together.

    A configuration that is wrong is left out with a warning, and an AssertionError is raised if all are. The rest is
    as for `bench` and `lockstep search`.
    """
    usual: dict[str, Any] = {} if strict else {"dtypes": None}
    given = {key: value for key, value in (("space", space), ("where", where)) if value is not None}
    kernel = Kernel(op, fn, array=array, strict=strict, declarations=usual | declarations | given)
    if kernel.space is None:
        raise TypeError("search needs a space, given to it or to lockstep.implements")
    with tempfile.TemporaryDirectory(prefix="lockstep-") as temporary:
        folder = Path(temporary)
        options = as_flags(impl=ship(name, [kernel], folder), workloads=workloads_file(kernel.op, workloads, folder))
        options += as_flags(op=kernel.op, tries=tries, jobs=jobs, cases=cases, rounds=rounds, clock=clock)
        result = run(
            ["search", *options, *as_flags(max_elements=max_elements, out=out, log=log, failures=folder)],
            progress=kernel.op if is_watched() else None,
        )

    rows = read_rows([out])
    rounds_of: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        if row["status"] == "ok":
            rounds_of.setdefault(row["workload"], {}).setdefault(row["algorithm"], []).append(float(row["median_us"]))
    wrong = {row["algorithm"]: row["message"] for row in rows if row["status"] in ("wrong", "error")}
    if wrong:
        first, cause = next(iter(wrong.items()))
        complaint = f"{len(wrong)} configurations are wrong, and left out. The first is {first}: {cause}"
        if not rounds_of:
            raise AssertionError(complaint)
        warnings.warn(complaint, stacklevel=2)
    return SearchResult({workload: _fastest_first(each) for workload, each in rounds_of.items()}, wrong, result.stdout)


def _fastest_first(rounds: dict[str, list[float]]) -> dict[str, float]:
    return dict(sorted(((name, median(times)) for name, times in rounds.items()), key=lambda entry: entry[1]))
