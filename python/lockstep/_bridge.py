"""Runs in a worker, and calls Python functions as the harness asks."""

import contextlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import NARROW_FLOATS, WITH_NARROW_FLOATS, Jax, Library, library_named
from lockstep._errors import describe_in_full
from lockstep._forms import BadResult, Buffer, promised_outputs, refuse_lazy, simplified, store
from lockstep._kernel import Kernel, Unsupported

# Of lockstep_result, in plugin.h.
_OK, _UNSUPPORTED, _RAISED = 0, 2, 5
Answer = tuple[int, str]
Described = tuple[int, str, list[int], list[int]]


@dataclass
class _Call:
    key: tuple[Any, ...]
    kernel: Kernel
    library: Library
    inputs: list[Any]
    keywords: dict[str, Any]
    outputs: list[Any]
    result: Any = None
    runs: int = 0


def _unpromised(kernel: Kernel) -> dict[str, Any]:
    """What the defaults spared the function, and its author has said nothing of."""
    wider: dict[str, Any] = {"layouts": "any"}
    if not kernel.strict:
        wider["alignment"] = 1
    if kernel.operation or not kernel.strict:
        wider["nan"] = True
    if not kernel.operation and not kernel.strict:
        wider["dtypes"] = ["float16", "float64", "int32", "int64"] + ["bfloat16"] * (kernel.array in WITH_NARROW_FLOATS)
        if "ties" in kernel.declaration:
            wider["ties"] = "lower"
    return {key: value for key, value in wider.items() if key not in kernel.given}


class Bridge:
    def __init__(self, name: str, kernels: list[Kernel], on_gpu: bool) -> None:
        self.name = name
        self._kernels = {(kernel.op, kernel.algorithm): kernel for kernel in kernels}
        self.plans = any(kernel.space and kernel.space.depends_on_sizes for kernel in kernels)
        self._on_gpu = on_gpu
        self._call: _Call | None = None
        self._current_stream = contextlib.ExitStack()

    def operations(self) -> list[tuple[str, list[str], str]]:
        """Each is an op, its algorithms, and their declaration."""
        by_op = {kernel.op: kernel for kernel in self._kernels.values()}
        return [
            (
                op,
                [algorithm for other, algorithm in self._kernels if other == op],
                json.dumps(self._declaration(kernel)),
            )
            for op, kernel in by_op.items()
        ]

    def plan(self, op: str, algorithm: str, inputs: list[Described], attributes: dict[str, list[int]]) -> Answer:
        def action() -> None:
            kernel = self._kernels[op, algorithm]
            if kernel.space is None:
                return
            first, library = Buffer(*inputs[0]), library_named(kernel.array)
            sizes = {
                "rows": math.prod(first.shape[:-1]),
                "cols": math.prod(first.shape[-1:]),
                "element_bytes": library.dtype(first.dtype).itemsize,
            }
            sizes |= {name: kernel.schema.attributes[name].decode(library, each) for name, each in attributes.items()}
            if not kernel.space.allows(sizes | kernel.parameters):
                raise Unsupported("its space leaves this configuration out for these sizes")

        return self._guarded(action)

    def run(
        self,
        op: str,
        algorithm: str,
        inputs: list[Described],
        outputs: list[Described],
        attributes: dict[str, list[int]],
        stream: int,
    ) -> Answer:
        def action() -> None:
            key = op, algorithm, inputs, outputs, attributes, stream
            # A benchmark repeats one call, and should time neither the making of its arrays nor a change of stream.
            if self._call is None or self._call.key != key:
                self._current_stream.close()
                self._call = self._prepare(key)
                self._current_stream.enter_context(self._on_stream(self._call.library, stream))
            call = self._call
            call.result = None
            call.runs += 1
            call.result = call.library.finished(call.kernel.function(*call.inputs, **call.keywords))

        return self._guarded(action)

    def collect(self) -> Answer:
        def action() -> None:
            call, self._call = self._call, None
            with self._current_stream:
                if call is not None and "out" not in call.keywords:
                    refuse_lazy(call.library, call.result, was_timed=call.runs > 1)
                    store(call.kernel, call.library, call.result, call.outputs)

        return self._guarded(action)

    @staticmethod
    def _declaration(kernel: Kernel) -> dict[str, Any]:
        usual: dict[str, Any] = {"also_try": _unpromised(kernel)}
        if kernel.array not in WITH_NARROW_FLOATS and not kernel.operation:
            usual["dtypes"] = [name for name in _native.DTYPES if name != "bfloat16"]
        return usual | kernel.declaration

    def _on_stream(self, library: Library, stream: int) -> contextlib.AbstractContextManager[Any]:
        return library.on_stream(stream) if self._on_gpu else contextlib.nullcontext()

    def _prepare(self, key: tuple[Any, ...]) -> _Call:
        op, algorithm, described_inputs, described_outputs, attributes, stream = key
        kernel = self._kernels[op, algorithm]
        library = library_named(kernel.array)
        buffers = simplified(
            kernel, [Buffer(*each) for each in described_inputs], [Buffer(*each) for each in described_outputs]
        )
        for buffer in buffers[0]:
            if isinstance(library, Jax) and not library.keeps(buffer.dtype):
                raise Unsupported(f"jax has no {buffer.dtype} without JAX_ENABLE_X64=1")
        with self._on_stream(library, stream):
            inputs = [library.as_input(self._view(library, buffer)) for buffer in buffers[0]]
            outputs = [self._view(library, buffer) for buffer in buffers[1]]

        keywords = {
            name: kernel.schema.attributes[name].decode(library, values)
            for name, values in attributes.items()
            if name in kernel.keywords
        }
        if op == "bucketize":
            keywords["boundaries"] = inputs.pop()
        if "out" in kernel.keywords:
            promised = [outputs[place] for place in promised_outputs(kernel, len(outputs))]
            keywords["out"] = promised[0] if len(promised) == 1 and op != "split_v" else tuple(promised)
        return _Call(key, kernel, library, inputs, keywords, outputs)

    def _view(self, library: Library, buffer: Buffer) -> Any:
        if buffer.dtype in NARROW_FLOATS and library.name not in WITH_NARROW_FLOATS:
            raise Unsupported(f"{library.name} has no {buffer.dtype}")
        if (
            buffer.dtype.startswith("complex")
            and library.name != "numpy"
            and buffer.address % np.dtype(buffer.dtype).itemsize
        ):
            raise Unsupported(f"{library.name} aligns a complex number as a whole")
        if 0 in buffer.shape:
            return library.empty_on(self._on_gpu, buffer.shape, library.dtype(buffer.dtype))
        if buffer.dtype in NARROW_FLOATS:
            bits = "int16" if buffer.dtype == "bfloat16" else "uint8"
            return self._view(library, buffer._replace(dtype=bits)).view(library.dtype(buffer.dtype))
        return _native.view(*buffer, library.name, self._on_gpu)

    def _guarded(self, action: Callable[[], None]) -> Answer:
        try:
            action()
        except BaseException as error:  # Even sys.exit() in tested code is a finding.
            self._call = None
            cause = str(error) if isinstance(error, Unsupported | BadResult) else describe_in_full(error)
            cause = cause.encode(errors="replace").decode().replace("\0", r"\0")  # It becomes a C string.
            return _UNSUPPORTED if isinstance(error, Unsupported) else _RAISED, cause
        return _OK, ""
