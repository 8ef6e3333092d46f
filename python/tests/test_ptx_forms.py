"""Holds the PTX interpreter to the answers that a GPU gave for each form of instruction."""

import numpy as np
import pytest
from ptx_forms import ANSWERS, BLOCKS, COUNT, FLOATS, THREADS, all_forms, digest, is_approximate, module, operands

from lockstep import _native

pytestmark = pytest.mark.skipif(not hasattr(_native, "launch_ptx"), reason="built without the interpreter")
RECORD = np.load(ANSWERS)
DIGESTS = {line[13:]: line[:12] for line in RECORD["digests"].tobytes().decode().splitlines()}


def aligned(array):
    room = np.zeros(array.size + 128, np.uint64)
    copy = room[-room.ctypes.data % 1024 // 8 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


def interpret(form):
    given, answers = aligned(operands(form)), aligned(np.zeros((COUNT, 4), np.uint64))
    buffers = [(each.ctypes.data, each.nbytes, "a buffer") for each in (given, answers)]
    arguments = [address.to_bytes(8, "little") for address, _, _ in buffers]
    _native.launch_ptx(module([form]), "k0", (BLOCKS, 1, 1), (THREADS, 1, 1), 0, arguments, buffers)
    return answers


def as_floats(words, kind):
    element, _, pair = kind.partition("x")
    if element == "f64":
        return words.view(np.float64)
    if element == "f32":
        return words.astype(np.uint32).view(np.float32).astype(np.float64)
    halves = np.concatenate([words, words >> 16] if pair else [words]).astype(np.uint16)
    return (
        as_floats(halves.astype(np.uint64) << 16, "f32")
        if element == "bf16"
        else halves.view(np.float16).astype(np.float64)
    )


@pytest.mark.parametrize("opcode", sorted({name.partition(".")[0] for name in DIGESTS}))
def test_exact_forms_agree_bit_for_bit(opcode):
    names = [name for name in DIGESTS if name.partition(".")[0] == opcode]
    assert [name for name in names if digest(interpret(all_forms()[name])) != DIGESTS[name]] == []


# The ISA's bounds, by opcode: a relative error, an absolute one, and the largest operand for which they are given.
BOUNDS = {
    "div": (2**-22, 0, np.inf),
    "rcp": (2**-23, 0, np.inf),
    "sqrt": (2**-23, 0, np.inf),
    "rsqrt": (2**-22.9, 0, np.inf),
    "ex2": (2**-22, 0, np.inf),
    "lg2": (2**-22, 2**-22, np.inf),
    "sin": (0, 2**-14.7, 100 * np.pi),
    "cos": (0, 2**-14.7, 100 * np.pi),
    "tanh": (2**-11, 0, np.inf),
}


@pytest.mark.parametrize("name", [name for name in RECORD.files if is_approximate(name)])
def test_approximate_forms_agree_within_their_error(name):
    form = all_forms()[name]
    kind = form.types[0]
    exponent, fraction = FLOATS[kind.partition("x")[0]]
    relative, absolute, largest = BOUNDS[name.partition(".")[0]]
    # A half may be off by its last bit, and with .ftz only the upper word of a double counts.
    relative = 2**-19 if name.endswith("ftz.f64") else 2**-50 if kind == "f64" else max(relative, 2.0**-fraction)
    absolute += 2.0 ** (2 - 2 ** (exponent - 1) - fraction)
    with np.errstate(invalid="ignore"):
        given, ours, theirs = (
            as_floats(words.copy(), kind) for words in (operands(form)[0, :COUNT], interpret(form)[:, 0], RECORD[name])
        )
    is_bounded = ~(np.isfinite(given) & (abs(given) > largest))
    np.testing.assert_allclose(theirs[is_bounded], ours[is_bounded], rtol=relative, atol=absolute)
