"""Loads the definitions of FlashInfer-Bench, SOL-ExecBench and KernelBench as operations. They hold code that runs."""

import json
from pathlib import Path
from typing import Any

from lockstep._command import StrPath
from lockstep.definitions._definition import Definition

__all__ = ["Definition", "load"]


def load(path: StrPath, workloads: StrPath | None = None, **options: Any) -> Definition:
    """From a JSON definition, or a KernelBench problem's Python file.

    `workloads` is a definition's JSONL file, if that is not in its usual place. `options` go to `lockstep.operation`.
    """
    # Not at the top, so that the command can say that PyTorch is missing.
    from lockstep.definitions._json import JsonDefinition
    from lockstep.definitions._kernelbench import Problem

    file = Path(path)
    if file.suffix == ".py":
        if workloads is not None:
            raise ValueError(f"{file}: a KernelBench problem states its own size, and takes no workloads")
        return Problem(file, options)
    try:
        return JsonDefinition(file, workloads, options)
    except KeyError as error:
        raise ValueError(f"{file}: the definition or a workload lacks {error}") from error
    except (TypeError, AttributeError, SyntaxError, RecursionError, UnicodeError, json.JSONDecodeError) as error:
        raise ValueError(f"{file}: the definition or a workload is malformed: {error}") from error
