"""Writes workloads that are given as dictionaries into a file for the command."""

import csv
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lockstep._arrays import dtype_name, library_of
from lockstep._command import StrPath

Workloads = StrPath | Sequence[Mapping[str, Any]]

_COLUMNS = ("name", "dtype", "clock", "inputs")


def _input_columns(inputs: Any, stem: Path) -> dict[str, str]:
    """Arrays are saved under names that start with `stem`."""
    if isinstance(inputs, str | os.PathLike):
        return {"inputs": str(Path(inputs).absolute())}
    if not isinstance(inputs, Mapping | tuple | list):
        inputs = [inputs]
    columns: dict[str, str] = {}
    for place, (name, source) in enumerate(inputs.items() if isinstance(inputs, Mapping) else enumerate(inputs)):
        if isinstance(source, str | os.PathLike):
            columns[f"input.{name}"] = str(Path(source).absolute())
            continue
        columns[f"input.{name}"] = f"{stem}-{place}.npy"
        np.save(columns[f"input.{name}"], library_of(source).to_host(source))
        if dtype_name(source.dtype).startswith(("bfloat", "float8")):  # The file holds only their bits.
            columns.setdefault("dtype", dtype_name(source.dtype))
    return columns


def _row(op: str, shape: Mapping[str, Any], number: int, folder: Path) -> dict[str, str]:
    if not isinstance(shape, Mapping):
        raise TypeError(f'a workload is a dictionary such as {{"rows": 64, "cols": 4096}}, not {shape!r}')
    words = [f"{key}={value}" for key, value in shape.items() if key not in _COLUMNS]
    row = {"op": op, "params": " ".join(words), "clock": shape.get("clock", "")}
    if "inputs" in shape:
        row |= _input_columns(shape["inputs"], folder / f"input-{number}")
        words.append(f"inputs{number}")
    if "dtype" in shape or "inputs" not in shape:
        row["dtype"] = dtype_name(shape.get("dtype", "float32"))
    return row | {"name": shape.get("name", "_".join(filter(None, [op, row.get("dtype"), *words])))}


def workloads_file(op: str, workloads: Workloads | None, folder: Path) -> StrPath | None:
    if workloads is None or isinstance(workloads, str | os.PathLike):
        return workloads
    rows = [_row(op, shape, number, folder) for number, shape in enumerate(workloads)]
    columns = dict.fromkeys(["name", "op", "dtype", "params", *(column for row in rows for column in row)])
    path = folder / "workloads.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(columns))
        writer.writeheader()
        writer.writerows(rows)
    return path
