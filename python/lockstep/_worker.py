"""The worker process that the command starts for Python files: it loads them, and serves."""

import functools
import importlib.util
import os
import sys
from pathlib import Path

from lockstep import _baseline, _native, _triton_interpreter
from lockstep._arrays import library_named
from lockstep._bridge import Bridge
from lockstep._errors import describe_in_full
from lockstep._gradient import backward_of
from lockstep._kernel import Kernel

_tested: dict[str, Kernel] = {}  #: One for each operation.


def _promises(kernel: Kernel) -> tuple[object, ...]:
    return kernel.declaration, kernel.array, kernel.grad, kernel.operation and kernel.operation.description()


@functools.cache
def _load_kernels(path: str) -> tuple[str, list[Kernel]]:
    file = Path(path).absolute()
    specification = importlib.util.spec_from_file_location(f"_lockstep_tested_{len(sys.modules)}", file)
    if specification is None or specification.loader is None or not file.is_file():
        raise ValueError("there is no such Python file")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    sys.path.insert(0, str(file.parent))
    try:
        specification.loader.exec_module(module)
        members = vars(module)
        kernels = list(dict.fromkeys(value for value in members.values() if isinstance(value, Kernel)))
        kernels += [
            Kernel(op, members[op])
            for op in _native.BUILT_IN
            if callable(members.get(op))
            and not isinstance(members[op], Kernel)
            and all(kernel.op != op for kernel in kernels)
        ]
        kernels = [each for kernel in kernels for each in kernel.configurations()]
        kernels += [backward_of(kernel).kernel(kernel) for kernel in kernels if kernel.grad]
        for kernel in kernels:
            library_named(kernel.array)
        for operation in {id(kernel.operation): kernel.operation for kernel in kernels if kernel.operation}.values():
            operation.register()  # The file may have given its name to another since.
    except BaseException as error:
        raise ValueError(describe_in_full(error)) from error

    if not kernels:
        raise ValueError("it has no function named after an operation, and none marked with @lockstep.implements")
    seen: dict[str, dict[str, Kernel]] = {}
    for second in kernels:
        by_algorithm = seen.setdefault(second.op, {})
        first = next(iter(by_algorithm.values()), second)
        if by_algorithm.setdefault(second.algorithm, second) is not second:
            raise ValueError(
                f"two functions for {first.op} are both the algorithm {second.algorithm!r}; name them with algorithm="
            )
        if _promises(first) != _promises(second):
            raise ValueError(
                f"the algorithms of {first.op} differ in their arrays, parameters or declarations; "
                "raise Unsupported for a limit of one"
            )
    return str(members.get("LOCKSTEP_NAME", file.stem)), kernels


def load_bridge(path: str, backend: str) -> Bridge | None:
    """None if some of the file's arrays do not exist on that backend."""
    on_gpu = backend == "cuda"
    if backend == "ptx":
        if importlib.util.find_spec("triton") is None:
            raise ValueError("on the PTX interpreter a Python file runs Triton's kernels, and Triton is not installed")
        importlib.import_module("lockstep._triton").use_interpreter()
    if path == _baseline.FILE:  # It comes after the user's files.
        baselines = (each for kernel in _tested.values() for each in _baseline.baselines_of(kernel))
        return Bridge(_baseline.NAME, list(baselines), on_gpu)
    name, kernels = _load_kernels(path)
    _tested.update((kernel.op, kernel) for kernel in kernels)
    lacking = ("numpy", "jax") if on_gpu else ("cupy",)
    return None if any(kernel.array in lacking for kernel in kernels) else Bridge(name, kernels, on_gpu)


if __name__ == "__main__":
    _triton_interpreter.mend()
    _native.serve(load_bridge)
    sys.stdout.flush()
    sys.stderr.flush()
    # Tested code may have left threads running, or a GPU in a state that its library's clean-up would trip over.
    os._exit(0)
