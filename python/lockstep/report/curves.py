"""Time against one size, with the classic thresholds marked."""

from collections import defaultdict
from itertools import cycle

from matplotlib.axes import Axes

from lockstep.report.drawing import MUTED, Colours, Picture, label_sizes, label_times, new_figure, picture, shortened
from lockstep.report.lines import Line

PANELS_PER_FIGURE = 9
_COLUMNS = 3


def thresholds(line: Line) -> list[tuple[float, str]]:
    """Where a classic rule or a limit on shared memory changes things along the line."""
    # Tables hold keys of at least 4 bytes, and a heap's entry is such a key and an index.
    key_bytes = 8 if line.dtype.endswith("64") else 4
    match line.op, line.axis:
        case "topk", "k":
            return [(100, "classic: k = 100"), (49152 / (2 * (key_bytes + 4)), "48 KB")]
        case "topk", "cols":
            return [(1000, "classic: 1000 columns")]
        case "bucketize", "boundaries":
            return [(16384 / 4, "classic: 16 KiB"), (49152 / key_bytes, "48 KB")]
        case "searchsorted", "table":
            return [(16384 / key_bytes, "16 KiB"), (49152 / key_bytes, "48 KB")]
        case (("concat" | "split_v"), "parts"):
            return [(16384 / 8, "classic: 16 KiB"), (49152 / 8, "48 KB")]
    return []


def _draw_line(axes: Axes, line: Line, unit: str, colours: Colours) -> None:
    curves: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    floor: dict[int, float] = {}
    for workload in line.workloads:
        size = workload.size(line.axis) or 1
        if workload.floor > 0:
            floor[size] = workload.floor
        for result in workload.results.values():
            # The classic rule always lies on another curve, unless it was measured alone.
            if result.label != "classic" or not workload.kernels():
                curves[result.label, workload.overrides][size] = result.time

    dashes = cycle(("--", "-.", (0, (1, 1))))
    for (label, overrides), times in curves.items():
        axes.plot(
            *zip(*sorted(times.items()), strict=True),
            label=shortened(f"{label}, {overrides}" if overrides else label),
            color=colours[label],
            linestyle=next(dashes) if overrides else "-",
            linewidth=0 if label == "auto" and len(curves) > 1 else 1.6,
            marker="." if label == "auto" or len(times) == 1 else "",
            markersize=4,
            zorder=3 if label == "auto" else 2,
        )
    if floor:
        axes.plot(*zip(*sorted(floor.items()), strict=True), color=MUTED, linestyle=":", linewidth=1, label="floor")

    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    low, high = axes.get_xlim()
    for limit, text in thresholds(line):
        if low < limit < high:
            axes.axvline(limit, color=MUTED, linewidth=0.8, linestyle="--")
            axes.text(
                limit,
                0.98,
                text,
                transform=axes.get_xaxis_transform(),
                rotation=90,
                ha="right",
                va="top",
                fontsize=7,
                color=MUTED,
            )
    label_sizes(axes.xaxis)
    label_times(axes.yaxis)
    axes.set(title=shortened(line.title), xlabel=shortened(line.axis), ylabel=unit)
    axes.grid()
    has_long_labels = any(overrides or len(label) > 16 for label, overrides in curves)
    is_wide = any(len(label) > 32 for label, _ in curves)
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=1 if is_wide else 2 if has_long_labels else 4,
        fontsize=6.5,
        columnspacing=0.8,
        handlelength=1.8,
    )


def draw_curves(lines: list[Line], name: str, unit: str, colours: Colours) -> Picture:
    rows = -(-len(lines) // _COLUMNS)
    columns = min(len(lines), _COLUMNS)
    most_curves = max(len(workload.results) for line in lines for workload in line.workloads)
    figure = new_figure(4.4 * columns, (3.7 + 0.13 * max(most_curves - 12, 0) + 0.5 * (most_curves > 12)) * rows)
    for place, line in enumerate(lines, 1):
        _draw_line(figure.add_subplot(rows, columns, place), line, unit, colours)
    return picture(figure, name, "Time against size for " + ", ".join(dict.fromkeys(line.op for line in lines)))
