"""Workloads that differ in one size, and so make a curve."""

from collections import defaultdict
from dataclasses import dataclass

from lockstep.report.results import Words, Workload, describe

# Where a file does not name the axis, fewer points than this are taken for coincidence.
_LEAST_INFERRED_POINTS = 4
# These are tried in order, and then any others, such as the axes of a declared operation.
_SIZE_WORDS = ("k", "table", "boundaries", "parts", "cols", "count", "queries", "longest", "segments", "rows", "width")
_NO_SIZES = ("seed", "misalign")


@dataclass
class Line:
    op: str
    dtype: str
    fixed: Words
    axis: str
    suite: str
    workloads: list[Workload]

    @property
    def title(self) -> str:
        return f"{self.op} {self.dtype}\n{describe(self.fixed)}"


def find_lines(workloads: list[Workload]) -> list[Line]:
    """Each workload is on one line at most."""
    lines = _group([(workload, workload.axis) for workload in workloads if workload.axis])
    unplaced = [workload for workload in workloads if not workload.axis and workload.suite in ("", "search")]
    other_words = sorted({word for workload in unplaced for word in workload.words} - {*_SIZE_WORDS, *_NO_SIZES})
    for word in (*_SIZE_WORDS, *other_words):
        candidates = _group([(workload, word) for workload in unplaced])
        found = [line for line in candidates if len({w.size(word) for w in line.workloads}) >= _LEAST_INFERRED_POINTS]
        placed = {workload for line in found for workload in line.workloads}
        unplaced = [workload for workload in unplaced if workload not in placed]
        lines += found
    return lines


def _group(members: list[tuple[Workload, str]]) -> list[Line]:
    groups: dict[tuple[str, str, Words, str, str], list[Workload]] = defaultdict(list)
    for workload, axis in members:
        if workload.size(axis):
            groups[workload.op, workload.dtype, workload.words_without(axis), axis, workload.suite].append(workload)
    return [Line(*key, workloads) for key, workloads in groups.items()]
