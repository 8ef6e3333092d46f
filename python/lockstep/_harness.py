"""Fuzzes Python functions, through the lockstep command."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lockstep._arrays import LibraryName
from lockstep._command import StrPath, as_flags, is_watched, run
from lockstep._declaring import Operation
from lockstep._failure import Failure, failure_of
from lockstep._gradient import backward_of
from lockstep._kernel import Kernel
from lockstep._shipping import ship

Function = Callable[..., Any]


@dataclass(frozen=True)
class CheckResult:
    """What `check` returns for a pass."""

    passed: int
    output: str = field(repr=False)  #: What was covered, and what was not checked.


def check(
    op: str | Operation,
    fn: Function,
    *,
    array: LibraryName | None = None,
    strict: bool = False,
    grad: bool | Sequence[str] = False,
    cases: int = 2000,
    seed: int = 0,
    max_elements: int | None = None,
    timeout: float | None = None,
    out: StrPath | None = None,
    huge: bool = False,
    sanitize: bool | str = False,
    backend: str | None = None,
    progress: bool | None = None,
    **declarations: Any,
) -> CheckResult:
    """Fuzzes `fn` as an implementation of `op`, and raises a `Failure` that shows the smallest failing case.

    `fn(*inputs, **attrs)` gets those attributes that it has parameters for. It returns the outputs, or fills a
    parameter `out`. It runs in another process, so a crash is a finding too. Raising `Unsupported` skips a case.

    The defaults ask what most kernels promise, and `strict` asks lockstep's contract. `declarations` amend either.
    For a declared operation they narrow its limits, or are `values`, `requires`, `judge`, `tf32` or `accumulator`.
    `array` is "numpy", "torch", "cupy" or "jax"; by default, what a declared operation's reference takes, or NumPy.
    `timeout` is the seconds after which a call is hung. A failure is saved in the folder `out`, or a temporary one.

    With `grad`, as many cases then check the backward pass: of all floats, or of those that it names.

    A share of the cases has up to a few million elements, unless `max_elements` caps them. `huge` adds 2**31 and
    2**32. `sanitize` runs the GPU's calls under compute-sanitizer, with memcheck or the tool that it names.
    `backend="ptx"` compiles Triton's kernels without a GPU, and interprets them with every access checked.
    `progress` counts the cases on standard error, by default in a terminal or a notebook.
    """
    __tracebackhide__ = True  # For pytest.
    kernel = Kernel(op, fn, array=array, strict=strict, declarations=declarations, grad=grad)
    backward = backward_of(kernel) if kernel.grad else None
    tool = "memcheck" if sanitize is True else sanitize or None
    flags = as_flags(cases=cases, seed=seed, max_elements=max_elements, timeout=timeout, sanitize=tool, backend=backend)
    if progress is None:
        progress = is_watched()
    flags += ["--huge"] * huge + ["--progress"] * progress
    first = _fuzz(kernel, kernel, flags, out)
    if backward is None:
        return first
    try:
        second = _fuzz(kernel, backward.kernel(kernel), flags, out)
    except Failure as failure:
        backward.restate(failure, kernel)
        raise
    return CheckResult(first.passed + second.passed, first.output + second.output)


def _fuzz(shipped: Kernel, kernel: Kernel, flags: list[str], out: StrPath | None) -> CheckResult:
    """`kernel` is the shipped one, or its backward pass, which the worker derives again."""
    __tracebackhide__ = True
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"lockstep-{kernel.op}-", dir=out))
    has_failure = False
    try:
        options = as_flags(impl=ship("python", [shipped], folder), op=kernel.op, out=folder)
        result = run(["fuzz", "--after-first=1", *options, *flags], progress=kernel.op)
        has_failure = result.returncode != 0
    finally:
        # The replay command needs the saved function as well as the case.
        if not has_failure:
            shutil.rmtree(folder)
    if has_failure:
        printed = result.stderr.strip().splitlines()[-10:]
        lines = [f"{kernel.op} failed", result.stdout.strip(), *(["It last printed:", *printed] if printed else [])]
        raise failure_of(kernel, "\n".join(lines), result.stdout)
    for warning in re.findall(r"^warning: (.*)", result.stdout, re.MULTILINE):
        warnings.warn(warning, stacklevel=3)
    (passed,) = re.findall(r"^(\d+) passed, 0 failed\n\Z", result.stdout, re.MULTILINE)
    return CheckResult(int(passed), result.stdout)
