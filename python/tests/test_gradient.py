"""grad=: right backward passes pass, wrong ones are caught, and the user is told what is missing."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lockstep
from lockstep._forms import BadResult
from lockstep._gradient import backward_of
from lockstep._nudging import run_nudged

torch = pytest.importorskip("torch")
passes = pytest.importorskip("backward_passes")
rms_norm, norm_with, cross_entropy = passes.rms_norm, passes.norm_with, passes.cross_entropy


def check(op, kernel, **options):
    return lockstep.check(op, kernel, **{"array": "torch", "grad": True, "cases": 40, "max_elements": 512} | options)


def gradients(op, function, *arrays, grad=True, **attrs):
    """One call of what the worker runs. A worker takes seconds to import PyTorch."""
    kernel = lockstep.implements(op, array="torch", grad=grad)(function)
    return backward_of(kernel).kernel(kernel)(*arrays, **attrs)


def test_right_backward_passes_pass_with_all_that_their_operations_declare(command):
    output = command("fuzz", "--impl", passes.__file__, "--cases=1280", "--max-elements=4096")
    covered = dict(re.findall(r"^(\w+)_backward: .*\n.*\n  dtypes: (.*)", output, re.MULTILINE))
    assert len(covered) == 8
    for op in ("rms_norm", "cross_entropy"):
        assert all(re.search(rf"\b{dtype} \(", covered[op]) for dtype in passes.FLOATS)


def test_wrong_backward_passes_are_caught_and_their_forward_passes_are_not(command):
    Path("wrong.py").write_text(f"""
import sys
import lockstep
sys.path.append({str(Path(passes.__file__).parent)!r})
from backward_passes import checked, norm_with, rms_norm

def seeded(name, mistake, dtype):
    op = lockstep.operation(rms_norm.signature, name=name, **rms_norm.limits | dict(T=dtype))(rms_norm.reference)
    return checked(op, norm_with(mistake))

a = seeded("padded", "the mean is over a padded row", "float16")
b = seeded("lost", "late rows are lost", "float32")
c = seeded("narrow", "the sum is held in the dtype", "bfloat16")
""")
    output = command("fuzz", "--impl=wrong.py", "--cases=600", "--max-elements=4096", "--shrink-seconds=0", status=1)
    found = re.findall(r"(grad_\w) at(?s:.*?)saved: +lockstep-failures/(\w+)-", output)
    assert set(found) == {("grad_x", "padded_backward"), ("grad_w", "lost_backward"), ("grad_w", "narrow_backward")}


def test_a_failure_holds_the_upstream_gradient_in_its_outputs_shape_and_replays():
    kernel = passes.loss_with(scales_each_row=False)
    with pytest.raises(lockstep.Failure, match=r"^cross_entropy_backward failed") as raised:
        check(cross_entropy, kernel)
    found = raised.value
    logits, target, upstream = found.inputs
    assert (upstream.shape, found.attrs) == (target.shape, {"reduction": "none"})
    logits.requires_grad_()
    got, due = (
        torch.autograd.grad(f(logits, target, **found.attrs), logits, upstream) for f in (kernel, cross_entropy)
    )
    assert not torch.allclose(*got, *due)

    (replay,) = re.findall(r"replay: +(.*)", str(found))
    replayed = subprocess.run(["sh", "-c", replay], capture_output=True, text=True)
    assert (replayed.returncode, "grad_logits at" in replayed.stdout) == (1, True)


def test_inputs_are_put_right_after_a_backward_pass_that_overwrites_them():
    arrays = torch.ones(2, 3), torch.arange(1.0, 2).expand(3), torch.ones(2, 3)
    gradients(rms_norm, norm_with(None), *arrays, eps=0.5)
    assert all((array == 1).all() for array in arrays)


def test_a_missing_gradient_is_named_and_may_be_declared():
    arrays = torch.ones(2, 3), torch.ones(3), torch.ones(2, 3)
    with pytest.raises(BadResult, match="grad_w is None; if that is meant"):
        gradients(rms_norm, norm_with("no gradient"), *arrays, eps=1e-6)
    assert len(gradients(rms_norm, norm_with("no gradient"), *arrays, grad=["x"], eps=1e-6)) == 1
    with pytest.raises(BadResult, match="it is not differentiable"):
        gradients(rms_norm, lambda x, w: (x * w).detach(), *arrays)
    with pytest.raises(BadResult, match="lse has no grad_fn"):
        gradients(passes.with_statistics, passes.one_output.function, torch.ones(3), torch.ones(3), torch.ones(()))


@pytest.mark.parametrize(
    ("array", "reference", "cause"),
    [
        ("numpy", lambda x: np.unwrap(x), "cannot follow unwrap"),
        ("torch", lambda x: x.detach(), "autograd finds no way"),
    ],
)
def test_a_reference_without_a_gradient_fails_in_its_own_name(array, reference, cause):
    op = lockstep.operation("x: T[n] -> T[n]", array=array)(reference)
    backward = backward_of(lockstep.implements(op, array="torch", grad=True)(lambda x: x)).operation
    with pytest.raises(TypeError, match=cause):
        backward(torch.ones(2), torch.ones(2))


def test_nudges_reach_the_intermediates_of_the_backward_pass():
    op = lockstep.operation("x: T[n] -> T[n]")(lambda x: x / 3 - x * (1 / 3))
    backward = backward_of(lockstep.implements(op, array="torch", grad=True)(lambda x: x)).operation
    arrays = [torch.zeros(8, dtype=torch.float64), torch.linspace(0.1, 0.9, 8, dtype=torch.float64)]
    assert backward(*arrays)[0].abs().max() < 1e-15
    assert 1e-6 < run_nudged(backward, arrays, {}, 1e-3, 0)[0].abs().max() < 1e-2


def test_what_cannot_be_differentiated_is_refused_at_once():
    with pytest.raises(ValueError, match="grad names y, but the floats of rms_norm are w, x"):
        check(rms_norm, norm_with(None), grad=["y"])
    with pytest.raises(ValueError, match='needs array="torch"'):
        check(rms_norm, norm_with(None), array="numpy")
    with pytest.raises(ValueError, match="topk is built in"):
        check("topk", torch.topk)
    with pytest.raises(TypeError, match="cannot follow them into out"):
        check(rms_norm, lambda x, w, out: None)
    with pytest.raises(ValueError, match="has no gradient"):
        check(lockstep.operation("x: T[n] -> int64[n]")(lambda x: x.argsort()), lambda x: x.argsort())
