"""Mends the interpreter of Triton 3.6 where it would fail a right kernel, which would then take the blame."""

import functools
import importlib.metadata
import os
from collections.abc import Callable
from typing import Any

import numpy as np

#: Of libdevice, whose functions do nothing in the interpreter.
_LIBDEVICE: dict[str, Callable[..., Any]] = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "pow": np.power,
    **{name: getattr(np, name) for name in ("sqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "tanh", "rint")},
}


def mend() -> None:
    """Before the tested code is loaded, since that may import functions by name."""
    if os.environ.get("TRITON_INTERPRET") != "1":
        return
    if not any(found.version.startswith("3.6.") for found in importlib.metadata.distributions(name="triton")):
        return
    interpreter = importlib.import_module("triton.runtime.interpreter")
    _mend_ranges(interpreter)
    _mend_bfloat16(interpreter)
    libdevice = importlib.import_module("triton.language.extra.libdevice")
    for name, function in _LIBDEVICE.items():
        setattr(libdevice, name, functools.partial(_elementwise, interpreter, function))


def _elementwise(interpreter: Any, function: Callable[..., Any], first: Any, *others: Any) -> Any:
    values = (each.handle.data if hasattr(each, "handle") else getattr(each, "value", each) for each in others)
    result = function(first.handle.data, *values).astype(first.handle.data.dtype)
    return type(first)(interpreter.TensorHandle(result, first.handle.dtype), first.type)


def _mend_ranges(interpreter: Any) -> None:
    """A scalar is held as an array of one element, which NumPy 2.4 no longer turns into an integer."""
    patch = interpreter._patch_lang_tensor

    def patch_with_index(tensor: Any, scope: Any) -> None:
        patch(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: int(self.handle.data.item()))

    interpreter._patch_lang_tensor = patch_with_index


def _mend_bfloat16(interpreter: Any) -> None:
    """It is held as bits, on which the interpreter would compute as on integers."""
    tl, handle, builder = interpreter.tl, interpreter.TensorHandle, interpreter.InterpreterBuilder

    def widened(value: Any) -> Any:
        if not isinstance(value, handle) or value.dtype != tl.bfloat16 or value.data.dtype != np.uint16:
            return value
        return handle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)

    def rounded(floats: Any) -> Any:
        bits = np.asarray(floats, np.float32).view(np.uint32)
        nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        return handle(np.where(np.isnan(floats), 0x7FC0, nearest).astype(np.uint16), tl.bfloat16)

    def in_float32(method: Callable[..., Any]) -> Callable[..., Any]:
        def mended(self: Any, *arguments: Any) -> Any:
            wide = list(map(widened, arguments))
            result = method(self, *wide)
            was_narrow = any(new is not old for new, old in zip(wide, arguments, strict=True))
            return rounded(result.data) if was_narrow and result.data.dtype == np.float32 else result

        return mended

    for name in ("binary_op", "ternary_op", "unary_op", "create_fma"):
        setattr(builder, name, in_float32(getattr(builder, name)))
    dot, cast, add_up = builder.create_dot, builder.cast_impl, interpreter.ReduceOps.sum
    builder.get_bf16 = lambda _self, value: rounded([value])
    builder.create_dot = lambda self, *arguments: dot(self, *map(widened, arguments))
    builder.cast_impl = lambda self, source, to: (
        rounded(widened(source).data) if to.scalar == tl.bfloat16 else cast(self, widened(source), to)
    )

    def mended_sum(self: Any, terms: Any) -> Any:
        if terms.dtype != tl.bfloat16:
            return add_up(self, terms)
        total = widened(terms.handle).data.sum(self.axis, keepdims=self.keep_dims)
        return self.to_tensor(rounded(total).data, tl.bfloat16)

    interpreter.ReduceOps.sum = mended_sum
