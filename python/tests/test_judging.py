"""The declared examples, and a few of the right and wrong kernels on which the judge is measured."""

import subprocess
import sys

import numpy as np
import pytest

import lockstep

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
libdevice = pytest.importorskip("triton.language.extra.libdevice")


@pytest.mark.parametrize("op", ["softmax", "rms_norm", "cumsum", "matmul", "attention", "top_p"])
def test_an_example_passes(op, command, root, monkeypatch):
    words = ["fuzz", "--impl", root / f"examples/declared/{op}.py", "--cases=200"]
    if not torch.cuda.is_available():
        monkeypatch.setenv("TRITON_INTERPRET", "1")
        words[-1:] = ["--cases=20", "--max-elements=100"]  # The interpreter is slow.
        if op == "top_p":  # It makes 33 passes over each row.
            words += ["--declare", '{"rows": {"max": 2}, "also_try": {}}']
    assert " passed, 0 failed" in command(*words)


def test_tritons_interpreter_computes_in_bfloat16_and_calls_libdevice(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    @lockstep.operation("x: T[n] -> T[n]", T=["bfloat16", "float32"], n=range(1, 65), values={"x": (-9, 9)})
    def squashed(x):
        return np.tanh(x) * (x * x + 1.5).sum() / len(x)

    @triton.jit
    def kernel(x, y, n):
        at = tl.arange(0, 64)
        row = tl.load(x + at, at < n, other=0.0)
        total = tl.sum(tl.where(at < n, row * row + 1.5, 0.0))
        tl.store(y + at, libdevice.tanh(row.to(tl.float32)) * total / n, at < n)

    def mine(x, out):
        kernel[(1,)](x, out, len(x))

    assert lockstep.check(squashed, mine, array="torch", cases=40).passed == 40


def test_right_variants_pass_and_subtle_bugs_are_caught(root):
    right = "matmul_(serial|split_k$)|attention_(online|queries)"
    wrong = "matmul_undeclared_tf32|rms_norm_epsilon_outside|top_p_mass_in_half"
    words = [root / "benchmarks/judging/measure.py", f"--only={right}|{wrong}", "--seeds=1", "--cases=200", "--jobs=2"]
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert "| all | 0 of 4 | 3 of 3 |" in result.stdout, result.stdout + result.stderr
