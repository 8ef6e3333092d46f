"""Draws benchmark CSVs as one self-contained HTML page, with each figure as an image beside it."""

import sys
from types import ModuleType

from lockstep.report.page import write_report

__all__ = ["write_report"]


class _Callable(ModuleType):
    """So that `lockstep.report(files, out)` stands beside `lockstep.tune` and `lockstep.gate`."""

    __call__ = staticmethod(write_report)


sys.modules[__name__].__class__ = _Callable
