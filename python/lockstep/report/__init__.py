"""Draws benchmark CSVs as one self-contained HTML page, with each figure as an image beside it."""

from lockstep.report.page import write_report

__all__ = ["write_report"]
