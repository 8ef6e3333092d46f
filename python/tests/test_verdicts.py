"""What a verdict on a Python function says, and that its replay works anywhere."""

import os
import re
import shlex
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import lockstep


def topk(x, k):
    order = np.argsort(-x, axis=-1, kind="stable")[..., :k]
    return np.take_along_axis(x, order, -1), order


def failure(function, **options):
    with pytest.raises(AssertionError) as raised:
        lockstep.check("topk", function, max_elements=200, **options)
    return str(raised.value)


def replay_with_no_environment(output):
    words = shlex.split(re.search(r"replay: +(.*)", output)[1])
    result = subprocess.run(words, env={"PATH": "/nowhere"}, capture_output=True, text=True)
    assert result.returncode == 1, result.stdout + result.stderr


def test_skipping_most_cases_draws_a_warning():
    def picky(x, k):
        if x.shape[-1] % 8 != 1:
            raise lockstep.Unsupported("an awkward width")
        return topk(x, k)

    with pytest.warns(UserWarning, match="most cases were skipped: .* an awkward width"):
        lockstep.check("topk", picky, cases=200, max_elements=200)
    with warnings.catch_warnings(action="error"):
        lockstep.check("topk", topk, cases=50, max_elements=200, also_try={})


def test_supporting_only_empty_inputs_is_no_pass():
    def only_empty(x, k):
        if x.size > 0:
            raise lockstep.Unsupported("no data, please")
        return topk(x, k)

    with pytest.raises(lockstep.CommandError, match="nothing was checked but empty"):
        lockstep.check("topk", only_empty, cases=300, max_elements=200)


def test_an_exception_keeps_its_whole_text_and_its_traceback():
    def compile_it():
        try:
            {}["tile"]
        except KeyError as error:
            raise RuntimeError("at 3:4:\n" + "source line\n" * 40 + "the cause") from error

    message = failure(lambda x, k: compile_it())
    assert re.search(r"exception: RuntimeError at test_verdicts.py:\d+: at 3:4", message)
    for part in ("\n    the cause\n", "KeyError: 'tile'", "in <lambda>", "in compile_it"):
        assert part in message
    assert "_bridge.py" not in message


def test_a_bug_that_needs_an_earlier_call_replays_and_gets_no_false_advice():
    widths = []

    def keeps_first_width(x, k):
        if x.size > 0 and k > 0:
            widths.append(x.shape[-1])
        return topk(x[:, : max(widths[0], k)] if widths else x, k)

    message = failure(keeps_first_width)
    assert "needs:" in message
    assert "zeroed_workspace" not in message
    replay_with_no_environment(message)


def test_the_commands_replay_works_outside_the_virtual_environment(command):
    Path("mine.py").write_text("import numpy as np\ndef where(mask):\n    return np.argwhere(mask)[::-1]\n")
    replay_with_no_environment(command("fuzz", "--impl=mine.py", "--cases=200", "--stop-at-first", status=1))


def test_a_crash_is_no_hang_while_a_child_lives():
    def crashes(x, k):
        if os.fork() == 0:
            os.read(os.pipe()[0], 1)
        os.abort()

    assert "crash: the process ended with signal 6" in failure(crashes, k=1, rows=1, cols=1, timeout=5)


def doubled(x):
    return x * 2


def test_a_reference_that_crashes_is_not_the_kernels_fault():
    crashes = lockstep.operation("x: float32[n] -> float32[n]", name="crashes")(lambda x: os.abort())
    with pytest.raises(lockstep.CommandError, match=r"reference.* crashed, with signal 6") as raised:
        lockstep.check(crashes, doubled)
    assert raised.value.status == 2


def test_a_slow_judge_is_no_hang():
    def slow(inputs, outputs):
        time.sleep(1)
        return True

    operation = lockstep.operation("x: float32[n] -> float32[n]", judge=slow, n=3)(doubled)
    assert lockstep.check(operation, doubled, cases=1, timeout=0.5).passed == 1


def test_a_reference_may_discard_a_case():
    @lockstep.operation("x: float32[n] -> float32[n]", n=range(1, 9))
    def all_but_three(x):
        if len(x) == 3:
            raise lockstep.Unsupported("not three")
        return x * 2

    assert 50 < lockstep.check(all_but_three, doubled, cases=100).passed < 100


@pytest.mark.parametrize("size", [5, 5000])
def test_a_failure_holds_the_prepared_inputs(size):
    operation = lockstep.operation("x: float32[n] -> float32[n]", prepare=lambda x: np.full_like(x, 7), n=size)(doubled)
    with pytest.raises(lockstep.Failure) as raised:
        lockstep.check(operation, lambda x: x * 3)
    np.testing.assert_array_equal(raised.value.inputs[0], np.full(size, 7, np.float32), strict=True)
    replay_with_no_environment(str(raised.value))
