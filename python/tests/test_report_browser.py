"""The report as a reader gets it: in Chromium, from a file."""

import csv
import shutil
from pathlib import Path

import pytest

import lockstep

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
if CHROMIUM is None:
    pytest.skip("no Chromium", allow_module_level=True)

HEADER = "workload op dtype params implementation algorithm device status round median_us floor_us bytes"
# Its fastest configuration, the reference's eager time, the floor and the bytes.
WORKLOADS = {"small": (9, 36, 4.5, 9_000), "large": (1200, 2400, 1080, 2_400_000_000), "middle": (100, 800, 25, 10**6)}


def save(name, rows):
    with Path(name).open("w", newline="") as stream:
        csv.writer(stream).writerows([HEADER.split(), *rows])
    return name


def times(slowed=None):
    for number, (name, (fastest, eager, floor, size)) in enumerate(WORKLOADS.items()):
        shape = name, "scale", "float32", f"n={size}"
        yield *shape, "(reference)", "eager", "a card", "ok", 0, eager, floor, size
        for block in range(14):
            time = fastest * (1 + abs(block - number)) * (1.5 if (name, block) == (slowed, 0) else 1)
            for round_ in range(3):
                yield *shape, "mine", f"BLOCK={2**block}", "a card", "ok", round_, time, floor, size


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, timeout=300_000)


@pytest.fixture
def visit(browser):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: troubles.append(dialog.dismiss()))
    page.on("request", lambda request: request.url.endswith("index.html") or troubles.append(request.url))

    def open_report(rows, **options):
        page.goto(lockstep.report(save("times.csv", rows), "out", **options).absolute().as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def column(table, heading):
    place = table.locator("th").all_text_contents().index(heading)
    return table.locator(f"tbody tr:visible td:nth-child({place + 1})").all_inner_texts()


def test_it_is_about_the_user_s_kernel(visit):
    page = visit(times())
    assert page.title() == "mine: benchmark report"
    assert page.locator(".headline").inner_text().startswith("mine is 4.00× as fast as the reference (eager), on 3")
    assert page.locator(".figures strong").all_inner_texts() == ["4.00×", "48%", "2,000.0 GB/s"]
    table = page.get_by_role("table", name="Scorecard")
    assert column(table, "Speed-up") == ["4.00×", "2.00×", "8.00×"]
    assert column(table, "GB/s") == ["1.0", "2,000.0", "10.0"]
    assert column(table, "Share of floor") == ["50%", "90%", "25%"]
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [1000, 1000]


def test_tables_sort_by_value_and_filter_by_words(visit):
    page = visit(times())
    table = page.get_by_role("table", name="Scorecard")
    table.get_by_role("button", name="mine").click()
    assert column(table, "mine") == ["9.0", "100.0", "1,200.0"]
    page.keyboard.press("Enter")
    assert column(table, "mine") == ["1,200.0", "100.0", "9.0"]
    table.get_by_role("button", name="Workload").click()
    assert column(table, "Workload") == ["large", "middle", "small"]

    page.get_by_role("searchbox").first.fill("block=4 FLOAT")
    assert (column(table, "Workload"), page.locator("output").first.inner_text()) == (["middle"], "1 of 3 rows")
    page.get_by_role("searchbox").first.fill("")
    assert len(column(table, "Workload")) == 3


def test_each_configuration_has_one_colour_of_its_own(visit):
    script = "(cells) => cells.map((cell) => [cell.innerText, getComputedStyle(cell, '::before').backgroundColor])"
    pairs = {tuple(pair) for pair in visit(times()).locator(".dot").evaluate_all(script)}
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) == 14


def test_a_gate_shows_before_beside_after(visit):
    page = visit(times(slowed="small"), base=save("base.csv", times()))
    assert page.locator(".headline.warning").inner_text().startswith("Slower by more than 5%")
    table = page.get_by_role("table", name="Before and after")
    first = [column(table, heading)[0] for heading in ("Workload", "Verdict", "Before", "After", "Change")]
    assert first == ["small", "slower", "9.0", "13.5", "+50.0%"]


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(visit):
    name = "</script><img src=x onerror=alert(1)>"
    page = visit([(name, "scale", "float32", "n=1", name, name, name, "ok", 0, 5, 1, 8)])
    table = page.get_by_role("table", name="Scorecard")
    table.get_by_role("button", name=name).click()
    assert column(table, "Workload") == column(table, "Algorithm") == [name]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
