"""What only PyTorch has: gradients, compilation, streams and graphs."""

import os
import subprocess
import sys

import pytest

import lockstep

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
forward_ad = torch.autograd.forward_ad
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def scores(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).to(DEVICE)


def test_topk_has_pytorchs_gradient():
    x = scores(9, 4).requires_grad_()
    ours, theirs = (torch.autograd.grad(topk(x, 2, 0).values.square().sum(), x) for topk in (lockstep.topk, torch.topk))
    assert torch.equal(ours[0], theirs[0])


def test_a_spare_slot_has_no_derivative():
    x = torch.tensor([[3.0, 9, 9], [1, 2, 9]], device=DEVICE)
    lengths = torch.tensor([1, 2], device=DEVICE)

    def weighed(x):
        return (lockstep.topk(x, 2, lengths=lengths).values * x.new_tensor([10, 1])).sum()

    expected = [[10, 0, 0], [1, 10, 0]]
    assert torch.func.jacfwd(weighed)(x).tolist() == expected
    assert torch.autograd.grad(weighed(x.requires_grad_()), x)[0].tolist() == expected


def test_lengths_pass_through_compile_and_vmap():
    def indices(x, lengths):
        return lockstep.topk(x, 3, lengths=lengths, values=False).indices

    x, lengths = scores(2, 4, 9), torch.tensor([[0, 2, 5, 9], [9, 1, 4, 3]], device=DEVICE)
    expected = indices(x, lengths)
    assert torch.equal(torch.compile(indices, fullgraph=True, backend="aot_eager")(x, lengths), expected)
    assert torch.equal(torch.vmap(indices)(x, lengths), expected)
    assert torch.equal(torch.vmap(indices, (None, 0))(x[0], lengths)[0], expected[0])


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


TRACERS = {
    "jit": lambda f, x: torch.jit.trace(f, x, check_trace=False),
    "make_fx": lambda f, x: make_fx(f)(x),
    "make_fx, fake": lambda f, x: make_fx(f, tracing_mode="fake")(x),
    "make_fx, before dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
    "export": lambda f, x: torch.export.export(Module(f), (x,)).module(),
    "functionalize": lambda f, x: torch.func.functionalize(f),
    "vmap": lambda f, x: lambda y: torch.vmap(f, in_dims=-1)(torch.stack([x, y], -1))[1],
}
if not hasattr(torch.jit, "trace"):  # PyTorch 2.16 has none.
    del TRACERS["jit"]
PLACES = [[6, 0, 9, 0], [1, 6, 3, 4]]
IDS = [2, 0, 0, 2, 1, 0, 2, 2]
MOVERS = {
    "segmented_topk": lambda x: lockstep.segmented_topk(x, [[0, 1], [0, 8]], 2, validate=False).values.flatten(),
    "concat": lambda x: lockstep.concat([x[5:], x]),
    "split_v": lambda x: lockstep.split_v(x, [3, -1])[1],
    "dynamic_stitch": lambda x: lockstep.dynamic_stitch(PLACES, [x[:4], x[4:]], rows=10, validate=False),
    "dynamic_stitch, to the last row": lambda x: lockstep.dynamic_stitch([PLACES], [x.reshape(2, 4)]),
    "dynamic_partition": lambda x: lockstep.dynamic_partition(x, IDS, 3)[2],
    "partition_with_offsets": lambda x: lockstep.partition_with_offsets(x, IDS, 3, validate=False).data,
}
OTHERS = MOVERS | {
    "searchsorted": lambda x: lockstep.searchsorted(x.sort().values, [0.1, 1]),
    "bucketize": lambda x: lockstep.bucketize(x, [0, 0.7], validate=False),
    "where": lambda x: lockstep.where(x > x.median()),
    "where_with_count": lambda x: lockstep.where_with_count(x > 0, 8).coordinates,
}
each_tracer = pytest.mark.parametrize("trace", TRACERS.values(), ids=TRACERS)
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")


@each_tracer
def test_a_trace_of_topk_holds_the_kernel(trace):
    x, y = scores(2, 6, 40)
    traced = trace(lambda x: lockstep.topk(x, x.shape[0] // 2, 0).values, x)
    assert torch.equal(traced(y), torch.topk(y, 3, 0).values)


@each_tracer
def test_a_trace_of_any_other_holds_the_kernel(trace):
    x, y = scores(2, 8)
    for op, function in OTHERS.items():
        assert torch.equal(trace(function, x)(y), function(y)), op


def test_a_trace_does_not_keep_the_sizes_of_partitions():
    def positives(x):
        return lockstep.dynamic_partition(x, (x > 0).long(), 2)[1]

    x = scores(8).abs()
    for name in sorted(TRACERS.keys() & {"jit", "make_fx", "export"}):
        assert torch.equal(TRACERS[name](positives, -x)(x), x)


def test_all_compile_into_one_graph_and_train():
    def loss(x):
        return sum((function(x) * 3).sin().sum() for function in OTHERS.values())

    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    for x in scores(2, 8).requires_grad_():
        torch.testing.assert_close(*([f(x), *torch.autograd.grad(f(x), x)] for f in (compiled, loss)))


@pytest.mark.parametrize("op", MOVERS)
def test_derivatives_are_true(op):
    x = scores(8).double().requires_grad_()
    assert torch.autograd.gradcheck(MOVERS[op], x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda x: MOVERS[op](x).square(), x, fast_mode=True)
    torch.testing.assert_close(torch.func.jacrev(MOVERS[op])(x), torch.autograd.functional.jacobian(MOVERS[op], x))


def test_operators_pass_opcheck():
    x, ids = scores(8, 3).requires_grad_(), torch.tensor(IDS, device=DEVICE)
    edges, offsets = x.detach()[0].sort().values, torch.tensor([0, 1, 8], device=DEVICE)
    lockstep.concat([x])  # It registers them.
    for name, *arguments in [
        ("topk", x, 2, True, True, False),
        ("segmented_topk", x, offsets, 2, True, True, True, False, True),
        ("searchsorted", edges, x.detach(), True, False),
        ("bucketize", x.detach(), edges, True),
        ("concat", [x, scores(8, 1)], 1),
        ("split_v", x, [3, -1], 0),
        ("dynamic_stitch", [ids], [x], 4, False, True),
        ("partition_with_offsets", x, ids, 3, True),
        ("where", ids),
        ("where_with_count", ids, 7),
    ]:
        torch.library.opcheck(getattr(torch.ops.lockstep, name), (*arguments, "auto"))
    torch.library.opcheck(torch.ops.lockstep.cut, (x, offsets))


def kernel_calls():
    """Each call of an operator without derivatives that the functions above make."""
    calls = []

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, _types, arguments=(), keywords=None):
            if operator.name().startswith("lockstep::") and operator.name().endswith("_kernel"):
                calls.append((operator, arguments))
            return operator(*arguments, **keywords or {})

    x = scores(8)
    with Recorder():
        lockstep.topk(x.reshape(2, 4), 3, lengths=[1, 4])
        lockstep.searchsorted(x.sort().values, x)
        lockstep.bucketize(x, x.sort().values)
        lockstep.where_with_count(x > 0, 8)
        for function in MOVERS.values():
            function(x)
    assert len({operator for operator, _ in calls}) == 9
    return calls


def test_kernels_pass_opcheck():
    for operator, arguments in kernel_calls():
        torch.library.opcheck(operator, arguments)


@pytest.mark.skipif(torch.__version__ < (2, 10), reason="PyTorch's C interface has no lists yet")
def test_neither_a_kernel_nor_a_gradient_runs_python():
    x = scores(8).requires_grad_()
    loss = sum(function(x).sum() for function in [*MOVERS.values(), lambda x: lockstep.topk(x, 2).values])
    calls, files = kernel_calls(), set()
    sys.setprofile(lambda frame, event, _: event == "call" and files.add(frame.f_code.co_filename))
    try:
        with torch.autograd.set_multithreading_enabled(False):
            loss.backward()
        for operator, arguments in calls:
            operator(*arguments)
    finally:
        sys.setprofile(None)
    assert any(name.endswith("_ops.py") for name in files)
    assert [name for name in files if "lockstep/_" in name or "_library" in name] == []


OLD_RELEASE = """
import torch, lockstep
torch.__version__ = torch.torch_version.TorchVersion("2.9.1")
lockstep._native.implement_torch_kernels = None
x = torch.tensor([[1.0, 3], [2, 0]], requires_grad=True)
lockstep.topk(x.T, 1).values.sum().backward()
assert x.grad.tolist() == [[0, 1], [1, 0]]
assert lockstep.where_with_count(x > 2, 2).coordinates.tolist() == [[0, 1], [-1, -1]]
assert lockstep.split_v(x.detach(), [1, -1])[1].tolist() == [[2, 0]]
"""


def test_an_older_pytorch_gets_the_same_operators_in_python():
    subprocess.run([sys.executable, "-c", "import lockstep._native" + OLD_RELEASE], check=True)


def test_a_trace_made_without_gradients_has_them_later():
    x = scores(8)
    for name in sorted(TRACERS.keys() & {"jit", "export"}):
        for op, function in MOVERS.items():
            y = x.clone().requires_grad_()
            gradients = (torch.autograd.grad(f(y).square().sum(), y) for f in (TRACERS[name](function, x), function))
            torch.testing.assert_close(*gradients, msg=f"{name}: {op}")


def test_autocast_changes_nothing():
    x = scores(8)
    for op, function in OTHERS.items():
        with torch.autocast(DEVICE, torch.bfloat16):
            result = function(x)
        torch.testing.assert_close(result, function(x), rtol=0, atol=0, msg=op)


def test_lazy_signs_and_broadcast_tensors_are_read_as_they_show():
    z = torch.tensor([1 + 2j, 3 - 1j], device=DEVICE).conj()
    assert lockstep.concat([z, z[:1].expand(2)]).tolist() == [1 - 2j, 3 + 1j, 1 - 2j, 1 - 2j]
    assert lockstep.topk(z.imag, 1).values.tolist() == [1]
    assert lockstep.topk(z.real.expand(3, 2, 2), 1).indices.tolist() == [[[1]] * 2] * 3


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
def test_float8_is_ordered_and_moved(dtype):
    bits = torch.randperm(256, generator=torch.Generator().manual_seed(1)).to(DEVICE, torch.uint8)
    x = bits.view(dtype)
    wide = x.float()
    values, indices = lockstep.topk(x, 256)
    assert values.dtype == dtype
    # On a GPU, PyTorch sorts a NaN with its sign set below all numbers.
    assert torch.equal(indices.cpu(), wide.cpu().argsort(descending=True, stable=True))
    torch.testing.assert_close(values.float(), wide[indices], rtol=0, atol=0, equal_nan=True)
    assert torch.equal(lockstep.where(x), wide.nonzero())
    edges = torch.tensor([-2.0, 0, 0.25], device=DEVICE)
    assert torch.equal(lockstep.searchsorted(edges.to(dtype), x), lockstep.searchsorted(edges, wide))
    assert torch.equal(lockstep.bucketize(x, edges), lockstep.bucketize(wide, edges))
    for op in MOVERS.keys() - {"segmented_topk"}:
        assert torch.equal(MOVERS[op](x[:8]).view(torch.uint8), MOVERS[op](bits[:8])), op
    with pytest.raises(ValueError, match="differ"):
        lockstep.concat([x, bits])


def test_topk_has_pytorchs_tangent():
    x, tangent = scores(2, 9, 4)
    ours, theirs = (lambda x, topk=topk: topk(x, 2, 0).values for topk in (lockstep.topk, torch.topk))
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, tangent)
        assert torch.equal(forward_ad.unpack_dual(ours(dual)).tangent, forward_ad.unpack_dual(theirs(dual)).tangent)
    for jacobian in (torch.func.jacfwd, torch.func.jacrev):
        assert torch.equal(jacobian(ours)(x), jacobian(theirs)(x))


def test_a_tensor_without_memory_is_not_read():
    with torch._subclasses.FakeTensorMode():
        x = torch.empty(8)
        assert lockstep.topk(x, 3).values.shape == (3,)
        assert MOVERS["concat"](x).shape == (11,)
        assert OTHERS["bucketize"](x).dtype == torch.int32


def test_bfloat16_compares_exactly():
    table = torch.tensor([256, 258], dtype=torch.bfloat16, device=DEVICE)
    for queries in ([256, 256.001, 257, 258], torch.tensor([256, 256.001, 257, 258], device=DEVICE)):
        assert lockstep.searchsorted(table, queries).tolist() == [0, 1, 1, 1]
        assert lockstep.searchsorted(table, queries, right=True).tolist() == [1, 1, 1, 2]
    assert lockstep.bucketize(table, [257]).tolist() == [0, 1]


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_calls_that_never_wait_leave_the_gpu_busy(gpu_torch, library):
    convert = pytest.importorskip("cupy").asarray if library == "cupy" else lambda tensor: tensor
    x, edges, whole = map(convert, (scores(8), scores(8).double().sort().values, scores(8).long().sort().values))
    never_waiting = ("segmented_topk", "concat", "split_v", "dynamic_stitch", "partition_with_offsets")
    calls = {name: OTHERS[name] for name in (*never_waiting, "where_with_count")} | {
        "a number": lambda x: lockstep.searchsorted(edges, 0.1),
        "a list": lambda x: lockstep.searchsorted(whole, [0.5, 1e30]),
        "other queries": lambda x: lockstep.searchsorted(whole, x),
        "listed boundaries": lambda x: lockstep.bucketize(x, [0.5, 1.0], validate=False),
        "float64 boundaries": lambda x: lockstep.bucketize(x, edges, validate=False),
        "integer data": lambda x: lockstep.bucketize(whole, edges, validate=False),
    }
    for function in calls.values():
        function(x)  # Loading a kernel may wait.
    torch.cuda.synchronize()
    torch.cuda._sleep(4 * 10**9)
    for name, function in calls.items():
        function(x)
        assert not torch.cuda.current_stream().query(), name
    torch.cuda.synchronize()


def test_a_graph_refuses_numbers_that_it_could_not_replay(gpu_torch):
    table = torch.arange(4.0, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(ValueError, match="CUDA graph"):
        lockstep.searchsorted(table + 1, 2)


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
        monkeypatch.setenv("TRITON_INTERPRET", "1")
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


UNINTERPRETED = """
import numpy as np, triton, triton.language as tl, lockstep
from triton.backends.compiler import GPUTarget

@triton.constexpr_function
def twice(n):
    return 2 * n

@triton.jit
def plus_one(x):
    return x + 1

@triton.autotune([triton.Config({"BLOCK": 16})], key=[], restore_value=["x"])
@triton.jit
def kernel(x, BLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, twice(BLOCK)), plus_one(1.0))

def where(mask):
    source = triton.compiler.ASTSource(kernel.fn, {"x": "*fp32", "BLOCK": "constexpr"}, {"BLOCK": 16})
    assert "st.global" in triton.compile(source, GPUTarget("cuda", 80, 32)).asm["ptx"]
    return np.argwhere(mask)

assert lockstep.check("where", where, cases=3).passed == 3
"""


def test_a_triton_kernel_in_a_script_compiles_in_the_worker(tmp_path, monkeypatch):
    """The interpreter needs no source, and so would not miss it."""
    pytest.importorskip("triton")
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "script.py").write_text(UNINTERPRETED)
    subprocess.run([sys.executable, "script.py"], check=True)


@pytest.mark.parametrize("index_dtype", [torch.int32, torch.int64])
def test_a_stitch_finds_its_rows_whether_or_not_each_is_named_once(index_dtype):
    def stitch(places, *shapes, dtypes=(torch.float32, torch.float32)):
        indices = [torch.tensor(each, dtype=index_dtype, device=DEVICE) for each in places]
        data = [torch.full(shape, 1.0 + i, dtype=dtypes[i], device=DEVICE) for i, shape in enumerate(shapes)]
        return lockstep.dynamic_stitch(indices, data)

    assert stitch([[3, 0], [0]], (2, 1), (1, 1)).tolist() == [[2], [0], [0], [1]]
    assert stitch([[0, 0], [0]], (2, 1), (1, 1)).tolist() == [[2]]
    assert stitch([[2, 2], [0]], (2, 1), (1, 1)).tolist() == [[2], [0], [1]]
    assert stitch([[5, 2], [0]], (2, 0), (1, 0)).shape == (6, 0)
    assert stitch([[], []], (0, 2), (0, 2)).shape == (0, 2)
    assert stitch([[*range(1, 3000)], [4000]], (2999,), (1,)).tolist() == [0] + [1] * 2999 + [0] * 1000 + [2]
    assert stitch([[[1, 2]], [0]], (1, 2), (1,)).tolist() == [2, 1, 1]
    with pytest.raises(ValueError, match="negative"):
        stitch([[3, -1], [0]], (2, 1), (1, 1))
    with pytest.raises(ValueError, match="shape"):
        stitch([[3, 1], [0]], (1, 1), (2, 1))
    with pytest.raises(ValueError, match="dtype"):
        stitch([[3, 1], [0]], (2, 1), (1, 1), dtypes=(torch.float32, torch.float64))
