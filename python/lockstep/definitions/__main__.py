"""Checks a solution against a definition of FlashInfer-Bench or SOL-ExecBench, or a KernelBench problem.

Both files hold code, which is run. Exits with 1 for a wrong solution, and with 2 for bad input.
"""

import argparse
import importlib.util
import sys
from typing import Any

import lockstep
from lockstep.definitions import Definition, load

_SMALL_ELEMENTS = 2**16
_CASES_A_WORKLOAD = 2


def _limit(text: str) -> tuple[str, range]:
    """NAME=N, NAME=LOW..HIGH or NAME=LOW..HIGH:STEP."""
    name, _, values = text.partition("=")
    ends, _, step = values.partition(":")
    low, _, high = ends.partition("..")
    try:
        return name, range(int(low), int(high or low) + 1, int(step or 1))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like rows=64, rows=1..64 or rows=16..64:16") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lockstep-definition", description=__doc__)
    add = parser.add_argument
    add("definition", help="a JSON definition, or a Python file with a Model")
    add("solution", nargs="?", help="a JSON solution, or a Python file with run() or ModelNew; default: the reference")
    add("--workloads", metavar="FILE", help="a definition's JSONL file, if it is not in its usual place")
    add("--cases", type=int, default=100, help="how many small cases come first (default: %(default)s)")
    add("--workload-count", type=int, default=3, metavar="N", help="how many workloads follow (default: %(default)s)")
    add("--max-elements", type=int, default=2**27, metavar="N", help="no larger case is run (default: %(default)s)")
    add("--axis", type=_limit, action="append", default=[], metavar="NAME=LOW..HIGH:STEP", help="limits an axis")
    add("--tf32", action=argparse.BooleanOptionalAction, help="allow TF32 (default: where the model uses cuDNN)")
    add("--accumulator", choices=["float32", "float16", "bfloat16"], default="float32", help="what sums may be kept in")
    add("--seed", type=int, default=0)
    add("--timeout", type=float, metavar="SECONDS", help="after which a call is hung")
    add("--out", metavar="FOLDER", help="where a failure is saved")
    return parser


def _spread(workloads: list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    """Evenly, up to the largest."""
    count = min(count, len(workloads))
    return [workloads[len(workloads) * (i + 1) // count - 1] for i in range(count)]


def _check(definition: Definition, options: argparse.Namespace) -> None:
    operation, limits = definition.operation, dict(options.axis)
    print(f"{operation.name}: {operation.signature}", flush=True)
    if (smallest := definition.smallest_elements()) > options.max_elements:
        raise ValueError(f"its smallest case has {smallest:,} elements, which is above --max-elements")
    kernel = definition.kernel(options.solution)
    settings = {"seed": options.seed, "timeout": options.timeout, "out": options.out}
    # These formats promise a solution no other inputs, so it is not warned of them.
    settings |= {"layouts": "dense", "alignment": 16, "nan": False}

    def run(title: str, cases: int, elements: int, limits: dict[str, Any]) -> None:
        print(f"{title}: ", end="", flush=True)
        result = lockstep.check(operation, kernel, cases=cases, max_elements=elements, limits=limits, **settings)
        print(f"{result.passed} passed", flush=True)

    fitting = [
        workload
        for workload in definition.workloads
        if definition.elements(workload) <= options.max_elements
        and all(workload[name] in limit for name, limit in limits.items() if name in workload)
    ]
    chosen = _spread(fitting, options.workload_count)
    if options.cases <= 0 and not chosen:
        raise ValueError("nothing is left to check: there are no small cases, and no workload fits")
    if options.cases > 0:
        run("small cases", options.cases, min(_SMALL_ELEMENTS, options.max_elements), limits)
    for workload in chosen:
        title = " ".join(["workload", *(f"{name}={value}" for name, value in workload.items())])
        run(title, _CASES_A_WORKLOAD, definition.elements(workload), workload)
    total = len(definition.workloads)
    print(f"{len(chosen)} of {total} workloads checked; {total - len(fitting)} lie beyond --max-elements or --axis")


def main() -> int:
    options = _parser().parse_args()
    try:
        if importlib.util.find_spec("torch") is None:
            raise ValueError("these definitions need PyTorch, which is not installed")
        precision = {"accumulator": options.accumulator} | ({} if options.tf32 is None else {"tf32": options.tf32})
        _check(load(options.definition, options.workloads, **precision), options)
    except lockstep.Failure as failure:
        print(failure)
        return 1
    except (lockstep.CommandError, ValueError, OSError) as error:
        print(f"lockstep-definition: {error}", file=sys.stderr)
        return error.status if isinstance(error, lockstep.CommandError) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
