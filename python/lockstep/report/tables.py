"""The page's tables."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

from lockstep._command import Row
from lockstep.report.results import OURS, Result, Words, Workload, describe
from lockstep.report.scorecard import best_of, peers_in

_MAX_CELL_LENGTH = 2000


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int  # The rest are numbers.

    def without_blanks(self) -> "Table":
        """Leaves out the columns that are empty in every row."""
        kept = [place for place in range(len(self.header)) if any(row[place] for row in self.rows)]
        header, *rows = ([row[place] for place in kept] for row in (self.header, *self.rows))
        return Table(header, rows, sum(place < self.text_columns for place in kept))


def _microseconds(time: float) -> str:
    return f"{time:,.1f}" if time >= 1 else f"{time:.2g}"


def _time(result: Result | None) -> str:
    return _microseconds(result.time) if result else ""


def _named_time(result: Result | None) -> str:
    return f"{result.algorithm}: {_time(result)}" if result and result.algorithm != "auto" else _time(result)


def scorecard_table(workloads: list[Workload]) -> Table:
    peers = peers_in(workloads)
    rows = []
    for workload in workloads:
        ours = best_of(workload, OURS)
        shape = f"{workload.op} {workload.dtype} {describe(tuple(workload.words.items()))}"
        times = [_time(ours), _microseconds(workload.floor) if workload.floor else "", _time(workload.ours("classic"))]
        rivals = (best_of(workload, peer) for peer in peers)
        times += [_named_time(rival) for rival in rivals]
        rows.append([workload.name, shape, (ours.chosen or ours.algorithm) if ours else "", *times])
    return Table(["Workload", "Shape", "Algorithm", OURS, "Floor", "Classic rule", *peers], rows, 3).without_blanks()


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


def data_kinds_table(workloads: list[Workload]) -> Table:
    groups: dict[tuple[str, str, Words], dict[str, float]] = defaultdict(dict)
    for workload in workloads:
        if (result := best_of(workload, OURS)) and not workload.overrides:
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
