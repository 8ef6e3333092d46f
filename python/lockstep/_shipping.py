"""Carries live functions to a worker process.

A worker is a fresh interpreter: a fork would inherit a CUDA context that it cannot use, and running the caller's
script again would need a `__main__` guard.
"""

import contextlib
import importlib.machinery
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from lockstep._kernel import Kernel

_LOADER = '''"""Loads the functions that were saved beside it, for `lockstep --impl`."""

from lockstep._shipping import receive

globals().update(receive(__file__))
'''


def _compile_with_triton(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return importlib.import_module("triton").jit(function, **options)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is CodeType:
            # cloudpickle drops the file's name, without which neither Triton nor a traceback finds the source.
            return marshal.loads, (marshal.dumps(value),)
        # A Triton function holds locks and compiled code. Its source is all that the worker needs.
        if kind.__module__.startswith("triton.") and kind.__name__ == "ConstexprFunction":
            return kind, (value.fn,)
        if kind.__module__.startswith("triton.") and kind.__name__ in ("JITFunction", "InterpretedFunction"):
            options = {
                name: getattr(value, name)
                for name in ("do_not_specialize", "do_not_specialize_on_alignment", "noinline", "debug")
                if hasattr(value, name)
            }
            return _compile_with_triton, (value.fn, options)
        return super().reducer_override(value)


def _can_be_imported_again(module: ModuleType) -> bool:
    """Not if it is on no path, as pytest may load tests, or if importing it would get to this very call again."""
    if getattr(module.__spec__, "_initializing", False):
        return False
    is_installed = "-packages" in (getattr(module, "__file__", None) or "-packages")
    return is_installed or importlib.machinery.PathFinder.find_spec(module.__name__.partition(".")[0]) is not None


@contextlib.contextmanager
def _by_value(kernels: list[Kernel]) -> Iterator[None]:
    functions: list[Any] = [kernel.function for kernel in kernels]
    for operation in (kernel.operation for kernel in kernels if kernel.operation):
        functions += [operation.reference, operation.judge, operation.prepare]
    modules = {sys.modules.get(getattr(function, "__module__", None) or "") for function in functions}
    with contextlib.ExitStack() as stack:
        for module in modules:
            if (
                module is not None
                and not _can_be_imported_again(module)
                and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
            ):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def ship(name: str, kernels: list[Kernel], folder: Path) -> Path:
    """Returns a file for `--impl`."""
    loader = folder / "tested.py"
    loader.write_text(_LOADER)
    # A notebook's cells are in no file, and just-in-time compilers read their source.
    cells = {file: entry for file, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    with loader.with_suffix(".pickle").open("wb") as stream, _by_value(kernels):
        pickle.dump(([str(Path(entry).absolute()) for entry in sys.path], cells), stream)
        try:
            _Pickler(stream).dump({"LOCKSTEP_NAME": name} | {f"kernel_{i}": kernel for i, kernel in enumerate(kernels)})
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise TypeError(
                f"the function runs in another process, and something that it refers to cannot go there "
                f"({error}); make that inside the function, or in a module that can be imported"
            ) from error
    return loader


def receive(loader: str) -> dict[str, Any]:
    with Path(loader).with_suffix(".pickle").open("rb") as stream:
        path, cells = pickle.load(stream)
        sys.path[:] = dict.fromkeys(path + sys.path)
        linecache.cache.update(cells)
        return dict(pickle.load(stream))
