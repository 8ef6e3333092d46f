"""Holds the architecture: includes point one way, and only an operation's own folder knows of it."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

from lockstep import _native

ROOT = Path(__file__).resolve().parents[2]
# Each may include those of earlier lines.
LAYERS = [
    ["kernels", "reference"],
    ["harness/support"],
    ["harness/tensor", "harness/ptx"],
    ["harness/model", "harness/judge", "harness/emulator", "harness/backend"],
    ["harness/declared"],
    ["harness/plugin"],
    ["harness/check"],
    ["harness/worker"],
    ["properties", "benchmarks"],
    ["operations"],
    ["cli"],
    ["python/native"],
]
HEIGHTS = {folder: height for height, folders in enumerate(LAYERS) for folder in folders}


def sources(*folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [path for path in files if path.suffix in (".h", ".hpp", ".cpp", ".cu", ".cuh")]


def layer_of(path):
    (folder,) = (folder for folder in HEIGHTS if path.startswith(folder + "/"))
    return folder


def test_includes_point_one_way():
    upward = []
    for path in sources(*{folder.partition("/")[0] for folder in HEIGHTS}):
        own = layer_of(str(path.relative_to(ROOT)))
        for included in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            other = layer_of(included) if (ROOT / included).exists() else own
            if other != own and HEIGHTS[other] >= HEIGHTS[own]:
                upward.append(f"{path.relative_to(ROOT)} includes {included}")
    assert upward == []


@pytest.mark.parametrize("op", _native.BUILT_IN)
def test_the_harness_and_its_engines_name_no_operation(op):
    name = re.compile(rf'"{op}"|<lockstep/{op}\.h>')
    assert [
        path for path in sources("harness", "properties", "benchmarks", "cli") if name.search(path.read_text())
    ] == []
    assert {path.name for path in (ROOT / "operations" / op).iterdir()} >= {
        "adapter.cpp",
        "contract.cpp",
        "generator.cpp",
        "shapes.cpp",
    }


def test_python_modules_do_not_import_each_other_in_circles():
    imports = {}
    for path in (ROOT / "python/lockstep").glob("_[a-z]*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        imports[f"lockstep.{path.stem}"] = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "lockstep._kernel" in list(graphlib.TopologicalSorter(imports).static_order())
