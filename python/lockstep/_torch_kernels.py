"""The operators `torch.ops.lockstep.OP_kernel`, which have no derivatives. They allocate and launch in C++."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map

from lockstep import _call, _native
from lockstep._arrays import dtype_name, library_named
from lockstep._outputs import output_types
from lockstep._schema import Unsupported

LIBRARY = torch.library.Library("lockstep", "FRAGMENT")
PLAIN = frozenset({torch.Tensor, torch.nn.Parameter})
_IS_NATIVE = torch.__version__ >= (2, 10)
_KERNELS: dict[str, Any] = {}


def _named(op: str, attributes: Sequence[Any]) -> dict[str, Any]:
    return dict(zip((argument.name for argument in _KERNELS[op]._schema.arguments[1:]), attributes, strict=True))


def _fake(op: str, inputs: list[Any], *attributes: Any) -> list[Any]:
    return [
        inputs[0].new_empty(shape, dtype=getattr(torch, dtype) if isinstance(dtype, str) else dtype)
        for shape, dtype in output_types(op, inputs, _named(op, attributes))
    ]


def _in_python(op: str, inputs: list[Any], *attributes: Any) -> list[Any]:
    """Before 2.10, PyTorch's C interface has neither lists nor strings."""
    library, named = library_named("torch"), _named(op, attributes)
    algorithm, validate = named.pop("algorithm"), named.pop("validate")
    numbers = {name: int(value) if isinstance(value, bool) else value for name, value in named.items()}
    return _call.call(op, algorithm, library, [library.dense(each) for each in inputs], numbers, validate)


def teach_vmap(defined: Any, rule: Any) -> None:
    if torch.__version__ >= (2, 5):
        torch.library.register_vmap(defined, rule, lib=LIBRARY)


def one_by_one(function: Any, info: Any, axes: Any, *arguments: Any) -> tuple[Any, int]:
    """A rule for vmap."""

    def member(place: int, argument: Any, axis: int | None) -> Any:
        return argument if axis is None else argument.select(axis, place)

    results = [function(*tree_map(functools.partial(member, i), arguments, axes)) for i in range(info.batch_size)]
    return tree_map(lambda *members: torch.stack(members), *results), 0


def _batched(op: str, info: Any, axes: Any, inputs: list[Any], *attributes: Any) -> tuple[Any, Any]:
    table = {"searchsorted": 0, "bucketize": 1}.get(op)
    if table is not None and axes[0][table] is None and inputs[table].ndim == 1:
        return _KERNELS[op](inputs, *attributes), [axes[0][1 - table]]
    if op != "topk":
        return one_by_one(_KERNELS[op], info, axes, inputs, *attributes)
    batches = [
        each.expand(info.batch_size, *each.shape) if axis is None else each.movedim(axis, 0)
        for each, axis in zip(inputs, axes[0], strict=True)
    ]
    return _KERNELS[op](batches, *attributes), [0, 0]


def _define_all() -> None:
    for op, schema in _native.torch_schemas().items():
        name = f"{op}_kernel"
        LIBRARY.define(name + schema, tags=torch.Tag.pt2_compliant_tag)
        _KERNELS[op] = getattr(torch.ops.lockstep, name).default
        torch.library.register_fake(_KERNELS[op], functools.partial(_fake, op), lib=LIBRARY)
        teach_vmap(_KERNELS[op], functools.partial(_batched, op))
        for device in () if _IS_NATIVE else ("CPU", "CUDA"):
            LIBRARY.impl(name, functools.partial(_in_python, op), device)
    if _IS_NATIVE:
        _native.implement_torch_kernels()


_define_all()


def _explain(op: str, inputs: Sequence[Any], attributes: Sequence[Any]) -> None:
    """Raises for what PyTorch or the kernels could not take, as the operations do for other libraries."""
    for each in inputs:
        if dtype_name(each.dtype) not in _native.NAMED_DTYPES:
            raise TypeError("the array's dtype is not one that lockstep takes") from None
    for argument, value in zip(_KERNELS[op]._schema.arguments[1:], attributes, strict=True):
        if "int" in str(argument.type):
            for number in value if isinstance(value, list) else [value]:
                if not isinstance(number, torch.SymInt) and not -(2**63) <= operator.index(number) < 2**63:
                    raise ValueError(f"{argument.name} must be an integer of up to 64 bits, not {number}") from None


# Looked up once, since each attribute of `torch` costs as much as the call.
_is_compiling, _is_tracing = torch.compiler.is_compiling, torch._C._is_tracing
_dispatch_modes, _has_function_mode = torch._C._len_torch_dispatch_stack, torch._C._is_torch_function_mode_enabled
_has_transforms, _FORWARD = torch._C._are_functorch_transforms_active, torch.autograd.forward_ad
_is_neg, _is_conj = torch.Tensor.is_neg, torch.Tensor.is_conj
if _IS_NATIVE:
    _make_handle = torch._C._aoti.unsafe_alloc_void_ptr_from_tensor
    _adopt = torch._C._aoti.alloc_tensors_by_stealing_from_void_ptrs


def is_unwatched() -> bool:
    """Whether no trace, mode, transform or forward derivative has to see the operators that run."""
    return not (
        _is_compiling()
        or _dispatch_modes()
        or _has_transforms()
        or _has_function_mode()
        or _is_tracing()
        or _FORWARD._current_level >= 0
    )


def are_what_they_hold(tensors: Sequence[Any]) -> bool:
    if not PLAIN.issuperset(map(type, tensors)) or any(map(_is_neg, tensors)):
        return False
    # The kernels reject a complex tensor unless the first or the last is one too.
    return not ((tensors[0].is_complex() or tensors[-1].is_complex()) and any(map(_is_conj, tensors)))


def launch(op: str, inputs: list[Any], *attributes: Any) -> Any:
    """As `run`, past PyTorch's dispatcher. The inputs must be what they hold, and have memory."""
    try:
        if not _IS_NATIVE:
            return _in_python(op, inputs, *attributes)
        return _adopt(_native.run_torch_kernel(op, inputs, attributes, _make_handle))
    except OverflowError as limit:
        raise Unsupported(str(limit)) from None
    except MemoryError:
        raise torch.cuda.OutOfMemoryError(f"{op}: there is no memory left for the results or the workspace") from None
    except (RuntimeError, ValueError):
        _explain(op, inputs, attributes)
        raise


def run(op: str, inputs: list[Any], *attributes: Any) -> Any:
    """The outputs. The attributes are in the order of the schema, and end with `validate` and `algorithm`."""
    if not (_dispatch_modes() or _has_transforms() or inputs[0].is_meta) and are_what_they_hold(inputs):
        if not inputs[0].is_cuda:
            _call.warn_if_large(inputs)
        return launch(op, inputs, *attributes)
    try:
        return _KERNELS[op](inputs, *attributes)
    except OverflowError as limit:
        raise Unsupported(str(limit)) from None
    except (RuntimeError, ValueError):
        _explain(op, inputs, attributes)
        raise
