"""Saves live tensors as a case file."""

import itertools
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import dtype_name, library_of
from lockstep._command import StrPath
from lockstep._kernel import as_json


def _save_tensor(case_file: Path, array: Any) -> Path:
    """Under a name that no file has yet."""
    host = library_of(array).to_host(array)
    names = (case_file.with_name(f"{case_file.stem}-{number}.npy") for number in itertools.count())
    path = next(name for name in names if not name.exists())
    with path.open("xb") as stream:
        np.save(stream, host, allow_pickle=False)
    return path


def save_case(path: StrPath, op: str, *inputs: Any, name: str = "", **attrs: Any) -> Path:
    """Adds a case to the file `path`, for `lockstep run`. The inputs go into .npy files beside it."""
    case_file = Path(path)
    if "boundaries" in attrs:
        given = attrs["boundaries"]
        values = given.tolist() if hasattr(given, "tolist") else given
        attrs["boundaries"] = [value if math.isfinite(value) else str(value) for value in values]
    case_file.parent.mkdir(parents=True, exist_ok=True)
    saved: list[Path] = []
    try:
        tensors = []
        for array in inputs:
            saved.append(_save_tensor(case_file, array))
            tensors.append({"npy": saved[-1].name, "dtype": dtype_name(array.dtype)})
        line = json.dumps(
            {"name": name, "op": op, "attrs": attrs, "inputs": tensors}, default=as_json, separators=(",", ":")
        )
        _native.check_case(line, str(case_file.parent.absolute()))
    except BaseException:
        for file in saved:
            file.unlink()
        raise
    lacks_ending = case_file.exists() and case_file.read_bytes()[-1:] not in (b"", b"\n", b"\r")
    with case_file.open("a", encoding="utf-8") as stream:
        stream.write("\n" * lacks_ending + line + "\n")
    return case_file
