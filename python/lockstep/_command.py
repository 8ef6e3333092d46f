"""Runs the lockstep command, which does all the fuzzing, timing and reading of files."""

import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

StrPath = str | os.PathLike[str]
Row = dict[str, str]

# The apostrophe with which the command keeps a spreadsheet from running a field as a formula.
_FORMULA_GUARD = re.compile(r"^'(?='*[-=+@\t\r])")


class CommandError(RuntimeError):
    """The command refused its input (status 2), or could not do its job (status 4)."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def program() -> str:
    """The package's own, unless a script of the checkout names another."""
    return os.environ.get("LOCKSTEP_COMMAND") or str(Path(__file__).parent / "bin" / "lockstep")


def environment() -> dict[str, str]:
    """In it, the command runs Python files with this interpreter."""
    return os.environ | {"LOCKSTEP_PYTHON": sys.executable}


def as_flags(**options: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]


def as_paths(files: StrPath | Sequence[StrPath]) -> list[StrPath]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


def is_watched() -> bool:
    """Whether somebody would see progress: in a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _cause(result: subprocess.CompletedProcess[str]) -> str:
    """An inconclusive run says why in its results, and what tested code printed must not hide that."""
    return (result.stderr if "lockstep: " in result.stderr else result.stderr + result.stdout).strip()


def run(
    arguments: Sequence[StrPath], progress: str | None = None, statuses: Sequence[int] = (0, 1)
) -> subprocess.CompletedProcess[str]:
    """Raises CommandError unless the status is one of `statuses`: by default 0, or 1 for a finding.

    With `progress`, the command's lines of progress show on standard error under that label.
    """
    command = [program(), *arguments]
    kept, shown = [], 0
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(
            command,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                if progress is not None and line.startswith("progress: "):
                    shown = sys.stderr.write(f"\r{progress}{line.removeprefix('progress').rstrip()}")
                    sys.stderr.flush()
                else:
                    kept.append(line)
        except BaseException:
            process.kill()
            raise
        finally:
            if shown:
                sys.stderr.write(f"\r{' ' * shown}\r")
        status = process.wait()
        errors.seek(0)
        result = subprocess.CompletedProcess(command, status, "".join(kept), errors.read())
    if result.returncode not in statuses:
        raise CommandError(result.returncode, _cause(result))
    return result


def read_rows(files: Sequence[StrPath]) -> list[Row]:
    """The rows of benchmark CSVs, however they were saved."""
    with tempfile.TemporaryDirectory() as folder:
        merged = Path(folder) / "merged.csv"
        run(["merge", "--out", merged, "--", *files])
        csv.field_size_limit(sys.maxsize)  # A message may be a whole traceback.
        with merged.open(newline="", encoding="utf-8", errors="replace") as stream:
            return [
                {column: _FORMULA_GUARD.sub("", text) for column, text in row.items()} for row in csv.DictReader(stream)
            ]
