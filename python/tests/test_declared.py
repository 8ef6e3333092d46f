"""Operations that users declare: what is generated for them, what is caught, and what the user is told."""

import json
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

import lockstep

CASES = 150


@lockstep.operation("x: T[rows, cols], w: T[cols] -> T[rows, cols]", T=["float16", "float32"], cols=range(1, 200_000))
def rms_norm(x, w, eps=1e-6):
    return x * w / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


def right_norm(x, w, eps):
    wide = x.astype(np.float32)
    return (wide * w / np.sqrt((wide * wide).mean(-1, keepdims=True) + np.float32(eps))).astype(x.dtype)


def norm_without_its_tail(x, w, eps):
    y = right_norm(x, w, eps)
    y[:, 32:] = 0
    return y


def failure(op, function, **options):
    with pytest.raises(lockstep.Failure) as raised:
        lockstep.check(op, function, **{"cases": 400} | options)
    return raised.value


def calls_of(op, record, **options):
    """What `record` makes of each call, which gets the reference's answer."""
    log = Path("calls.jsonl").absolute()

    def kernel(*inputs, **attrs):
        with log.open("a") as stream:
            print(json.dumps(record(*inputs, **attrs)), file=stream)
        return op(*inputs, **attrs)

    lockstep.check(op, kernel, **{"cases": CASES, "also_try": {}} | options)
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_right_kernel_passes_in_each_dtype():
    result = lockstep.check(rms_norm, right_norm, cases=CASES)
    assert result.passed == CASES
    assert re.search(r"float16 \(\d+\), float32 \(\d+\)", result.output)


def test_a_failure_is_shrunk_by_named_axis_and_holds_its_inputs():
    found = failure(rms_norm, norm_without_its_tail)
    x, w = found.inputs
    assert (x.shape, w.shape, found.attrs) == ((1, 33), (33,), {"eps": 1e-6})
    assert set(np.unique(x)) <= {0, 1}
    assert norm_without_its_tail(x, w, **found.attrs)[0, 32] != right_norm(x, w, **found.attrs)[0, 32]


def test_the_printed_command_replays_a_failure():
    (replay,) = re.findall(r"replay: +(.*)", str(failure(rms_norm, norm_without_its_tail)))
    assert subprocess.run(["sh", "-c", replay], capture_output=True).returncode == 1, replay


def test_check_narrows_the_limits():
    assert lockstep.check(rms_norm, norm_without_its_tail, cols=range(33), T="float32", cases=CASES).passed == CASES


def test_shapes_keep_to_limits_and_conditions_and_reach_their_ends():
    @lockstep.operation(
        "x: T[rows, heads, 2 * half], y: T[groups + 1] -> T[rows, heads, 2 * half]",
        half=range(4, 65, 4),
        heads=range(1, 13),
        requires="groups > 0 and heads % groups == 0",
    )
    def copy(x, y):
        return x

    calls = calls_of(copy, lambda x, y: [*x.shape, len(y) - 1], cases=300)
    rows, heads, widths, groups = map(set, zip(*calls, strict=True))
    assert all(count % group == 0 for _, count, _, group in calls)
    assert (min(rows), min(heads), max(heads), min(widths), max(widths)) == (0, 1, 12, 8, 128)
    assert all(width % 8 == 0 for width in widths)
    assert max(rows) > 100
    assert len(groups) > 4


def test_attributes_of_each_kind_vary_within_their_limits():
    @lockstep.operation("x: T[n] -> T[n]", scale=(0.5, 2.0), shift=range(-3, 4), flip=[False, True], mode=["a", "b"])
    def attributed(x, scale=1.0, shift=0, flip=False, mode="a", eps=0.25, unseen=None):
        return x

    calls = calls_of(attributed, lambda x, **attrs: attrs)
    seen = {name: {call[name] for call in calls} for name in calls[0]}
    scales = seen.pop("scale")
    assert (min(scales), max(scales)) == (0.5, 2.0)
    assert len(scales) > 20
    assert seen == {"shift": set(range(-3, 4)), "flip": {False, True}, "mode": {"a", "b"}, "eps": {0.25}}


def test_values_keep_to_their_ranges_and_others_have_many_scales():
    @lockstep.operation(
        "x: T[8], p: T[8], ids: int32[8], table: T[vocab] -> T[8]", values={"p": (0, 1), "ids": "vocab"}
    )
    def gather(x, p, ids, table):
        return table[ids]

    def extremes(x, p, ids, table):
        return [float(each) for each in (x.min(), x.max(), p.min(), p.max(), ids.min(), ids.max() - len(table))]

    calls = np.array(calls_of(gather, extremes))
    assert (calls[:, 2].min(), calls[:, 3].max(), calls[:, 4].min(), calls[:, 5].max()) == (0, 1, 0, -1)
    sizes = np.abs(calls[:, :2]).max(1)
    assert np.isfinite(sizes).all()
    assert sizes.max() > 100
    assert sizes[sizes > 0].min() < 0.01


def test_indices_follow_when_their_axis_shrinks():
    @lockstep.operation("table: T[vocab], ids: int64[n] -> T[n]", values={"ids": "vocab"})
    def lookup(table, ids):
        return table[ids]

    table, ids = failure(lookup, lambda table, ids: table[ids % 8]).inputs
    assert (len(table), ids.tolist()) == (9, [8])


def test_integers_are_exact_and_a_second_output_is_checked():
    @lockstep.operation("x: int64[n] -> int64[], largest: int64[]", n=range(1, 99), values={"x": (2**52, 2**53)})
    def total_and_largest(x):
        return x.sum(), x.max()

    assert lockstep.check(total_and_largest, total_and_largest.reference, cases=50).passed == 50
    assert "output 0" in str(failure(total_and_largest, lambda x: (x.sum(dtype=float).astype(np.int64), x.max())))
    assert "largest" in str(failure(total_and_largest, lambda x: (x.sum(), x.max() - 1)))


def test_an_answer_that_does_not_fit_is_not_held_against_the_kernel():
    @lockstep.operation("x: int8[n] -> int8[]", n=range(1, 4))
    def total(x):
        return x.sum()

    assert 0 < lockstep.check(total, lambda x: x.sum().clip(-128, 127).astype(np.int8), cases=CASES).passed < CASES


def test_prepare_makes_structured_inputs_that_survive_shrinking():
    def offsets_that_cover(x, offsets, rng):
        return x, np.concatenate([[0], np.sort(rng.integers(0, len(x) + 1, len(offsets) - 2)), [len(x)]])

    @lockstep.operation(
        "x: T[n], offsets: int32[parts + 1] -> T[parts]", parts=range(1, 40), prepare=offsets_that_cover
    )
    def part_sums(x, offsets):
        return np.array([part.sum() for part in np.split(x, offsets[1:-1])])

    def right(x, offsets):
        assert (offsets[0], offsets[-1]) == (0, len(x))
        return part_sums(x, offsets)

    def wrong_on_empty_parts(x, offsets):
        return np.where(np.diff(offsets) == 0, np.float32(1), right(x, offsets))

    assert lockstep.check(part_sums, right, cases=CASES).passed == CASES
    x, offsets = failure(part_sums, wrong_on_empty_parts).inputs
    assert (len(x), offsets.tolist()) == (0, [0, 0])


def test_an_output_in_place_must_be_written_in_place():
    @lockstep.operation("x: T[n], total: T[n] -> T[n], total")
    def accumulate(x, total):
        total += x
        return 2 * total

    assert lockstep.check(accumulate, accumulate.reference, cases=CASES).passed == CASES
    assert "total" in str(failure(accumulate, lambda x, total: (2 * (total + x), total + x)))

    def spoils_the_other(x, total):
        total += x
        x[:] = 7
        return 2 * total

    assert "input changed" in str(failure(accumulate, spoils_the_other))


def test_a_predicate_allows_any_valid_answer():
    def holds_the_largest(inputs, outputs):
        (x,), (index,) = inputs, outputs
        return bool(0 <= index < len(x) and x[index] == x.max()) or f"x[{index}] is not the largest"

    argmax = lockstep.operation("x: T[n] -> int64[]", n=range(1, 99), judge=holds_the_largest, name="argmax")(np.argmax)
    assert lockstep.check(argmax, lambda x: len(x) - 1 - np.argmax(x[::-1]), cases=CASES).passed == CASES
    assert "is not the largest" in str(failure(argmax, lambda x: np.argmax(np.abs(x))))


def test_exact_and_close_replace_the_bound():
    def doubling(judge):
        return lockstep.operation("x: T[n] -> T[n]", judge=judge, name="twice")(lambda x: 2 * x)

    def one_step_off(x):
        return np.nextafter(2 * x, np.float32(np.inf))

    failure(doubling(lockstep.exact), one_step_off)
    assert lockstep.check(doubling(None), one_step_off, cases=50).passed == 50
    failure(doubling(None), lambda x: x * np.float32(2.01))
    assert lockstep.check(doubling(lockstep.close(rtol=0.01)), lambda x: x * np.float32(2.01), cases=50).passed == 50


def test_a_tolerance_in_the_wrong_place_is_shown_the_way():
    with pytest.raises(TypeError, match=r"judge=lockstep\.close"):
        lockstep.check(lockstep.operation("x: T[n] -> T[n]")(np.abs), np.abs, atol=1e-3)


def test_check_amends_an_operation_for_one_kernel_only():
    root = lockstep.operation("x: T[n] -> T[n]", name="root")(lambda x: np.sqrt(abs(x)))

    def rough(x):
        return np.sqrt(x[: len(x) // 2 * 2]) * np.float32(1.0005)

    amendments = {"values": {"x": (0, 9)}, "requires": "n % 2 == 0", "tf32": True}
    assert lockstep.check(root, rough, cases=50, **amendments).passed == 50
    for left_out in amendments:
        failure("root", rough, **{key: value for key, value in amendments.items() if key != left_out})


def test_an_overflow_excuses_nan_where_minus_infinity_is_due():
    def first_is(first):
        return lockstep.operation("x: T[] -> T[2]", name="ends")(lambda x: np.array([first, -np.inf]))

    def kernel(x):
        return np.float32([1, -np.nan])

    assert lockstep.check(first_is(1e300), kernel, cases=5).passed == 5
    assert "got nan, expected -inf" in str(failure(first_is(1.0), kernel))


def test_an_output_may_have_the_shape_that_the_reference_gives():
    @lockstep.operation("x: T[n] -> T[...]")
    def positives(x):
        return x[x > 0]

    assert lockstep.check(positives, lambda x: x[x > 0], cases=CASES).passed == CASES
    assert failure(positives, lambda x: x[x >= 0]).inputs[0].tolist() == [0]


def test_torch_references_and_float8():
    torch = pytest.importorskip("torch")

    @lockstep.operation("x: bfloat16[n], q: Q[n] -> Q[n]", array="torch", Q=["float8_e4m3fn", "float8_e5m2"])
    def quantized_sum(x, q):
        return x + q

    assert lockstep.check(quantized_sum, lambda x, q: (x.float() + q.float()).to(q.dtype), array="torch", cases=CASES)
    x, q = failure(quantized_sum, lambda x, q: (x.float() - q.float()).to(q.dtype), array="torch").inputs
    assert (x.dtype, q.dtype.itemsize, q.shape) == (torch.bfloat16, 1, (1,))


def test_a_signature_is_inferred_from_examples():
    def embed(table, ids, scale):
        rows = np.log(scale) * table[ids]
        return rows.reshape(len(ids), table.shape[1] // 4, 4).sum(-1), rows.argmax(0), rows.max()

    examples = np.ones((10, 8), np.float32), np.array([1, 3, 3]), np.full((1, 8), 2, np.float32)
    op = lockstep.operation(embed, like=examples)
    assert op.signature == (
        "table: T[table_0, table_1], ids: int64[ids_0], scale: T[1, table_1] -> T[...], int64[table_1], T[]"
    )
    assert op.values == {"ids": "table_0", "scale": (0, np.inf)}
    assert [(op.limits[axis].start, op.limits[axis].step) for axis in ("ids_0", "table_1")] == [(1, 1), (4, 4)]

    norm = lockstep.operation(
        rms_norm.reference, like=(np.ones((3, 5), np.float16), np.ones(5, np.float16)), name="norm"
    )
    assert lockstep.check(norm, right_norm, cases=CASES).passed == CASES
    assert failure(norm, norm_without_its_tail).inputs[0].shape == (1, 33)


def test_a_module_is_a_reference_whose_weights_fix_an_axis():
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(6, 4)
    op = lockstep.operation(layer, like=torch.ones(3, 6))
    assert op.signature == "input0: T[input0_0, 6] -> T[input0_0, 4]"
    assert lockstep.check(op, lambda x: (x @ layer.weight.T + layer.bias).detach(), cases=30).passed == 30


@pytest.mark.parametrize(
    ("signature", "options", "cause"),
    [
        ("x: T[n]", {}, 'expected "," or "->" after "x: T[n]", not the end'),
        ("T[n] -> T[n]", {}, 'as in "x: T[n]"'),
        ("x: flaot32[n] -> T[n]", {}, 'unknown dtype "flaot32"'),
        ("x: T[n +] -> T[n]", {}, 'expected a name or a number after "x: T[n +", not "]"'),
        ("x: T[T] -> T[n]", {}, "T is both a dtype and an axis"),
        ("x: T[n], y: T[n] -> T[n]", {}, "cannot take the signature's 2 inputs"),
        ("x: T[n] -> T[n]", {"m": 3}, "m is no axis, dtype variable or attribute; those are n, T"),
        ("x: T[n] -> T[n]", {"n": range(0)}, "n allows nothing"),
        ("x: T[n] -> T[n]", {"requires": "k < n"}, "k is no axis"),
        ("x: T[n] -> T[n]", {"values": {"y": (0, 1)}}, "the signature has no such input"),
        ("x: T[n] -> T[n]", {"values": {"x": (1, 0)}}, "the first number is above the second"),
        ("x: T[n] -> T[n]", {"name": "topk"}, "topk is a built-in operation"),
        ("x: T[" + "(" * 5000, {}, "more than 2000 words"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_declaration_names_its_cause(signature, options, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        lockstep.operation(signature, **options)(lambda x: x)


@pytest.mark.parametrize(
    ("reference", "options", "cause"),
    [
        (lambda x: x + 0 * x.max(), {}, 'If n cannot be 0, say so, as with requires="n > 0"'),
        (lambda x: x[None], {}, "its output 0 has the shape [1, "),
        (lambda x: (x, x), {}, "it returned 2 arrays, where the signature has 1"),
        (lambda x: "text", {}, "not str"),
        (lambda x: x, {"requires": "n < 0"}, "no sizes were found that it takes: n < 0 does not hold"),
        (lambda x: x, {"judge": lambda inputs, outputs: 1 / 0}, "the judge of operation failed"),
    ],
)
def test_a_mistake_in_the_definition_is_not_blamed_on_the_kernel(reference, options, cause):
    with pytest.raises(lockstep.CommandError, match=re.escape(cause)) as raised:
        lockstep.check(lockstep.operation("x: T[n] -> T[n]", **options)(reference), lambda x: x, cases=CASES)
    assert raised.value.status == 2


FILE = """
import numpy as np
import lockstep

@lockstep.operation("x: T[rows, cols] -> T[rows, cols]")
def running_sum(x):
    return x.cumsum(-1)

@lockstep.implements(running_sum)
def kernel(x):
    return x.cumsum(-1) if x.shape[1] < 500 else x
"""


def test_a_file_serves_run_fuzz_and_list(command):
    Path("mine.py").write_text(FILE)
    assert command("list", "ops", "--impl", "mine.py") == "running_sum\n"
    op = lockstep.operation("x: T[rows, cols] -> T[rows, cols]", name="running_sum")(lambda x: x)
    for cols in (3, 500):
        lockstep.save_case("mine.jsonl", op, np.ones((2, cols), np.float32))
    assert "1 passed, 1 failed" in command("run", "mine.jsonl", "--impl", "mine.py", status=1)
    assert 'unknown op "running_sum"' in command("run", "mine.jsonl", status=2)
    command("fuzz", "--impl=mine.py", "--cases=40", "--shard=1/2", "--max-elements=99", "--junit=out.xml")
    assert ET.parse("out.xml").getroot().get("failures") == "0"
    Path("bad.py").write_text(FILE.replace("->", ""))
    assert 'expected "," or "->"' in command("fuzz", "--impl", "bad.py", status=2)
