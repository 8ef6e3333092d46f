import csv
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from lockstep._command import CommandError
from lockstep.report import write_report

HEADER = [
    "workload",
    "op",
    "dtype",
    "params",
    "implementation",
    "algorithm",
    "chosen",
    "device",
    "status",
    "median_us",
    "floor_us",
]


def save(name, rows, more_columns=(), **dialect):
    with Path(name).open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, **dialect).writerows([[*HEADER, *more_columns], *rows])
    return name


def topk_rows():
    for cols in (256, 1024, 4096, 16384):
        for k in (1, 8, 64, 256):
            times = {"heap": 2 * k, "sort": 32}
            choices = {"heap": "heap", "sort": "sort", "auto": min(times, key=times.get), "classic": "sort"}
            for algorithm, chosen in choices.items():
                yield (
                    f"{cols}-{k}",
                    "topk",
                    "float32",
                    f"cols={cols} k={k}",
                    "lockstep",
                    algorithm,
                    chosen,
                    "a card",
                    "ok",
                    times[chosen],
                    1,
                )


def test_a_grid_gives_curves_maps_and_what_the_rules_cost():
    page = write_report([save("a.csv", topk_rows(), delimiter=";")], "out").read_text()
    assert {path.name for path in Path("out").iterdir()} == {
        "index.html",
        "scorecard.png",
        "winners.png",
        "crossover.png",
    }
    # The classic rule loses 16 times at k = 1 and twice at k = 8, so the mean is the fourth root of 32.
    assert re.search(r">classic<.*>16<.*>2\.38<.*>16\.00<", page)
    assert re.search(r">auto<.*>16<.*>1\.00<.*>1\.00<", page)
    assert set(re.findall(r'(?:src|href)="(.)', page)) == {"d", "#"}, "the page must be self-contained"


def test_names_stay_text():
    names = ["<b>x", "=1+1", "$\\frac$", "{{ 7 * 7 }}"]
    rows = [(name, "topk", "int8", "cols=9 k=1", "<i>y", "auto", "", "<u>z", "ok", 5, 1) for name in names]
    rows.append(("<script>", "topk", "int8", "cols=9 k=1", "lockstep", "auto", "", "<u>z", "wrong", "", ""))
    page = write_report([save("a.csv", rows)], "out").read_text()
    assert not re.search("<(b|i|u|script)>", page)
    for text in ("&lt;b&gt;x", "=1+1", "$\\frac$", "{{ 7 * 7 }}", "&lt;script&gt;"):
        assert f"<td>{text}</td>" in page


@pytest.mark.parametrize(("suite", "image"), [("sizes", "sizes.png"), ("shared-memory", "shared-memory.png")])
def test_a_sweep_is_drawn_and_marked_as_emulated(command, suite, image):
    command("bench", "--backend=host", "--op=concat", "--suite", suite, "--out=sweep.csv")
    assert "say nothing of a GPU" in write_report(["sweep.csv"], "out").read_text()
    assert Path("out", image).read_bytes().startswith(b"\x89PNG")


def test_bad_input_exits_2_and_writes_nothing():
    save("a.csv", [("a", "topk", "int8", "k=1", "lockstep", "auto", "", "x", "ok", "fast", 1)])
    result = subprocess.run(
        [sys.executable, "-m", "lockstep.report", "a.csv", "--out=out"], capture_output=True, text=True
    )
    assert (result.returncode, "a.csv:2: median_us must be a number" in result.stderr) == (2, True)
    assert not Path("out").exists()


def test_a_peer_with_wider_outputs_does_not_raise_the_floor():
    shape = "w", "topk", "float32", "cols=8 k=1"
    rows = [
        (*shape, name, "auto", "", "a card", "ok", 900, floor) for name, floor in (("lockstep", 123), ("peer", 456))
    ]
    write_report([save("rows.csv", rows)], "out")
    cells = re.findall(r">([\d.]+)</td>", Path("out/index.html").read_text())
    assert cells == ["900.0", "123.0", "900.0"]


def test_clocks_are_reported_apart():
    row = "w", "topk", "float32", "cols=8 k=1", "lockstep", "auto", "", "a card", "ok"
    rows = [(*row, 900, "", ""), (*row, 30, "", "warm")]
    cold, warm = write_report([save("a.csv", rows, ["clock"])], "out").read_text().split("a card, warm clock")
    assert [re.findall(r">([\d.]+)</td>", part) for part in (cold, warm)] == [["900.0"], ["30.0"]]


def test_a_tiny_time_and_a_long_message_are_shown():
    rows = [(*row[:9], 0.0004, "", "") for row in topk_rows()]
    rows.append(("b", "topk", "int8", "cols=9 k=1", "lockstep", "auto", "", "a card", "error", "", "", "why" * 99_000))
    page = write_report([save("a.csv", rows, ["message"])], "out").read_text()
    assert ">0.0004<" in page
    assert "<td>whywhy" in page


def test_thousands_of_shapes_take_little_memory():
    rows = [
        (f"{cols}-{k}", "topk", "int8", f"cols={cols} k={k}", "lockstep", name, name, "a card", "ok", k, 1, "crossover")
        for cols in range(100, 200)
        for k in range(1, 21)
        for name in ("heap", "sort")
    ]
    save("a.csv", rows, ["suite"])
    tracemalloc.start()
    try:
        write_report(["a.csv"], "out")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert Path("out/winners.png").exists()
    assert peak < 100e6


def test_the_page_does_not_replace_an_input():
    before = Path(save("index.html", list(topk_rows())[:1])).read_bytes()
    with pytest.raises(CommandError, match="overwrite an input"):
        write_report(["index.html"], ".")
    assert Path("index.html").read_bytes() == before
