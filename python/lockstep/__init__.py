"""Exact GPU kernels for selecting, searching and moving data, and the harness that tests and times yours."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lockstep import report
    from lockstep._analysis import Gate, Tuning, gate, tune
    from lockstep._bench import bench
    from lockstep._cases import save_case
    from lockstep._command import CommandError
    from lockstep._declaring import Operation, close, exact, operation
    from lockstep._failure import Failure
    from lockstep._harness import CheckResult, check
    from lockstep._kernel import implements
    from lockstep._operations import (
        Found,
        Partitioned,
        TopK,
        bucketize,
        concat,
        dynamic_partition,
        dynamic_stitch,
        partition_with_offsets,
        searchsorted,
        segmented_topk,
        split_v,
        topk,
        where,
        where_with_count,
    )
    from lockstep._schema import Unsupported
    from lockstep._search import SearchResult, search

    __version__: str

__all__ = [
    "CheckResult",
    "CommandError",
    "Failure",
    "Found",
    "Gate",
    "Operation",
    "Partitioned",
    "SearchResult",
    "TopK",
    "Tuning",
    "Unsupported",
    "bench",
    "bucketize",
    "check",
    "close",
    "concat",
    "dynamic_partition",
    "dynamic_stitch",
    "exact",
    "gate",
    "implements",
    "operation",
    "partition_with_offsets",
    "report",
    "save_case",
    "search",
    "searchsorted",
    "segmented_topk",
    "split_v",
    "topk",
    "tune",
    "where",
    "where_with_count",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that the command and the report start without NumPy and the extension module."""
        if name == "__version__":
            return import_module("lockstep._native").VERSION
        if name in ("jax", "report", "torch"):
            return import_module(f"lockstep.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'lockstep' has no attribute {name!r}")
        parts = "command analysis operations declaring kernel failure cases harness bench search"
        modules = (import_module(f"lockstep._{part}") for part in parts.split())
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
