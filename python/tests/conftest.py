import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)


@pytest.fixture
def command():
    def run(*words, status=0):
        result = subprocess.run([sys.executable, "-m", "lockstep", *map(str, words)], capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def gpu_torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch


@pytest.fixture(params=["numpy", "torch", "torch-gpu", "cupy"])
def arrays(request):
    """Two functions: from NumPy to the library under test, and back."""
    if request.param == "numpy":
        return np.asarray, np.asarray
    if request.param == "cupy":
        cupy = pytest.importorskip("cupy")
        return cupy.asarray, lambda array: array.get()
    torch = request.getfixturevalue("gpu_torch") if request.param == "torch-gpu" else pytest.importorskip("torch")
    device = "cuda" if request.param == "torch-gpu" else "cpu"
    return lambda array: torch.tensor(np.asarray(array), device=device), lambda array: array.numpy(force=True)
