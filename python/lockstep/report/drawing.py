"""What all figures share: style, colours, axes and saving."""

import colorsys
import io
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from PIL import Image

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are users' text, and may hold dollar signs.
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e4",
    "axes.axisbelow": True,
}

INK = "#1b1b1b"
MUTED = "#777777"
# The Okabe-Ito colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
_PALETTE = (
    "#d55e00",
    "#e69f00",
    "#009e73",
    "#0072b2",
    "#56b4e9",
    "#cc79a7",
    "#882255",
    "#999933",
    "#332288",
    "#44aa99",
)
# Within an operation no two share a colour, and the classic algorithms are the warm ones.
_COLOUR_ORDER = (
    ("heap", "sort", "warp", "maxima", "maxima_split", "filter", "filter_split", "network", "radix", "cluster"),
    ("binary", "binary_shared", "batched", "cells", "guided", "teams", "sampled"),
    ("fixed", "variable", "wide", "staged"),
    ("gather", "select", "wide_gather", "scatter", "look_back", "binned", "counting"),
)
_OWN_COLOURS = {name: _PALETTE[place] for names in _COLOUR_ORDER for place, name in enumerate(names)}
_OWN_COLOURS |= {"auto": INK, "classic": MUTED}


@dataclass
class Picture:
    name: str
    caption: str
    png: bytes


class Colours:
    """Gives each label a colour of its own, and the same one in every figure and table of a page."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}

    def __getitem__(self, label: str) -> str:
        if label in _OWN_COLOURS:
            return _OWN_COLOURS[label]
        if label not in self._given:
            number = len(self._given)
            # Steps of the golden ratio keep any number of hues apart.
            further = colorsys.hls_to_rgb(number * 0.618034 % 1, (0.3, 0.48, 0.66)[number % 3], 0.7)
            self._given[label] = _PALETTE[-1 - number] if number < len(_PALETTE) else to_hex(further)
        return self._given[label]


def shortened(text: str, limit: int = 48) -> str:
    """So that no name can squeeze a plot out of its figure."""
    lines = ("".join(c if c.isprintable() else "?" for c in line) for line in text.split("\n")[:3])
    return "\n".join(line if len(line) <= limit else line[: limit - 1] + "…" for line in lines)


def _size_text(size: float, _position: object) -> str:
    for suffix, unit in (("G", 2**30), ("M", 2**20), ("K", 2**10)):
        if size >= unit:
            return f"{size / unit:g}{suffix}"
    return f"{size:g}"


def label_sizes(axis: Axis) -> None:
    """For a logarithmic axis of base 2."""
    axis.set_major_locator(LogLocator(base=2, numticks=7))
    axis.set_major_formatter(FuncFormatter(_size_text))
    axis.set_minor_formatter(NullFormatter())


def label_times(axis: Axis, suffix: str = "") -> None:
    """For a logarithmic axis of base 10."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5) if high > 4 * low else "all"))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: (f"{value:,.0f}" if value >= 10 else f"{value:g}") + suffix)
    )
    axis.set_minor_formatter(NullFormatter())


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def figure_of_rows(names: list[str], legend_rows: int = 1) -> tuple[Figure, Axes]:
    """A row for each name, from the top down, on a logarithmic axis."""
    figure = new_figure(10, 1 + 0.22 * (len(names) + legend_rows))
    axes = figure.add_subplot(xscale="log")
    axes.set_yticks(range(len(names)), [shortened(name.replace("\n", " ")) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid()
    return figure, axes


def picture(figure: Figure, name: str, caption: str) -> Picture:
    full, png = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="tiff", dpi=100)
    # A palette makes the page a third of the size.
    Image.open(full).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        png, "png"
    )
    return Picture(name, caption, png.getvalue())
