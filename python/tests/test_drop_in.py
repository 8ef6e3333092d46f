"""lockstep.torch against PyTorch, with lockstep's kernels taken at every size."""

import re
import runpy
from collections import Counter

import pytest

from lockstep import _native

torch = pytest.importorskip("torch")
ours = pytest.importorskip("lockstep.torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def launches(monkeypatch):
    counts, run = Counter(), _native.run_torch_kernel

    def counted(op, *arguments):
        result = run(op, *arguments)
        counts[op] += 1
        return result

    monkeypatch.setattr(_native, "run_torch_kernel", counted)
    return counts


@pytest.fixture
def _forced(monkeypatch):
    monkeypatch.setattr(ours, "_LEAST", dict.fromkeys(ours._LEAST, 0))
    monkeypatch.setattr(ours, "_is_faster", lambda *_: True)


def scores(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(DEVICE)


def channels_last(*shape):
    return scores(*shape).contiguous(memory_format=torch.channels_last)


def assert_same(got, expected):
    assert type(got) is type(expected)
    torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True, check_stride=True)


OURS = {
    "topk": lambda m: m.topk(scores(4, 9), 3),
    "topk along dim 0": lambda m: m.topk(scores(9, 4), k=3, dim=0, largest=False),
    "sort": lambda m: m.sort(scores(3, 7, 2).round(), dim=1, descending=True, stable=True),
    "argsort": lambda m: m.argsort(scores(30).long(), stable=True),
    "searchsorted": lambda m: m.searchsorted(scores(2, 9).sort()[0], scores(2, 4), side="right", out_int32=True),
    "bucketize": lambda m: m.bucketize(scores(5, 4).round(), torch.arange(-1.0, 2, device=DEVICE)),
    "cat": lambda m: m.cat((scores(2, 3), scores(2, 1)), -1),
    "cat of channels": lambda m: m.cat([channels_last(2, 3, 4, 5), channels_last(2, 6, 4, 5)], 1),
    "cat of heights": lambda m: m.cat([channels_last(2, 3, 4, 5), channels_last(2, 3, 1, 5)], -2),
    "nonzero": lambda m: m.nonzero(scores(4, 5) > 0).contiguous(),
    "nonzero as a tuple": lambda m: [each.contiguous() for each in m.nonzero(scores(4, 5).relu(), as_tuple=True)],
}
THEIRS = {
    "out": lambda m: m.cat([scores(2), scores(3)], out=scores(5)),
    "axis": lambda m: m.cat([scores(2, 1), scores(2, 3)], axis=1),
    "promotion": lambda m: m.cat([scores(2).long(), scores(3)]),
    "an empty vector": lambda m: m.cat([scores(2, 3), scores(0)], 1),
    "mixed formats": lambda m: m.cat([channels_last(2, 3, 4, 5), scores(2, 3, 4, 5)]),
    "a number": lambda m: m.searchsorted(scores(9).sort()[0], 0.5),
    "two dtypes": lambda m: m.bucketize(scores(9), scores(3).long().sort()[0]),
    "a sorter": lambda m: m.searchsorted(scores(9), scores(3), sorter=scores(9).argsort()),
    "no axis": lambda m: m.topk(scores(), 1),
    "booleans": lambda m: m.sort(scores(9) > 0, stable=True),
    "strides": lambda m: m.sort(scores(3, 9).T),
    "another function": lambda m: m.nn.functional.relu(scores(3)),
}


@pytest.mark.usefixtures("_forced")
@pytest.mark.parametrize("name", OURS | THEIRS)
def test_results_are_pytorchs(name, launches):
    call = (OURS | THEIRS)[name]
    assert_same(call(ours), call(torch))
    assert bool(launches) == (name in OURS)


def test_small_tensors_and_those_on_the_host_go_to_pytorch(launches):
    for name in OURS.keys() - {"argsort"}:  # Our sort is the faster one at any size.
        assert_same(OURS[name](ours), OURS[name](torch))
    ours.topk(torch.zeros(2**22), 1)
    ours.argsort(torch.zeros(2**10))
    assert not launches


@pytest.mark.usefixtures("_forced")
@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.topk(scores(3), 4),
        lambda m: m.topk([1.0], 1),
        lambda m: m.sort(scores(3), 1),
        lambda m: m.cat([scores(2, 3), scores(3, 4)]),
        lambda m: m.cat([]),
        lambda m: m.searchsorted(scores(3), scores(3), side="left", right=True),
    ],
)
def test_errors_are_pytorchs(call):
    with pytest.raises((RuntimeError, TypeError, IndexError, ValueError)) as theirs:
        call(torch)
    with pytest.raises(theirs.type) as raised:
        call(ours)
    assert str(raised.value) == str(theirs.value)


@pytest.mark.usefixtures("_forced")
def test_a_compiled_function_trains():
    def loss(m, x):
        both = m.cat([m.topk(x, 2).values, m.sort(x, descending=True).values], 1)
        return (both * m.bucketize(both, m.arange(3.0, device=DEVICE))).square().sum()

    x = scores(4, 6).requires_grad_()
    compiled = torch.compile(lambda x: loss(ours, x), fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(x), x), torch.autograd.grad(loss(torch, x), x))
    for given, joins in ((x, {}), (x.detach(), {"concat": 1})):
        compiled(given)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            compiled(given)
        kernels = (re.fullmatch("lockstep::(.*)_kernel", event.name) for event in profile.events())
        assert Counter(match[1] for match in kernels if match) == {"topk": 2, "searchsorted": 1} | joins


@pytest.mark.parametrize("example", ["sampling_loop", "moe_layer"])
def test_an_example_agrees_with_its_twin(example, root, capsys):
    runpy.run_path(str(root / f"examples/python/{example}.py"))
    assert "are the same" in capsys.readouterr().out
