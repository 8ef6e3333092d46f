"""The page's tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from lockstep._command import Row
from lockstep.report.results import Words, Workload, describe

_MAX_CELL_LENGTH = 2000


@dataclass
class Cell:
    """Text beside a dot of colour."""

    text: str
    colour: str


@dataclass
class Table:
    header: list[str]
    rows: Sequence[Sequence[Cell | str]]
    text_columns: int  # The rest are numbers.

    def without_blanks(self) -> "Table":
        """Leaves out the columns that are empty in every row."""
        kept = [place for place in range(len(self.header)) if any(row[place] for row in self.rows)]
        rows = [[row[place] for place in kept] for row in self.rows]
        return Table([self.header[place] for place in kept], rows, sum(place < self.text_columns for place in kept))


def amount(value: float) -> str:
    return f"{value:,.1f}" if value >= 1 else f"{value:.2g}"


def ratio(value: float) -> str:
    return (f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}") + "\N{MULTIPLICATION SIGN}"


def rules_table(workloads: list[Workload]) -> Table:
    slowdowns: dict[tuple[str, str], list[float]] = defaultdict(list)
    for workload in workloads:
        for result in workload.results.values():
            if slowdown := workload.slowdown(result):
                slowdowns[workload.op, result.label].append(slowdown)
    rows = [
        [op, rule, str(len(all_)), f"{geometric_mean(all_):,.2f}", f"{max(all_):,.2f}"]
        for (op, rule), all_ in slowdowns.items()
    ]
    return Table(["Operation", "Rule", "Shapes", "Geometric mean", "Worst"], rows, 2)


def data_kinds_table(workloads: list[Workload], subject: str) -> Table:
    groups: dict[tuple[str, str, Words], dict[str, float]] = defaultdict(dict)
    for workload in workloads:
        if (result := workload.usual(subject)) and not workload.overrides:
            groups[workload.op, workload.dtype, workload.words_without("data")][
                workload.words.get("data", "normal")
            ] = result.time
    groups = {key: times for key, times in groups.items() if "normal" in times and len(times) > 1}
    kinds = list(dict.fromkeys(kind for times in groups.values() for kind in times if kind != "normal"))
    rows = [
        [
            f"{op} {dtype} {describe(words)}",
            *(f"{times[kind] / times['normal']:.2f}" if kind in times else "" for kind in kinds),
        ]
        for (op, dtype, words), times in groups.items()
    ]
    return Table(["Shape", *kinds], rows, 1)


def failures_table(rows: list[Row]) -> Table:
    columns = ["workload", "implementation", "algorithm", "status", "message"]
    failures = dict.fromkeys(
        tuple(row[column][:_MAX_CELL_LENGTH] for column in columns)
        for row in rows
        if row["status"] in ("wrong", "error")
    )
    return Table([column.capitalize() for column in columns], [list(failure) for failure in failures], len(columns))
