"""Single workloads against the floor, the baseline and the peers."""

from itertools import cycle
from statistics import median

from lockstep.report.drawing import MUTED, Colours, Picture, figure_of_rows, label_times, picture, shortened
from lockstep.report.results import BASELINE, OURS, Result, Workload, describe
from lockstep.report.tables import Cell, Table, amount, ratio

ROWS_PER_FIGURE = 50


def _rivals(workloads: list[Workload], subject: str) -> dict[str, list[Result | None]]:
    """Each has a result for each workload."""
    keys = sorted({key for workload in workloads for key in workload.results if key[0] != subject})
    rivals = {"Classic rule": [workload.ours("classic") for workload in workloads]} if subject == OURS else {}
    for implementation, algorithm in keys:
        if implementation == BASELINE:
            rivals[f"Reference, {algorithm}"] = [each.results.get((BASELINE, algorithm)) for each in workloads]
        elif implementation not in rivals:
            best = Workload.usual if implementation == OURS else Workload.fastest
            rivals[implementation] = [best(workload, implementation) for workload in workloads]
    return rivals


def _rivals_time(result: Result | None) -> str:
    if result is None:
        return ""
    is_plain = result.algorithm in ("auto", "classic") or result.implementation == BASELINE
    return amount(result.time) if is_plain else f"{result.algorithm}: {amount(result.time)}"


def _own_cells(workload: Workload, subject: str, colours: Colours) -> list[Cell | str]:
    result, baseline = workload.usual(subject), workload.baseline(subject)
    if result is None:
        return ["" for _ in range(6)]
    return [
        Cell(result.chosen or result.algorithm, colours[result.label_of_choice]),
        amount(result.time),
        amount(median(result.wall_times)) if result.wall_times else "",
        ratio(baseline.time / result.time) if baseline else "",
        amount(result.bytes / result.time / 1e3) if result.bytes else "",
        f"{workload.floor / result.time:.0%}" if workload.floor else "",
    ]


def scorecard_table(workloads: list[Workload], subject: str, colours: Colours) -> Table:
    rivals = _rivals(workloads, subject)
    rows = [
        [
            workload.name,
            f"{workload.op} {workload.dtype} {describe(tuple(workload.words.items()))}",
            *_own_cells(workload, subject, colours),
            amount(workload.floor) if workload.floor else "",
            *(_rivals_time(results[place]) for results in rivals.values()),
        ]
        for place, workload in enumerate(workloads)
    ]
    header = ["Workload", "Shape", "Algorithm", subject, "Wall clock", "Speed-up", "GB/s", "Share of floor", "Floor"]
    return Table([*header, *rivals], rows, 3).without_blanks()


def draw_scorecard(workloads: list[Workload], name: str, unit: str, subject: str, colours: Colours) -> Picture:
    has_floor = all(workload.floor > 0 for workload in workloads)
    figure, axes = figure_of_rows([workload.name for workload in workloads])

    def mark(label: str, results: list[Result | None], marker: str, colour: str) -> None:
        points = [
            (result.time / (workload.floor if has_floor else 1), place)
            for place, (workload, result) in enumerate(zip(workloads, results, strict=True))
            if result
        ]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, label=shortened(label))

    mark(subject, [workload.usual(subject) for workload in workloads], "o", colours["maxima"])
    styles = zip(cycle("^sDvP"), cycle(("heap", "sort", "warp", "filter")))
    for rival, results in _rivals(workloads, subject).items():
        marker, like = ("x", "classic") if rival == "Classic rule" else next(styles)
        mark(rival, results, marker, colours[like])
    if has_floor:
        axes.axvline(1, color=MUTED, linestyle="--", linewidth=1, label="floor")
    axes.set_xlabel("time over the floor; left is faster" if has_floor else unit)
    label_times(axes.xaxis, "\N{MULTIPLICATION SIGN}" if has_floor else "")
    figure.legend(loc="outside upper center", ncols=6)
    return picture(figure, name, "Each workload against the floor, the baseline and the peers of the same run")
