"""Maps of top-k's fastest algorithm over columns and k, beside what each rule chooses."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from lockstep.report.drawing import INK, Colours, Picture, label_sizes, new_figure, picture, shortened
from lockstep.report.results import Words, Workload, describe

_CELLS = 120
# In octaves: how far from a measured shape its colour reaches.
_REACH = 2.1


@dataclass
class Plane:
    dtype: str
    fixed: Words
    workloads: list[Workload]


def find_planes(workloads: list[Workload]) -> list[Plane]:
    groups: dict[tuple[str, Words], list[Workload]] = defaultdict(list)
    for workload in workloads:
        is_mappable = workload.op == "topk" and workload.size("cols") and workload.size("k") and not workload.overrides
        if is_mappable and len(workload.kernels()) >= 2 and workload.suite in ("", "crossover"):
            groups[workload.dtype, workload.words_without("cols", "k")].append(workload)
    return [
        Plane(*key, members)
        for key, members in groups.items()
        if len(members) >= 4 and all(len({member.size(word) for member in members}) >= 2 for word in ("cols", "k"))
    ]


def _draw_map(axes: Axes, labels: dict[Workload, str], palette: Colours) -> None:
    """Each cell takes the colour of the nearest shape."""
    points = np.log2([(workload.size("cols") or 1, workload.size("k") or 1) for workload in labels])
    colours = np.array([to_rgba(palette[label], 0.85) for label in labels.values()])
    edges = np.linspace(points.min(axis=0) - 0.7, points.max(axis=0) + 0.7, _CELLS + 1)
    cols, k = np.meshgrid(*((edges[:-1] + edges[1:]) / 2).T)
    cells = np.zeros((_CELLS, _CELLS, 4))
    for row in range(_CELLS):  # All at once would take 115 KB a shape, several times over.
        distances = np.hypot(cols[row, :, None] - points[:, 0], k[row, :, None] - points[:, 1])
        is_coloured = (distances.min(axis=-1) <= _REACH) & (k[row] <= cols[row] + 0.4)
        cells[row, is_coloured] = colours[distances.argmin(axis=-1)[is_coloured]]

    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    axes.pcolormesh(2 ** edges[:, 0], 2 ** edges[:, 1], cells)
    axes.plot(*(2**points.T), ".", color=INK, markersize=2)
    label_sizes(axes.xaxis)
    label_sizes(axes.yaxis)
    axes.set(xlabel="columns", ylabel="k")


def draw_winners(plane: Plane, name: str, colours: Colours) -> Picture:
    panels = {"Fastest": {w: min(w.kernels(), key=lambda result: result.time).label for w in plane.workloads}}
    for rule, title in (("classic", "Classic rule"), ("auto", "Policy (auto)")):
        results = {w: result for w in plane.workloads if (result := w.ours(rule)) and result.chosen}
        choices = {workload: result.chosen for workload, result in results.items()}
        slowdowns = [slowdown for workload, result in results.items() if (slowdown := workload.slowdown(result))]
        if slowdowns:
            panels[f"{title}: {geometric_mean(slowdowns):.2f} times the best, {max(slowdowns):.2f} at worst"] = choices

    figure = new_figure(4.1 * len(panels) + 1.2, 3.5)
    for place, (title, labels) in enumerate(panels.items(), 1):
        _draw_map(figure.add_subplot(1, len(panels), place, title=title), labels, colours)
    shown = sorted({label for labels in panels.values() for label in labels.values()})
    figure.legend(
        handles=[Patch(color=colours[label], label=shortened(label, 20)) for label in shown],
        loc="outside right center",
    )
    caption = f"topk {plane.dtype} {describe(plane.fixed)}"
    figure.suptitle(shortened(caption, 100))
    return picture(figure, name, f"The fastest algorithm and each rule's choice for {caption}")
