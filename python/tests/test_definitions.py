"""Definitions in the formats of FlashInfer-Bench, SOL-ExecBench and KernelBench."""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import lockstep
from lockstep.definitions import load
from lockstep.definitions.__main__ import main

torch = pytest.importorskip("torch")


@pytest.fixture
def examples(root):
    return root / "examples/definitions"


@pytest.fixture
def check(monkeypatch, capsys, tmp_path):
    """The command, in this process, which has PyTorch already."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["lockstep-definition", *map(str, words)])
        code = main()
        output = "".join(capsys.readouterr())
        assert code == status, output
        return output

    return run


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def definition(inputs, outputs, reference="def run(*inputs): pass", constants=None, **more):
    """Tensors are like "int32 rows cols"; a dtype alone is a scalar."""
    specs = [
        {name: {"dtype": text.split()[0], "shape": text.split()[1:] or None} for name, text in side.items()}
        for side in (inputs, outputs)
    ]
    axes = {axis: {"type": "var"} for side in specs for spec in side.values() for axis in spec["shape"] or []}
    axes |= {name: {"type": "const", "value": value} for name, value in (constants or {}).items()}
    return {"name": "mine", "axes": axes, "inputs": specs[0], "outputs": specs[1], "reference": reference, **more}


def problem(forward, inputs, sizes, layer="None", arguments=""):
    return write(
        "problem.py",
        f"""
import torch
{sizes}
class Model(torch.nn.Module):
    def __init__(self, *arguments):
        super().__init__()
        self.layer = {layer}
    def forward(self, x, y=None):
        return {forward}
def get_inputs():
    return [{inputs}]
def get_init_inputs():
    return [{arguments}]
""",
    )


def test_a_solution_is_checked_on_small_cases_and_then_on_workloads(check, examples):
    output = check(examples / "definition.json", examples / "solution.py", "--cases=20", "--workload-count=1")
    assert "x: bfloat16[tokens, 512] -> y: bfloat16[tokens, 256]" in output
    assert "small cases: 20 passed\nworkload tokens=600 gain=0.5: 2 passed\n1 of 2 workloads" in output


def test_a_json_solution_that_fails_only_on_a_workload(check, examples):
    source = (examples / "solution.py").read_text() + "    y[599:] = 0\n"
    files = [{"path": "main.py", "content": "from my_kernel import run"}, {"path": "my_kernel.py", "content": source}]
    write("solution.json", {"spec": {"entry_point": "main.py::run"}, "sources": files})
    output = check(examples / "definition.json", "solution.json", "--cases=0", "--workload-count=1", status=1)
    assert "workload tokens=600 gain=0.5: gated_silu_h256 failed" in output


def test_a_model_meets_values_that_its_problem_never_draws(check, examples):
    source = (examples / "problem_solution.py").read_text()
    write("mended.py", source.replace("x.mean(1)", "torch.maximum(x, x / 10).mean(1)"))
    assert "30 passed" in check(examples / "problem.py", "mended.py", "--cases=30", "--workload-count=0")

    loaded = load(examples / "problem.py")
    with pytest.raises(lockstep.Failure) as failure:
        lockstep.check(loaded.operation, loaded.kernel(examples / "problem_solution.py"), array="torch")
    (x,) = failure.value.inputs
    assert x.shape == (1, 1, 32)
    assert x.min() < 0


def test_a_reference_runs_in_float64_whatever_it_casts_to(examples):
    x = torch.linspace(-3, 3, 512, dtype=torch.float64)[None]
    (y,) = load(examples / "definition.json").operation(x, gain=2.0)
    torch.testing.assert_close(y, 2 * x[:, :256].sigmoid() * x[:, :256] * x[:, 256:], rtol=1e-14, atol=0)


@pytest.mark.parametrize(
    ("parts", "signature", "smallest"),
    [
        (
            (
                "self.layer(x)",
                "torch.rand(n, c, *image)",
                "n, c = 2 * 4, 6\nimage = (90, 70)",
                "torch.nn.Conv2d(*arguments, 4, (5, 3), stride=(3, 1))",
                "c",
            ),
            "x: float32[n, 6, image_0, image_1] -> output_0: float32[n, 4, (image_0 - 2) // 3, image_1 - 2]",
            {"n": 1, "image_0": 5, "image_1": 3},
        ),
        (
            ("self.layer(x)", "torch.rand(n, 3, w)", "n = 8\nw = 9", "torch.nn.BatchNorm1d(3)"),
            "x: float32[n, 3, w] -> output_0: float32[n, 3, w]",
            {"n": 1, "w": 2},
        ),
        (
            ("(x * y).argmax(0)", "torch.rand(n, m), torch.rand(n)", "n = 8\nm = 8"),
            "x: float32[n, n], y: float32[n] -> output_0: int64[n]",
            {"n": 1},
        ),
        (
            ("x.view(n, -1, 4) * y", "torch.rand(n, m, k), 2.5", "n, m, k = 3, 8, 1"),
            "x: float32[3, 8, 1] -> output_0: float32[3, 2, 4]",
            {},
        ),
    ],
)
def test_a_problems_axes_are_found(parts, signature, smallest):
    operation = load(problem(*parts)).operation
    assert operation.signature == signature
    assert {name: limit[0] for name, limit in operation.limits.items()} == smallest
    assert operation.tf32 == ("image" in signature)


def test_a_problem_keeps_the_structure_of_its_inputs():
    operation = load(problem("x @ y", "torch.rand(n, n).triu(), torch.rand(n, n)", "n = 99")).operation
    raw = -torch.ones(3, 3, dtype=torch.float64)
    x, y = operation.prepare(raw, raw, rng=np.random.default_rng(0), n=3)
    assert torch.equal(x > 0, torch.ones(3, 3).triu() > 0)
    assert y is raw


PAGED = definition(
    {
        "q": "bfloat16 total_q width",
        "cache": "bfloat16 num_pages page_size width",
        "qo_indptr": "int32 len_indptr",
        "kv_indptr": "int32 len_indptr",
        "kv_indices": "int32 num_kv_indices",
        "kv_last_page_len": "int32 batch_size",
    },
    {"output": "bfloat16 total_q width"},
    constants={"page_size": 4, "width": 2},
    constraints=["total_q == qo_indptr[-1].item()", "num_kv_indices == kv_indptr[-1].item()"],
)


def test_pages_and_offsets_are_valid():
    operation = load(write("paged.json", PAGED)).operation
    assert "qo_indptr: int32[batch_size + 1]" in operation.signature
    random, lengths = np.random.default_rng(0), set()
    for batch, queries, pages, pool in itertools.product((1, 3), (3, 12), (3, 7), (2, 50)):
        raw = [torch.zeros(size, dtype=torch.int32) for size in (queries, pool, batch + 1, batch + 1, pages, batch)]
        sizes = {"batch_size": batch, "total_q": queries, "num_kv_indices": pages, "num_pages": pool}
        _, _, q_offsets, offsets, indices, last = operation.prepare(*raw, rng=random, **sizes)
        assert (q_offsets[0], q_offsets[-1], offsets[0], offsets[-1]) == (0, queries, 0, pages)
        assert set(indices.tolist()) <= set(range(pool))
        assert len(indices.unique()) == min(pages, pool)
        assert set(last.tolist()) <= {1, 2, 3, 4}
        assert ((q_offsets.diff() >= 1) & (q_offsets.diff() <= (offsets.diff() - 1) * 4 + last)).all()
        lengths |= set(last.tolist())
    assert lengths == {1, 2, 3, 4}


def test_no_case_gathers_far_more_pages_than_there_are():
    reference = "def run(q, cache, qo, kv, indices, last):\n    assert len(indices) <= len(cache) + 64\n    return q"
    loaded = load(write("paged.json", PAGED | {"reference": reference}))
    assert lockstep.check(loaded.operation, loaded.kernel(), cases=40, max_elements=65536).passed == 40


def test_the_state_of_a_recurrence_fades():
    def prepared(*names):
        made = definition(dict.fromkeys(names, "float32 n"), {"y": "float32 n"})
        large = torch.tensor([30.0, -40])
        return load(write("state.json", made)).operation.prepare(large, large, rng=np.random.default_rng(0), n=2)

    assert prepared("A", "dt")[0].tolist() == [-30, -40]
    assert prepared("k", "A_log")[0].tolist() == pytest.approx([0.6, -0.8])


def test_any_token_that_the_filters_keep_is_a_sample():
    inputs = {"probs": "float32 rows vocab", "top_k": "int32 rows", "top_p": "float32 rows"}
    judge = load(write("d.json", definition(inputs, {"samples": "int64 rows"}, op_type="sampling"))).operation.judge
    probs = torch.tensor([[0.2, 0.0, 0.5, 0.2, 0.1]])
    for k, p, kept in ((5, 1, {0, 2, 3, 4}), (2, 1, {0, 2, 3}), (5, 0.4, {2}), (5, 0.6, {0, 2, 3}), (2, 0.6, {2})):
        given = probs, torch.tensor([k]), torch.tensor([p])
        assert {token for token in range(-1, 6) if judge(given, (torch.tensor([token]),))} == kept


def test_a_definitions_own_generator_makes_its_inputs(check):
    reference = """
import torch
def make(axes, device):
    return {"order": torch.randperm(axes["n"]), "x": torch.randn(axes["n"]), "shift": axes["n"]}
def run(order, x, shift):
    assert shift == len(x) and type(shift) is int and len(order.unique()) == shift
    return {"y": x[order] + shift}
"""
    inputs = {"order": "int64 n", "x": "float32 n", "shift": "int32"}
    write("d.json", definition(inputs, {"y": "float32 n"}, reference, custom_inputs_entrypoint="make"))
    assert "10 passed" in check("d.json", "--cases=10", "--axis=n=1..50")


def test_a_trace_sets_workloads_and_recorded_inputs_are_found():
    save_file = pytest.importorskip("safetensors.torch").save_file
    path = write("set/definitions/kind/mine.json", definition({"ids": "int64 n"}, {"y": "int64 n"}))
    lines = [
        {"workload": {"axes": {"n": n}, "inputs": {"ids": {"type": "safetensors", "path": file, "tensor_key": "a"}}}}
        for n, file in ((3, "./blob.safetensors"), (2, "./not_downloaded.safetensors"))
    ]
    write("set/workloads/kind/mine.jsonl", "\n".join(map(json.dumps, lines)))
    save_file({"a": torch.tensor([7, 8, 9])}, "set/blob.safetensors")
    loaded = load(path)
    assert loaded.workloads == [{"n": 2}, {"n": 3}]
    for n, expected in ((3, [7, 8, 9]), (2, [0, 0])):
        (ids,) = loaded.operation.prepare(torch.zeros(n, dtype=torch.int64), rng=np.random.default_rng(0), n=n)
        assert ids.tolist() == expected


def test_bad_files_are_not_blamed_on_a_solution(check, examples):
    good = examples / "definition.json"
    copy = {"x": "float32 n"}, {"y": "float32 n"}
    outside = {"spec": {"entry_point": "a.py::run"}, "sources": [{"path": "../a.py", "content": ""}]}
    for words, cause in (
        (["absent.json"], "No such file"),
        ([write("a.json", "{")], "malformed"),
        ([write("b.json", {"name": "b"})], "lacks 'inputs'"),
        ([write("c.json", definition(*copy, "import absent"))], "No module named 'absent'"),
        ([write("d.json", definition(*copy, "def run(x): return 1 // 0"))], "ZeroDivisionError"),
        ([write("e.json", definition(*copy, constants={"n": 2**40}))], "above --max-elements"),
        ([good, write("f.py", "")], "defines no run"),
        ([good, write("g.json", outside)], "outside its folder"),
        ([good, "--cases=0", "--axis=tokens=5"], "nothing is left to check"),
        ([examples / "problem.py", "f.py"], "defines no ModelNew"),
        ([problem("self.layer(x)", "torch.rand(4)", "", "torch.nn.Dropout()")], "random numbers"),
    ):
        assert cause in check(*words, status=2)
