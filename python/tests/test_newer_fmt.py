"""Debian 12 has fmt 9. PyTorch carries a current one, which has moved and deprecated some of what that offers."""

import importlib.util
import subprocess
from pathlib import Path

import pytest


def test_the_harnesss_foundations_compile_with_it(root):
    torch = importlib.util.find_spec("torch")
    if torch is None:
        pytest.skip("no PyTorch")
    Path("fmt").symlink_to(Path(torch.origin).parent / "include/fmt")
    assert Path("fmt/base.h").exists(), "that header came with fmt 11"
    sources = [*root.glob("harness/support/*.cpp"), *root.glob("harness/model/*.cpp")]
    folders = [Path.cwd(), root, root / "kernels/include", root / "harness/plugin/include"]
    command = ["g++", "-std=c++20", "-fsyntax-only", "-fopenmp", "-Werror", *(f"-I{each}" for each in folders)]
    text = "".join(f'#include "{source}"\n' for source in sorted(sources))
    result = subprocess.run([*command, "-xc++", "-"], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
