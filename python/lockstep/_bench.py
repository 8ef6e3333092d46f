"""Times Python functions, through the lockstep command."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lockstep._arrays import LibraryName
from lockstep._command import Row, StrPath, as_flags, read_rows, run
from lockstep._declaring import Operation
from lockstep._kernel import Kernel
from lockstep._reference import Function
from lockstep._shipping import ship
from lockstep._workloads import Workloads, workloads_file


def bench(
    op: str | Operation,
    fn: Function | Mapping[str, Function],
    *,
    out: StrPath,
    workloads: Workloads | None = None,
    suite: str | None = None,
    name: str = "python",
    rounds: int = 1,
    clock: str | None = None,
    baseline: str | None = None,
    array: LibraryName | None = None,
    strict: bool = False,
    **declarations: Any,
) -> list[Row]:
    """Verifies and times `fn` beside our kernels, writes the CSV `out`, and returns its rows.

    A mapping gives several algorithms by name, among which `lockstep tune --impl NAME` can then choose. `workloads`
    is a CSV, or shapes such as `{"dtype": "float32", "rows": 64, "cols": 4096, "k": 32}`; without it or a `suite`,
    they are the scorecard's. A shape's "inputs" may be real ones: a file, or arrays and files by position or name.

    `clock` is "cold", "warm" or "wall". A declared operation's reference is timed too, eagerly and under
    torch.compile, unless `baseline` is "eager" or "none". Raises an AssertionError if a result was wrong, or its
    time false. The rest is as for `check`.
    """
    functions = fn if isinstance(fn, Mapping) else {"auto": fn}
    if not strict:
        declarations = {"dtypes": None} | declarations  # The workloads say which are meant.
    kernels = [
        Kernel(op, function, algorithm, array, strict, declarations) for algorithm, function in functions.items()
    ]
    if name.lower() in ("", "lockstep"):
        raise ValueError('name must tell the function from our kernels, which are "lockstep"')
    op = op if isinstance(op, str) else op.name
    with tempfile.TemporaryDirectory(prefix="lockstep-") as temporary:
        folder = Path(temporary)
        options = as_flags(impl=ship(name, kernels, folder), op=op, workloads=workloads_file(op, workloads, folder))
        options += as_flags(suite=suite, rounds=rounds, clock=clock, baseline=baseline, out=out)
        result = run(["bench", "--impl=lockstep", *options, *(["--algorithm=all"] if isinstance(fn, Mapping) else [])])
    rows = read_rows([out])
    if result.returncode != 0:
        failures = [row for row in rows if row["status"] in ("wrong", "error")]
        raise AssertionError(
            "\n".join(
                f"{row['workload']}, {row['implementation']} {row['algorithm']}: {row['message']}" for row in failures
            )
        )
    return rows
