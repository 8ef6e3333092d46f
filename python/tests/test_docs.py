"""Runs the manual's commands and examples.

A fenced block's language says what happens to it. `sh` and `python` blocks are run, a page's in one folder and in
order; `sh fails` must find a bug. Every line of a `cpp` or `cmake` block must stand in examples/, which is built.
`console` is for what builds or installs lockstep, or needs a GPU or a cluster.
"""

import importlib.util
import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import lockstep

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BUILD = Path(lockstep.__file__).parents[2]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, *languages):
    found = re.findall(r"^```(.*)\n((?s:.*?))^```$", page.read_text(), re.MULTILINE)
    assert {language for language, _ in found} <= {
        "sh",
        "sh fails",
        "python",
        "cpp",
        "cmake",
        "console",
        "json",
        "text",
    }
    return [(language, code) for language, code in found if language in languages]


def pages_with(*languages):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, *languages)], ids=lambda page: page.stem
    )


@pages_with("sh", "sh fails", "python")
def test_commands_run(page):
    for name in ("benchmarks", "examples", "kernels", "reports"):
        Path(name).symlink_to(ROOT / name)
    Path("build").symlink_to(BUILD)
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    prelude = "".join(f'{name}() {{ "$PYTHON" -m {entry.split(":")[0]} "$@"; }}\n' for name, entry in scripts.items())
    environment = os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": "", "TRITON_INTERPRET": "1"}
    lacks_torch = False
    for language, code in blocks(page, "sh", "sh fails", "python"):
        if re.search("torch|triton|softmax|definition", code) and importlib.util.find_spec("torch") is None:
            lacks_torch = True
            continue
        words = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", prelude + code]
        result = subprocess.run(words, env=environment, capture_output=True, text=True)
        assert result.returncode == (1 if language == "sh fails" else 0), code + result.stdout[-2000:] + result.stderr
    if lacks_torch:
        pytest.skip("the blocks that need PyTorch were left out; the others ran")


@pages_with("cpp", "cmake")
def test_code_comes_from_the_examples(page):
    sources = [path for path in (ROOT / "examples").rglob("*") if path.suffix in (".cpp", ".cu", ".txt")]
    examples = "".join("".join(path.read_text().split()) for path in sources)
    for _, code in blocks(page, "cpp", "cmake"):
        for line in code.splitlines():
            assert "".join(line.split()) in examples, line


def test_the_api_reference_is_current():
    drawn = runpy.run_path(str(ROOT / "docs/write_api.py"))["page"]()
    assert all(f"### {name}\n" in drawn for name in lockstep.__all__)
    assert drawn == (ROOT / "docs/api.md").read_text(), "run docs/write_api.py"


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    links = re.findall(r"\]\((?!https://)([^)#]*)(?:#([^)]*))?\)", prose)
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}, anchor
