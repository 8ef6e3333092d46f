"""Single workloads against the floor, the classic rule and the peers."""

from itertools import cycle

from lockstep.report.drawing import MUTED, Picture, colour_of, label_times, new_figure, picture, shortened
from lockstep.report.results import OURS, Result, Workload

ROWS_PER_FIGURE = 50


def best_of(workload: Workload, implementation: str) -> Result | None:
    """For our kernels that is `auto`, where it was measured, since that is what callers get."""
    if implementation == OURS and workload.ours("auto"):
        return workload.ours("auto")
    results = [result for result in workload.results.values() if result.implementation == implementation]
    return min(results, key=lambda result: result.time, default=None)


def peers_in(workloads: list[Workload]) -> list[str]:
    return sorted({result.implementation for workload in workloads for result in workload.results.values()} - {OURS})


def draw_scorecard(workloads: list[Workload], name: str, unit: str) -> Picture:
    has_floor = all(workload.floor > 0 for workload in workloads)
    figure = new_figure(10, 1.2 + 0.22 * len(workloads))
    axes = figure.add_subplot(xscale="log")

    def mark(label: str, results: list[Result | None], marker: str, colour: str) -> None:
        points = [
            (result.time / (workload.floor if has_floor else 1), place)
            for place, (workload, result) in enumerate(zip(workloads, results, strict=True))
            if result
        ]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, label=shortened(label))

    mark(OURS, [best_of(workload, OURS) for workload in workloads], "o", colour_of("maxima"))
    mark("classic rule", [workload.ours("classic") for workload in workloads], "x", MUTED)
    for peer, marker, colour in zip(peers_in(workloads), cycle("^sDvP"), cycle(("heap", "sort", "warp", "filter"))):
        mark(peer, [best_of(workload, peer) for workload in workloads], marker, colour_of(colour))
    if has_floor:
        axes.axvline(1, color=MUTED, linestyle="--", linewidth=1, label="floor")

    axes.set_yticks(range(len(workloads)), [shortened(workload.name.replace("\n", " ")) for workload in workloads])
    axes.set_ylim(len(workloads) - 0.5, -0.5)
    axes.set_xlabel("time over the floor; left is faster" if has_floor else unit)
    label_times(axes.xaxis, "\N{MULTIPLICATION SIGN}" if has_floor else "")
    axes.grid()
    figure.legend(loc="outside upper center", ncols=6)
    return picture(figure, name, "Each workload against the floor, the classic rule and the peers of the same run")
