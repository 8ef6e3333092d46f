"""The type hints, as a user's mypy reads them."""

import inspect
import re
from pathlib import Path

import pytest

import lockstep

USER = """
from typing import assert_type
import numpy as np
from numpy.typing import NDArray
import lockstep

x: NDArray[np.float32] = np.zeros(3, np.float32)
assert_type(lockstep.topk(x, 1).values, NDArray[np.float32])
assert_type(lockstep.bucketize(x, [0.5]), NDArray[np.int32])
assert_type(lockstep.where(x), NDArray[np.int64])
integers: NDArray[np.integer] = lockstep.topk(x, 1).indices
floats: NDArray[np.float32] = lockstep.topk(x, 1).indices  # wrong
floats = lockstep.searchsorted(x, x)  # wrong

@lockstep.implements("topk")
def mine(x: NDArray[np.float32], k: int) -> str:
    return ""

assert_type(mine(x, 1), str)
mine(x, "1")  # wrong
lockstep.check("topk", mine, array="torch")
lockstep.check("topk", mine, array="pytorch")  # wrong
lockstep.implements("topk", array="pytorch")  # wrong
lockstep.bench("topk", mine, array="pytorch")  # wrong
"""


def test_mistakes_and_only_those_fail_to_type_check(root, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(root / "python"))
    Path("user.py").write_text(USER)
    output, *_ = mypy.run([f"--config-file={root / 'pyproject.toml'}", "--follow-imports=silent", "user.py"])
    wrong = {number for number, line in enumerate(USER.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"^user\.py:(\d+): error", output, re.MULTILINE))) == wrong, output


def test_a_marked_function_keeps_its_signature():
    def mine(x, k):
        """Its own words."""

    marked = lockstep.implements("topk")(mine)
    assert (inspect.signature(marked), marked.__name__, marked.__doc__) == (
        inspect.signature(mine),
        "mine",
        mine.__doc__,
    )
