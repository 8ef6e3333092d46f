"""Runs the code in definitions and solutions. A worker gets its text or its path, and runs it again."""

import functools
import inspect
import linecache
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Code:
    text: str
    file: str  #: For tracebacks. It need not exist.
    folder: str | None = None  #: Where its own imports lie.

    @classmethod
    def read(cls, path: Path) -> "Code":
        return cls(path.read_text(encoding="utf-8-sig"), str(path.absolute()), str(path.absolute().parent))

    def member(self, name: str) -> Any:
        if not hasattr(module := _module_of(self), name):
            raise ValueError(f"{self.file} defines no {name}")
        return getattr(module, name)

    def has(self, name: str) -> bool:
        return hasattr(_module_of(self), name)


@functools.cache
def _module_of(code: Code) -> ModuleType:
    module = ModuleType(f"_lockstep_defined_{len(sys.modules)}")
    module.__file__ = code.file
    sys.modules[module.__name__] = module
    # Triton reads its kernels' source.
    linecache.cache[code.file] = (len(code.text), None, code.text.splitlines(keepends=True), code.file)
    if code.folder is not None and code.folder not in sys.path:
        sys.path.append(code.folder)
    try:
        exec(compile(code.text, code.file, "exec"), vars(module))
    except Exception as error:
        raise ValueError(f"{code.file} raised {type(error).__name__}: {error}") from error
    return module


def with_parameters(
    function: Callable[..., Any], inputs: Iterable[str], keywords: Mapping[str, Any]
) -> Callable[..., Any]:
    """The harness goes by a function's parameters. `keywords` maps names to defaults, or to None for none."""
    kind = inspect.Parameter
    named = functools.partial(function)
    named.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [kind(name, kind.POSITIONAL_OR_KEYWORD) for name in inputs]
        + [
            kind(name, kind.KEYWORD_ONLY, default=kind.empty if default is None else default)
            for name, default in keywords.items()
        ]
    )
    return named
