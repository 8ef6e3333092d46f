"""A declared operation's reference as a kernel, so that `bench` has something to compare with."""

import contextlib
import copy
import functools
import types
from typing import Any

from lockstep._arrays import library_named
from lockstep._declaring import Operation
from lockstep._kernel import Kernel
from lockstep._reference import Function, as_list

# As benchmarks/measurement.h and cli/worker_command.h have them.
NAME = "(reference)"
FILE = "(reference).py"


def _on_tensors(operation: Operation, like: Any) -> Function:
    """NumPy's functions reach a GPU only under torch.compile, which turns them into PyTorch's."""
    torch, reference = library_named("torch").module, operation.reference
    if isinstance(reference, torch.nn.Module):
        reference = copy.deepcopy(reference).to(like.device, like.dtype if like.is_floating_point() else None)
    takes_numpy = operation.array == "numpy"

    def run(*inputs: Any, **attrs: Any) -> Any:
        if takes_numpy:
            arrays = as_list(reference(*[tensor.numpy() for tensor in inputs], **attrs))
            return [torch.as_tensor(array) for array in arrays]
        return reference(*inputs, **attrs)

    # torch.compile gives up on a piece of code after a few shapes, so each gets a copy.
    return types.FunctionType(run.__code__.replace(), run.__globals__, closure=run.__closure__)


def _torch_baseline(operation: Operation, is_compiled: bool) -> Function:
    torch = library_named("torch").module
    takes_numpy = operation.array == "numpy"
    by_call: dict[object, Function] = {}

    def baseline(*inputs: Any, out: Any, **attrs: Any) -> Any:
        key = *((tensor.shape, tensor.dtype) for tensor in inputs), *attrs.values()
        if key not in by_call:
            by_call[key] = _on_tensors(operation, inputs[0])
            if is_compiled or (takes_numpy and inputs[0].is_cuda):
                backend = "inductor" if is_compiled else "eager"
                by_call[key] = torch.compile(by_call[key], backend=backend, dynamic=False, fullgraph=takes_numpy)
        # torch.compile cannot trace NumPy's operators under a default device.
        with torch.no_grad(), contextlib.nullcontext() if takes_numpy else inputs[0].device:
            return by_call[key](*inputs, **attrs)

    return baseline


def _plain_baseline(reference: Function, /, *inputs: Any, out: Any, **attrs: Any) -> Any:
    return reference(*inputs, **attrs)


def baselines_of(kernel: Kernel) -> list[Kernel]:
    """They ask for `out` and leave it alone: in the kernel's own dtypes a reference need not be right."""
    operation = kernel.operation
    if operation is None:
        return []
    array = "torch" if operation.array == "torch" else "numpy" if kernel.array == "jax" else kernel.array
    functions: dict[str, Function] = (
        {"eager": _torch_baseline(operation, False), "torch.compile": _torch_baseline(operation, True)}
        if array == "torch"
        else {"eager": functools.partial(_plain_baseline, operation.reference)}
    )
    promises = {"capturable": kernel.declaration["capturable"]}
    return [Kernel(operation, function, name, array, True, promises) for name, function in functions.items()]
