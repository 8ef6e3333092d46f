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

from lockstep._analysis import Gate, gate
from lockstep._command import CommandError, StrPath, as_paths, read_rows, run
from lockstep.report import tables
from lockstep.report.changes import changes_table, draw_changes
from lockstep.report.configurations import configurations_table, contested, draw_configurations
from lockstep.report.curves import PANELS_PER_FIGURE, draw_curves, thresholds
from lockstep.report.drawing import STYLE, Colours, Picture
from lockstep.report.headline import headline_of
from lockstep.report.lines import Line, find_lines
from lockstep.report.results import OURS, Device, gather
from lockstep.report.scorecard import ROWS_PER_FIGURE, draw_scorecard, scorecard_table
from lockstep.report.winners import draw_winners, find_planes

MAX_FIGURES_PER_SECTION = 12
MAX_TABLE_ROWS = 2000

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
    if line.suite not in ("", "search"):
        return line.suite
    if line.op == "topk":
        return "crossover" if line.axis == "k" else "sizes"
    return "shared-memory" if thresholds(line) else "sizes"


def _sections(device: Device, prefix: str, subject: str, colours: Colours) -> list[Section]:
    unit = "emulated µs" if device.name.startswith("emulated") else "µs"
    lines = find_lines(device.workloads)
    planes = find_planes(device.workloads)
    swept = {w for line in lines for w in line.workloads} | {w for plane in planes for w in plane.workloads}
    singles = [workload for workload in device.workloads if workload.suite in ("", "scorecard", "search")]
    if len(singles) > ROWS_PER_FIGURE:
        # Too many to list, so those that another section shows are left to it.
        singles = [w for w in singles if w.suite or not (w in swept or "data" in w.words)]

    races = contested(singles, subject) if subject != OURS else []

    def curves(topic: str, title: str, explanation: str) -> Section:
        chosen = [line for line in lines if _topic(line) == topic]
        return Section(title, explanation).drawn(
            prefix + topic, chosen, PANELS_PER_FIGURE, lambda some, name: draw_curves(some, name, unit, colours)
        )

    sections = [
        Section("Failures", "These were wrong, crashed, hung or could not be run.", tables.failures_table(device.rows)),
        Section(
            "Scorecard",
            f"Times are in {unit}. The floor is the smallest launch, plus the input read once and the "
            "output written once at the rate of a copy; on the warm clock, what fits in L2 is free. "
            "Speed-up is over the reference at its fastest, or else over lockstep, or else over the fastest peer. "
            "A peer is shown at its fastest algorithm.",
            scorecard_table(singles, subject, colours),
        ).drawn(
            prefix + "scorecard",
            singles,
            ROWS_PER_FIGURE,
            lambda some, name: draw_scorecard(some, name, unit, subject, colours),
        ),
        Section(
            "Configurations",
            "Each one's time over that of the fastest, on the workloads where several were measured.",
            configurations_table(races, subject, colours),
        ).drawn(
            prefix + "configurations",
            races,
            ROWS_PER_FIGURE,
            lambda some, name: draw_configurations(some, name, subject, colours),
        ),
        Section(
            "What the rules cost",
            "The time of each rule's choice over that of the fastest algorithm, where several were measured.",
            tables.rules_table(device.workloads),
        ),
        curves("sizes", "Time against size", "K, M and G are powers of 1024."),
        Section(
            "Kinds of data", "The time over that on normal data.", tables.data_kinds_table(device.workloads, subject)
        ),
        curves(
            "shared-memory",
            "Shared-memory thresholds",
            "Upright lines mark the classic thresholds. A curve ends where its algorithm no longer fits.",
        ),
        Section(
            "Winners over columns and k", "Dots are measured shapes, and each colours the area that is nearest to it."
        ).drawn(prefix + "winners", planes, 1, lambda some, name: draw_winners(some[0], name, colours)),
        curves("crossover", "Sort against the custom kernels", "Upright lines mark the classic thresholds."),
    ]
    return [section for section in sections if section.pictures or (section.table and section.table.rows)]


def _gate_of(base: StrPath, files: Sequence[StrPath], threshold: float | str | None) -> Gate:
    with tempfile.TemporaryDirectory() as folder:
        run(["merge", "--out", Path(folder, "new.csv"), "--", *files])
        return gate(base, Path(folder, "new.csv"), threshold=threshold)


def _before_and_after(verdict: Gate) -> Section:
    explanation = "Times are in µs, the gravest first. Noise is half of the change's 95% interval."
    timed = [change for change in verdict.rows if change.base_us and change.new_us]
    section = Section("Before and after", explanation, changes_table(verdict.rows))
    return section.drawn("changes", timed, ROWS_PER_FIGURE, draw_changes)


def _write_files(folder: Path, outputs: dict[str, bytes], inputs: Sequence[StrPath]) -> None:
    for name, source in product(outputs, inputs):
        if (folder / name).exists() and (folder / name).samefile(source):
            raise CommandError(2, f"lockstep: {folder / name}: writing it would overwrite an input")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, contents in outputs.items():
            Path(scratch, name).write_bytes(contents)
            Path(scratch, name).replace(folder / name)


def write_report(
    files: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    impl: str | None = None,
    base: StrPath | None = None,
    threshold: float | str | None = None,
) -> Path:
    """Writes `index.html` and the images into the folder `out`, and returns the page's path.

    The page is about the implementation `impl`, or else those that are not built in. With `base`, it opens with the
    gate of the `files` against that CSV.
    """
    files = as_paths(files)
    devices = gather(read_rows(files))
    names = {name for device in devices for name in device.distinct("implementation")}
    if impl is not None and impl not in names:
        raise CommandError(2, f'lockstep: no row is of "{impl}"; with --impl, name one of: {", ".join(sorted(names))}')
    verdict = None if base is None else _gate_of(base, files, threshold)
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(STYLE):
        changes = [] if verdict is None else [_before_and_after(verdict)]
        colours = Colours()
        parts = [
            (
                device,
                [headline_of(device, subject) for subject in device.subjects(impl)],
                _sections(device, f"device{number}-" if number > 1 else "", device.subjects(impl)[0], colours),
            )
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
    all_sections = changes + [section for *_, sections in parts for section in sections]
    outputs = {f"{picture.name}.png": picture.png for section in all_sections for picture in section.pictures}
    title = ", ".join(dict.fromkeys(subject for device in devices for subject in device.subjects(impl)))
    page = templates.get_template("page.html")
    text = page.render(title=title, verdict=verdict, changes=changes, parts=parts, max_rows=MAX_TABLE_ROWS)
    outputs["index.html"] = text.encode()
    _write_files(folder, outputs, inputs=[*files, *([] if base is None else [base])])
    return folder / "index.html"
