"""One implementation's algorithms, or a search's finalists, against the fastest on each workload."""

from collections import defaultdict
from statistics import geometric_mean

from lockstep.report.drawing import Colours, Picture, figure_of_rows, label_times, picture, shortened
from lockstep.report.results import Workload, label_of
from lockstep.report.tables import Cell, Table, ratio

_MOST_DRAWN = 18


def _slowdowns(workloads: list[Workload], subject: str) -> dict[str, dict[int, float]]:
    """By algorithm, and then by the workload's position. Those that win most come first."""
    slowdowns: dict[str, dict[int, float]] = defaultdict(dict)
    for place, workload in enumerate(workloads):
        times = {result.algorithm: result.time for result in workload.of(subject) if not result.is_rule}
        least = min(times.values(), default=0)
        for algorithm, time in times.items():
            slowdowns[algorithm][place] = time / least
    return dict(sorted(slowdowns.items(), key=lambda entry: -list(entry[1].values()).count(1)))


def contested(workloads: list[Workload], subject: str) -> list[Workload]:
    return [each for each in workloads if sum(not result.is_rule for result in each.of(subject)) > 1]


def configurations_table(workloads: list[Workload], subject: str, colours: Colours) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(algorithm, colours[label_of(subject, algorithm)]),
            op,
            str(len(each)),
            str(list(each.values()).count(1)),
            ratio(geometric_mean(each.values())),
            ratio(max(each.values())),
        ]
        for op in dict.fromkeys(workload.op for workload in workloads)
        for algorithm, each in _slowdowns([one for one in workloads if one.op == op], subject).items()
    ]
    return Table(["Configuration", "Operation", "Shapes", "Fastest on", "Geometric mean", "Worst"], rows, 2)


def draw_configurations(workloads: list[Workload], name: str, subject: str, colours: Colours) -> Picture:
    drawn = list(_slowdowns(workloads, subject).items())[:_MOST_DRAWN]
    figure, axes = figure_of_rows([workload.name for workload in workloads], 1 + len(drawn) // 2)
    for number, (algorithm, each) in enumerate(drawn):
        colour, marker = colours[label_of(subject, algorithm)], "osD^v"[number % 5]
        axes.plot(list(each.values()), list(each), marker, color=colour, markersize=5, label=shortened(algorithm, 70))
    axes.set_xlabel("time over that of the fastest; left is faster")
    label_times(axes.xaxis, "\N{MULTIPLICATION SIGN}")
    figure.legend(loc="outside upper center", ncols=2)
    return picture(figure, name, "Each configuration against the fastest on each workload")
