"""The declared examples, and a few of the right and wrong kernels on which the judge is measured."""

import subprocess
import sys

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("triton")


@pytest.mark.parametrize("op", ["softmax", "rms_norm", "cumsum", "matmul", "attention", "top_p"])
def test_an_example_passes(op, command, root, monkeypatch):
    words = ["fuzz", "--impl", root / f"examples/declared/{op}.py", "--cases=200"]
    if not torch.cuda.is_available():
        monkeypatch.setenv("TRITON_INTERPRET", "1")
        # The interpreter is slow, and holds bfloat16 as integers.
        words[-1:] = ["--cases=20", "--max-elements=100", "--declare", '{"T": ["float32", "float16"]}']
    assert " passed, 0 failed" in command(*words)


def test_right_variants_pass_and_subtle_bugs_are_caught(root):
    right = "matmul_(serial|split_k$)|attention_(online|queries)"
    wrong = "matmul_undeclared_tf32|rms_norm_epsilon_outside|top_p_mass_in_half"
    words = [root / "benchmarks/judging/measure.py", f"--only={right}|{wrong}", "--seeds=1", "--cases=200", "--jobs=2"]
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert "| all | 0 of 4 | 3 of 3 |" in result.stdout, result.stdout + result.stderr
