"""Triton's kernels on the PTX interpreter."""

import inspect

import pytest

import lockstep
from lockstep import _native

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
pytestmark = pytest.mark.skipif(not hasattr(_native, "launch_ptx"), reason="built without the interpreter")


@lockstep.operation("x: float32[rows, cols] -> float32[rows, cols]", cols=range(65, 128), array="torch")
def softmax(x):
    return x.softmax(-1)


@lockstep.operation("a: float16[m, 96], b: float16[96, 32] -> float32[m, 32]", m=range(1, 40), array="torch")
def product(a, b):
    return a @ b


@triton.jit(do_not_specialize=["cols"])
def softmax_kernel(x, y, cols, SLACK: tl.constexpr):
    at = tl.program_id(0) * cols + tl.arange(0, 128)
    inside = tl.arange(0, 128) < cols
    row = tl.load(x + at, tl.arange(0, 128) < cols + SLACK)  # The line.
    weights = tl.exp(tl.where(inside, row - tl.max(tl.where(inside, row, -float("inf"))), -float("inf")))
    tl.store(y + at, weights / tl.sum(weights), inside)


@triton.jit(do_not_specialize=["m"])
def product_kernel(a, b, c, m):
    rows, each = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None], tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for k in range(0, 96, 32):
        left = tl.load(a + rows * 96 + k + each[None, :], rows < m, other=0.0)
        total += tl.dot(left, tl.load(b + (k + each[:, None]) * 32 + each[None, :]))
    tl.store(c + rows * 32 + each[None, :], total, rows < m)


def with_slack(slack):
    def mine(x):
        assert x.is_cuda
        y = torch.empty(x.shape, device="cuda")
        softmax_kernel[(len(x),)](x, y, x.shape[1], slack)
        return y

    return mine


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))


def test_a_right_kernel_passes():
    result = lockstep.check(softmax, with_slack(0), array="torch", backend="ptx", cases=20, max_elements=1000)
    assert result.passed == 20
    assert "every line of device code was reached" in result.output


def test_a_stray_read_is_named_by_its_python_line_though_the_output_is_right():
    lines, first = inspect.getsourcelines(softmax_kernel.fn)
    (line,) = (first + i for i, text in enumerate(lines) if "The line" in text)
    with pytest.raises(lockstep.Failure, match=rf"out of bounds: test_ptx_triton\.py:{line} reads 4 bytes"):
        lockstep.check(softmax, with_slack(1), array="torch", backend="ptx", cases=20, max_elements=1000)


def test_a_pipelined_product_on_tensor_cores_passes():
    def mine(a, b):
        c = torch.empty((len(a), 32), device=a.device)
        product_kernel[(triton.cdiv(len(a), 32),)](a, b, c, len(a), num_stages=3)
        return c

    assert lockstep.check(product, mine, array="torch", backend="ptx", cases=10).passed == 10
