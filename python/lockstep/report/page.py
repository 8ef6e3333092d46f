"""Puts the figures and tables together."""

import base64
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TypeVar

import jinja2
import matplotlib

from lockstep._command import CommandError, StrPath, read_rows
from lockstep.report import tables
from lockstep.report.curves import PANELS_PER_FIGURE, draw_curves, thresholds
from lockstep.report.drawing import STYLE, Picture
from lockstep.report.lines import Line, find_lines
from lockstep.report.results import Device, gather
from lockstep.report.scorecard import ROWS_PER_FIGURE, draw_scorecard
from lockstep.report.winners import draw_winners, find_planes

MAX_FIGURES_PER_SECTION = 12
MAX_TABLE_ROWS = 500

_Item = TypeVar("_Item")


@dataclass
class Section:
    title: str
    explanation: str
    table: tables.Table | None = None
    pictures: list[Picture] = field(default_factory=list)
    figures_left_out: int = 0

    def drawn(
        self, name: str, items: list[_Item], per_figure: int, draw: Callable[[list[_Item], str], Picture]
    ) -> "Section":
        starts = range(0, len(items), per_figure)
        for number, start in enumerate(starts[:MAX_FIGURES_PER_SECTION], 1):
            self.pictures.append(draw(items[start : start + per_figure], name if number == 1 else f"{name}-{number}"))
        self.figures_left_out = len(starts) - len(self.pictures)
        return self


def _topic(line: Line) -> str:
    if line.suite:
        return line.suite
    if line.op == "topk":
        return "crossover" if line.axis == "k" else "sizes"
    return "shared-memory" if thresholds(line) else "sizes"


def _sections(device: Device, prefix: str) -> list[Section]:
    unit = "emulated µs" if device.name.startswith("emulated") else "µs"
    lines = find_lines(device.workloads)
    planes = find_planes(device.workloads)
    swept = {w for line in lines for w in line.workloads} | {w for plane in planes for w in plane.workloads}
    singles = [workload for workload in device.workloads if workload.suite in ("", "scorecard")]
    if len(singles) > ROWS_PER_FIGURE:
        # Too many to list, so those that another section shows are left to it.
        singles = [w for w in singles if w.suite or not (w in swept or "data" in w.words)]

    def curves(topic: str, title: str, explanation: str) -> Section:
        chosen = [line for line in lines if _topic(line) == topic]
        return Section(title, explanation).drawn(
            prefix + topic, chosen, PANELS_PER_FIGURE, lambda some, name: draw_curves(some, name, unit)
        )

    sections = [
        Section("Failures", "These were wrong, crashed, hung or could not be run.", tables.failures_table(device.rows)),
        Section(
            "Scorecard",
            f"Times are in {unit}. The floor is the smallest launch, plus the input read once and the "
            "output written once at the rate of a copy; on the warm clock, what fits in L2 is free. "
            "A peer is shown at its fastest algorithm.",
            tables.scorecard_table(singles),
        ).drawn(prefix + "scorecard", singles, ROWS_PER_FIGURE, lambda some, name: draw_scorecard(some, name, unit)),
        Section(
            "What the rules cost",
            "The time of each rule's choice over that of the fastest algorithm, where several were measured.",
            tables.rules_table(device.workloads),
        ),
        curves("sizes", "Time against size", "K, M and G are powers of 1024."),
        Section("Kinds of data", "Our time over that on normal data.", tables.data_kinds_table(device.workloads)),
        curves(
            "shared-memory",
            "Shared-memory thresholds",
            "Upright lines mark the classic thresholds. A curve ends where its algorithm no longer fits.",
        ),
        Section(
            "Winners over columns and k", "Dots are measured shapes, and each colours the area that is nearest to it."
        ).drawn(prefix + "winners", planes, 1, lambda some, name: draw_winners(some[0], name)),
        curves("crossover", "Sort against the custom kernels", "Upright lines mark the classic thresholds."),
    ]
    return [section for section in sections if section.pictures or (section.table and section.table.rows)]


def _write_files(folder: Path, outputs: dict[str, bytes], inputs: Sequence[StrPath]) -> None:
    for name, source in product(outputs, inputs):
        if (folder / name).exists() and (folder / name).samefile(source):
            raise CommandError(2, f"lockstep: {folder / name}: writing it would overwrite an input")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, contents in outputs.items():
            Path(scratch, name).write_bytes(contents)
            Path(scratch, name).replace(folder / name)


def write_report(files: Sequence[StrPath], out: StrPath) -> Path:
    """Writes `index.html` and the images into the folder `out`, and returns the page's path."""
    devices = gather(read_rows(files))
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(STYLE):
        parts = [
            (device, _sections(device, f"device{number}-" if number > 1 else ""))
            for number, device in enumerate(devices, 1)
        ]

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    outputs = {
        f"{picture.name}.png": picture.png
        for _, sections in parts
        for section in sections
        for picture in section.pictures
    }
    outputs["index.html"] = templates.get_template("page.html").render(parts=parts, max_rows=MAX_TABLE_ROWS).encode()
    _write_files(folder, outputs, inputs=files)
    return folder / "index.html"
