"""A user's function, with what it promises."""

import inspect
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from lockstep import _native
from lockstep._arrays import LIBRARY_NAMES, dtype_name

_REQUIRED = object()
# The harness works these out, so a function may do without them.
_DERIVED = object()
_SELECTION = {"k": _REQUIRED, "largest": True, "sorted": True, "index_dtype": "int32"}

ATTRIBUTES: dict[str, dict[str, Any]] = {
    "topk": _SELECTION,
    "segmented_topk": _SELECTION,
    "searchsorted": {"side": "left", "index_dtype": "int32"},
    "bucketize": {"boundaries": _REQUIRED},
    "concat": {"axis": _REQUIRED},
    "split_v": {"axis": _REQUIRED, "size_splits": _REQUIRED},
    "dynamic_stitch": {"rows": _DERIVED, "unique": False},
    "dynamic_partition": {"num_partitions": _REQUIRED},
    "where": {"capacity": _DERIVED},
}
INDEX_OUTPUT = {"topk": 1, "segmented_topk": 1, "searchsorted": 0, "bucketize": 0}

# A Python function may allocate and compile whenever it likes.
_ANY_FUNCTION = {"capturable": False, "concurrent": False, "compiles": True}
_MOST_KERNELS = {"dtypes": "float32", "nan": False, "alignment": 16, "rejects_bad_input": False}
_MOST_KERNELS_OF: dict[str, dict[str, Any]] = {
    "topk": {"row_stride": False, "ties": "any", "exact_bits": False},
    "segmented_topk": {"segments": "packed", "ties": "any", "exact_bits": False, "spare_slots": "any"},
    "searchsorted": {"tables": 1},
    "where": {"dtypes": ["bool", "float32"], "rank": {"min": 1}},
}


class Unsupported(Exception):
    """The input is valid, but past an implementation's limits. Raised by a tested function, it skips the case."""


def as_json(value: Any) -> Any:
    """For `json.dumps`: what Python users write for limits, numbers and dtypes."""
    if isinstance(value, range) and value.step == 1 and len(value) > 0:
        return {"min": value.start, "max": value.stop - 1}
    if isinstance(value, range | set | frozenset):
        return list(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else dtype_name(value)


class Kernel:
    """Calls of it go to the function, so it can stand in for that in its own module."""

    def __init__(
        self,
        op: str,
        function: Callable[..., Any],
        algorithm: str = "auto",
        array: str = "numpy",
        strict: bool = False,
        declarations: dict[str, Any] | None = None,
    ) -> None:
        _native.check_declaration(op, "")
        if array not in LIBRARY_NAMES:
            raise ValueError(f"array must be one of {', '.join(LIBRARY_NAMES)}, not {array!r}")
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__qualname__}")
        if isinstance(function, Kernel):  # A marked function keeps its marks.
            array = function.array if array == "numpy" else array
            strict, declarations = strict or function.strict, function.given | (declarations or {})
            function = function.function
        self.op, self.algorithm = op, algorithm
        self.array: str = array
        self.function: Callable[..., Any] = function
        self.strict: bool = strict
        self.given: dict[str, Any] = declarations or {}
        self.keywords = _keywords_of(op, function)
        self.declaration = self._declare(self.given)
        _native.check_declaration(op, json.dumps(self.declaration))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def _declare(self, given: dict[str, Any]) -> dict[str, Any]:
        declared: dict[str, Any] = dict(_ANY_FUNCTION)
        if not self.strict:
            declared |= _MOST_KERNELS | _MOST_KERNELS_OF.get(self.op, {})
        for name, default in ATTRIBUTES[self.op].items():
            if name in self.keywords:
                continue
            is_one_value = isinstance(given.get(name), int)
            if default is _REQUIRED and not is_one_value:
                raise TypeError(f"a function for {self.op} needs a parameter named {name}")
            # A function cannot reject a bad value that it never sees.
            declared[name] = {"min": 0} if default is _DERIVED else default
        if self.op == "dynamic_stitch" and "rows" not in self.keywords:
            declared["rejects_bad_input"] = False  # Nor an index that is not below it.
        if (
            self.op in INDEX_OUTPUT
            and "out" not in self.keywords
            and not (self.strict and "index_dtype" in self.keywords)
        ):
            declared["index_type"] = "int64"  # Whatever integers come back fit it.
        merged = {key: value for key, value in (declared | given).items() if value is not None}
        return dict(json.loads(json.dumps(merged, default=as_json)))


def _keywords_of(op: str, function: Callable[..., Any]) -> set[str]:
    """Those that the function gets. `out` and `capacity` it must ask for by name."""
    usual = set(ATTRIBUTES[op]) - {"capacity"}
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A built-in, such as torch.topk, which takes no index_dtype.
        return usual - {"index_dtype"}
    named = {
        parameter.name
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return (named & {*ATTRIBUTES[op], "out"}) | (usual if takes_any else set())


def implements(
    op: str, *, algorithm: str = "auto", array: str = "numpy", strict: bool = False, **declarations: Any
) -> Callable[[Callable[..., Any]], Kernel]:
    """Marks a function in a file for `lockstep --impl file.py`. The arguments are those of `check`."""
    return lambda function: Kernel(op, function, algorithm, array, strict, declarations)
