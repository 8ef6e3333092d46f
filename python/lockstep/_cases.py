"""Saves live tensors as a case file."""

import contextlib
import fcntl
import itertools
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import dtype_name, library_of
from lockstep._command import StrPath
from lockstep._declaring import Operation, find
from lockstep._schema import as_json


def _claim_name(case_file: Path) -> Path:
    """Makes an empty .npy file, in one step, since other threads and processes may be looking for a name too."""
    numbers = itertools.count()
    while True:
        path = case_file.with_name(f"{case_file.stem}-{next(numbers)}.npy")
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path


def _append_line(case_file: Path, line: str) -> None:
    with case_file.open("a+b") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
        lacks_ending = stream.read(1) not in (b"", b"\n", b"\r")
        stream.write(b"\n" * lacks_ending + line.encode() + b"\n")


def save_case(path: StrPath, op: str | Operation, *inputs: Any, name: str = "", **attrs: Any) -> Path:
    """Adds a case to the file `path`, for `lockstep run`. The inputs go into .npy files beside it."""
    case_file = Path(path)
    declared = find(op)
    op = declared.name if declared else op
    if "boundaries" in attrs and not declared:
        given = attrs["boundaries"]
        values = given.tolist() if hasattr(given, "tolist") else given
        attrs["boundaries"] = [value if math.isfinite(value) else str(value) for value in values]
    case_file.parent.mkdir(parents=True, exist_ok=True)
    saved: list[Path] = []
    try:
        tensors = []
        for array in inputs:
            host = library_of(array).to_host(array)
            saved.append(_claim_name(case_file))
            np.save(saved[-1], host, allow_pickle=False)
            tensors.append({"npy": saved[-1].name, "dtype": dtype_name(array.dtype)})
        line = json.dumps(
            {"name": name, "op": op, "attrs": attrs, "inputs": tensors}, default=as_json, separators=(",", ":")
        )
        _native.check_case(line, str(case_file.parent.absolute()))
        _append_line(case_file, line)
    except BaseException:
        for file in saved:
            file.unlink()
        raise
    return case_file
