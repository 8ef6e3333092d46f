"""The Python examples of the release 1698160 keep working."""

import pytest


@pytest.fixture
def examples(root, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return root / "tests/released/1698160/examples/python"


@pytest.mark.parametrize("adapter", ["pytorch_adapter.py", "lockstep_adapter.py"])
def test_the_adapters_pass(examples, command, adapter):
    command("fuzz", "--impl", examples / adapter, "--cases=90", "--max-elements=500")


def test_the_triton_kernel_has_its_bug(examples, command, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    words = ["--backend=host", "--cases=500", "--max-elements=200", "--stop-at-first", "--shrink-seconds=0"]
    assert "wrong result" in command("fuzz", "--impl", examples / "triton_argmax.py", *words, status=1)
