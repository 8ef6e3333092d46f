"""One call of a kernel through XLA's foreign-function interface. It has no derivative."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lockstep import _native
from lockstep._outputs import output_types

_HANDLERS = _native.xla_handlers()
if not _HANDLERS:
    raise ImportError("this lockstep was built without jaxlib; install JAX, and build lockstep again")
for _platform, _handler in _HANDLERS.items():
    jax.ffi.register_ffi_target("lockstep", _handler, platform=_platform)


def has_64_bits() -> bool:
    return bool(jax.dtypes.canonicalize_dtype(np.int64) == np.int64)


def _code(dtype: Any) -> int:
    name = np.dtype(dtype).name
    if name not in _native.NAMED_DTYPES:
        raise TypeError(f"the dtype {name} is not one that lockstep takes")
    return _native.NAMED_DTYPES.index(name)


def run(
    op: str, algorithm: str, inputs: Sequence[Any], attributes: dict[str, Any], validate: bool = False
) -> list[Any]:
    """The outputs. Where JAX has no int64, the kernels' int64 passes as pairs of int32, and the low half is kept."""
    types = output_types(op, inputs, attributes)
    arrays = [jax.lax.stop_gradient(each) for each in inputs]
    codes = [_code(each.dtype) for each in inputs] + [_code(dtype) for _, dtype in types]
    if op == "segmented_topk" and arrays[1].dtype == np.int32:
        arrays[1], codes[1] = jnp.stack([arrays[1], arrays[1] >> 31], -1), _code("int64")
    paired = [np.dtype(dtype) == np.int64 and not has_64_bits() for _, dtype in types]
    results = [
        jax.ShapeDtypeStruct(*(((*shape, 2), np.int32) if is_pair else (shape, dtype)))
        for (shape, dtype), is_pair in zip(types, paired, strict=True)
    ]
    numbers = {name: np.array(value, np.int64, ndmin=1) for name, value in (attributes | {"dtypes": codes}).items()}
    call = jax.ffi.ffi_call("lockstep", results, vmap_method="broadcast_all" if op == "topk" else "sequential")
    outputs = call(*arrays, op=op, algorithm=algorithm, validate=bool(validate), **numbers)
    return [each[..., 0] if is_pair else each for each, is_pair in zip(outputs, paired, strict=True)]
