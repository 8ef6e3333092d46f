"""What only PyTorch has: gradients, compilation, streams and graphs."""

import os
import subprocess
import sys

import pytest

import lockstep

torch = pytest.importorskip("torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def scores(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).to(DEVICE)


def test_topk_has_pytorchs_gradient():
    x = scores(9, 4).requires_grad_()
    ours, theirs = (torch.autograd.grad(topk(x, 2, 0).values.square().sum(), x) for topk in (lockstep.topk, torch.topk))
    assert torch.equal(ours[0], theirs[0])


def test_other_operations_do_not_drop_a_gradient_silently():
    x = scores(4).requires_grad_()
    with pytest.raises(ValueError, match="no gradient"):
        lockstep.concat([x, x])
    with torch.no_grad():
        assert torch.equal(lockstep.concat([x, x]), torch.cat([x, x]))


@pytest.mark.parametrize("dynamic", [False, True])
def test_topk_compiles_without_a_graph_break(dynamic):
    compiled = torch.compile(
        lambda x: lockstep.topk(x * 2, 3, 0).values + 1,
        fullgraph=True,
        dynamic=dynamic,
        backend="inductor" if DEVICE == "cuda" else "aot_eager",
    )
    for x in (scores(50, 4), scores(70, 5)):
        assert torch.equal(compiled(x), torch.topk(x * 2, 3, 0).values + 1)


def test_topk_replays_in_a_graph(gpu_torch):
    x = torch.zeros(4, 300_000, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values, _ = lockstep.topk(x, 50)
    x.copy_(scores(*x.shape))
    graph.replay()
    assert torch.equal(values, torch.topk(x, 50).values)


def test_calls_go_on_the_current_stream(gpu_torch):
    x, ready = torch.zeros(4, 1000, device="cuda"), scores(4, 1000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        x.copy_(ready)
        assert torch.equal(lockstep.topk(x, 5).values, torch.topk(ready, 5).values)


def test_check_takes_a_built_in_while_pytorch_is_in_use():
    scores(4).sum().item()
    assert lockstep.check("topk", torch.topk, array="torch", cases=100).passed > 90
    with pytest.raises(AssertionError, match="wrong result"):
        lockstep.check("topk", torch.topk, array="torch", ties="lower")


def test_the_adapter_passes_as_declared_and_departs_on_nan(command, root):
    adapter = root / "examples/python/pytorch_adapter.py"
    command("fuzz", "--impl", adapter, "--cases=400", "--max-elements=2000")
    output = command(
        "fuzz", "--impl", adapter, "--op=searchsorted", '--declare={"nan":true}', "--stop-at-first", status=1
    )
    assert 'declaring "nan":false' in output


def test_the_triton_example_has_its_bug_and_no_other(command, root, monkeypatch, tmp_path):
    pytest.importorskip("triton")
    if DEVICE == "cpu":
        monkeypatch.setitem(os.environ, "TRITON_INTERPRET", "1")
    example = root / "examples/python/triton_argmax.py"
    fuzz = "fuzz", "--cases=150", "--max-elements=300", "--stop-at-first", "--impl"
    assert "out of range" in command(*fuzz, example, status=1)
    (tmp_path / "mended.py").write_text(example.read_text().replace("other=0.0", 'other=-float("inf")'))
    command(*fuzz, "mended.py")


def test_a_triton_kernel_in_a_script_reaches_the_worker(root, tmp_path):
    pytest.importorskip("triton")
    source = (root / "examples/python/triton_argmax.py").read_text()
    check = 'lockstep.check("topk", argmax, rows=1, cols=range(1, 9))'
    (tmp_path / "script.py").write_text(source + check)
    environment = os.environ | ({"TRITON_INTERPRET": "1"} if DEVICE == "cpu" else {})
    result = subprocess.run([sys.executable, "script.py"], env=environment, capture_output=True, text=True)
    assert "out of range" in result.stderr
