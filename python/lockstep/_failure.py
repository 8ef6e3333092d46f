"""A failure of `check`, with the inputs that show it."""

import re
from pathlib import Path
from typing import Any

from lockstep import _native
from lockstep._arrays import library_named
from lockstep._forms import Buffer, simplified
from lockstep._kernel import Kernel


class Failure(AssertionError):
    """The function went wrong on `inputs` and `attrs`, so `function(*inputs, **attrs)` shows it again.

    Both are empty where no case is to blame, as when the process fails at its exit.
    """

    def __init__(self, message: str, inputs: tuple[Any, ...] = (), attrs: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.inputs = inputs
        self.attrs = attrs or {}


def failure_of(kernel: Kernel, message: str, output: str) -> Failure:
    """`output` is that of the command, which says where it saved the case."""
    saved = re.search(r"^  saved: +(.*):(\d+)$", output, re.MULTILINE)
    if saved is None:
        return Failure(message)
    file = Path(saved[1])
    line = file.read_text(encoding="utf-8").split("\n")[int(saved[2]) - 1]
    attrs, packed = _native.load_case(line, str(file.parent))

    library = library_named(kernel.array)
    on_gpu = re.search("^backend: cuda", output, re.MULTILINE) is not None
    buffers = [Buffer(0, dtype, shape, strides) for dtype, shape, strides, _ in packed]
    inputs = []
    for buffer, (*_, data) in zip(simplified(kernel, buffers, buffers[:1])[0], packed, strict=True):
        flat = library.from_bytes(buffer.dtype, [-1 if data else 0], data)
        view = library.strided(library.to_device(flat) if on_gpu else flat, buffer.shape, buffer.strides)
        inputs.append(library.as_input(view))
    kinds = {name: kernel.schema.attributes[name].kind for name in kernel.keywords & set(attrs)}
    return Failure(
        message,
        tuple(inputs),
        {
            name: library.dtype(value) if kinds[name] == "dtype" else value
            for name, value in attrs.items()
            if name in kinds
        },
    )
