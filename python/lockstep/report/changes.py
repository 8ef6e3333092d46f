"""A gate's rows, with the time before beside the time after."""

from lockstep._analysis import Change
from lockstep.report.drawing import MUTED, Picture, figure_of_rows, label_times, picture
from lockstep.report.results import label_of
from lockstep.report.tables import Cell, Table, amount

_VERDICT_COLOURS = {"slower": "#d55e00", "wrong": "#882255", "faster": "#009e73", "unclear": "#e69f00"}


def _colour(change: Change) -> str:
    return _VERDICT_COLOURS.get(change.verdict.lower(), "#0072b2")


def _name(change: Change) -> str:
    return change.workload if change.clock == "cold" else f"{change.workload} ({change.clock})"


def changes_table(changes: list[Change]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            _name(each),
            label_of(each.implementation, each.algorithm),
            Cell(each.verdict, _colour(each)),
            each.note.partition("\n")[0],
            *("" if time is None else amount(time) for time in (each.base_us, each.new_us)),
            "" if each.change is None else f"{each.change:+.1%}",
            "" if each.noise is None else f"{each.noise:.1%}",
        ]
        for each in changes
    ]
    header = ["Workload", "Algorithm", "Verdict", "Note", "Before", "After", "Change", "Noise"]
    return Table(header, rows, 4).without_blanks()


def draw_changes(changes: list[Change], name: str) -> Picture:
    """Each must have both times."""
    figure, axes = figure_of_rows([f"{_name(each)}, {each.algorithm}" for each in changes])
    before, after = [each.base_us or 0 for each in changes], [each.new_us or 0 for each in changes]
    places, colours = range(len(changes)), [_colour(each) for each in changes]
    axes.hlines(places, before, after, colors=colours)
    axes.scatter(before, places, facecolors="white", edgecolors=MUTED, label="before", zorder=2)
    axes.scatter(after, places, c=colours, s=18, label="after", zorder=3)
    axes.set_xlabel("µs; left is faster")
    label_times(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return picture(figure, name, "Each workload's time before and after")
