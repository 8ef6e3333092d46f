"""A user's function, with what it promises."""

import copy
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from lockstep import _native
from lockstep._arrays import LIBRARY_NAMES, NARROW_FLOATS, WITH_NARROW_FLOATS, LibraryName, dtype_name
from lockstep._declaring import AMENDABLE, Operation, find
from lockstep._schema import Schema, Unsupported, as_json, as_limit, named_parameters
from lockstep._space import Parameters, Space, call_configured

__all__ = ["Kernel", "Unsupported", "implements"]

Marked = TypeVar("Marked", bound=Callable[..., Any])

# A Python function may allocate and compile whenever it likes.
_ANY_FUNCTION = {"capturable": False, "concurrent": False, "compiles": True}
_MOST_KERNELS = {"dtypes": "float32", "nan": False, "alignment": 16, "rejects_bad_input": False}
# A declared operation's own signature says the rest.
_MOST_DECLARED = {"alignment": 16}
# Top-k gets lengths, or may skip the values, only where that is declared.
_UNUSED_EXTENSIONS = {"values": 1, "ragged": 0}


class Kernel:
    """Calls of it go to the function, so it can stand in for that in its own module."""

    def __init__(
        self,
        op: str | Operation,
        function: Callable[..., Any],
        algorithm: str = "auto",
        array: LibraryName | None = None,
        strict: bool = False,
        declarations: dict[str, Any] | None = None,
        grad: bool | Sequence[str] = False,
    ) -> None:
        declared = find(op)
        self.op = op if isinstance(op, str) else op.name
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__qualname__}")
        self.space: Space | None = function.space if isinstance(function, Kernel) else None
        self.parameters: Parameters = {}  #: Of one configuration.
        if isinstance(function, Kernel):  # A marked function keeps its marks.
            array = function.array if array in (None, "numpy") else array
            strict, declarations = strict or function.strict, function.given | (declarations or {})
            grad = grad or function.grad
            function = function.function
        array = array or ("torch" if grad else declared.array if declared else "numpy")
        if array not in LIBRARY_NAMES:
            raise ValueError(f"array must be one of {', '.join(LIBRARY_NAMES)}, not {array!r}")
        self.algorithm = algorithm
        self.array: LibraryName = array
        self.function: Callable[..., Any] = function
        self.strict: bool = strict
        self.grad: bool | Sequence[str] = grad  #: Whether its backward pass is checked too, or for which tensors.
        self.given: dict[str, Any] = declarations or {}
        amendments = {key: self.given[key] for key in AMENDABLE if declared and key in self.given}
        self.operation = declared.amended(amendments) if declared else None  #: None for a built-in one.
        self.schema = Schema(self.op)
        self._take_space()
        self.keywords = self._keywords()
        if array == "jax" and (self.schema.in_place or "out" in self.keywords):
            raise TypeError("JAX's arrays cannot be written to, so no output may be in place or in out")
        self.declaration = self._declare({key: value for key, value in self.given.items() if key not in amendments})
        _native.check_declaration(self.op, json.dumps(self.declaration))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def _take_space(self) -> None:
        self.given = dict(self.given)
        space, where = self.given.pop("space", None), self.given.pop("where", None)
        if space is not None:
            self.space = Space(space, where, {*self.schema.attributes, "rows", "cols", "element_bytes"})
        elif where is not None:
            raise TypeError("where is a condition on a space, and needs one")

    def configurations(self) -> list["Kernel"]:
        """Each is an algorithm of its own. Without a space, it is the only one."""
        kernels = []
        for name, parameters in self.space.configurations.items() if self.space else ():
            kernels.append(each := copy.copy(self))
            each.algorithm = name if self.algorithm == "auto" else f"{self.algorithm} {name}"
            each.function = functools.partial(call_configured, self.function, parameters)
            each.parameters = parameters
        return kernels or [self]

    def _keywords(self) -> set[str]:
        """Those that the function gets. `out`, `capacity` and a declared operation's axes it must ask for by name."""
        known = set(self.schema.attributes)
        usual = known & set(self.operation.parameters) if self.operation else known - {"capacity"}
        named, takes_any = named_parameters(self.function, self.schema.input_count if self.operation else 0)
        if named is None:  # A built-in, such as torch.topk, which takes no index_dtype.
            return usual - {"index_dtype"}
        return (set(named) & {*known, "out"}) | (usual if takes_any else set())

    def _declare(self, given: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in given.items() if key != "limits"} | given.get("limits", {})
        if ({"atol", "rtol"} & given.keys()) - self.schema.attributes.keys():
            raise TypeError("a tolerance is derived; to set one, declare judge=lockstep.close(rtol=..., atol=...)")
        floats = {name for name, attribute in self.schema.attributes.items() if attribute.kind == "float"}
        given = {key: as_limit(value, key in floats) for key, value in given.items()}
        usual = self._usual_of(self.operation) if self.operation else self._usual_of_built_in()
        if self.array == "jax":
            usual["uses_stream"] = False  # JAX has its own, which is waited for.
        declared = _ANY_FUNCTION | usual | self._unseen_attributes(given) | given
        merged = {key: value for key, value in declared.items() if value is not None}
        return dict(json.loads(json.dumps(merged, default=as_json)))

    def _unseen_attributes(self, given: dict[str, Any]) -> dict[str, Any]:
        """Those that the function has no parameter for keep their defaults."""
        fixed: dict[str, Any] = {}
        for name, attribute in self.schema.attributes.items():
            if name in self.keywords or (self.operation and (attribute.is_size or attribute.is_derived)):
                continue
            limit = given.get(name, self.operation and self.operation.limits.get(name))
            if self.operation and isinstance(limit, int | float | str):
                continue
            if attribute.default is None and not attribute.is_derived and not isinstance(limit, int):
                raise TypeError(f"a function for {self.op} needs a parameter named {name}")
            # A function cannot reject a bad value that it never sees.
            fixed[name] = _UNUSED_EXTENSIONS.get(name, {"min": 0}) if attribute.is_derived else attribute.default
        return fixed

    def _usual_of(self, operation: Operation) -> dict[str, Any]:
        usual: dict[str, Any] = {} if self.strict else dict(_MOST_DECLARED)
        for name, limit in operation.limits.items():
            if self.array not in WITH_NARROW_FLOATS and self.schema.attributes[name].kind == "dtype":
                dtypes = map(dtype_name, limit if isinstance(limit, list | tuple | set) else [limit])
                usual[name] = [dtype for dtype in dtypes if dtype not in NARROW_FLOATS] or None
        return usual

    def _usual_of_built_in(self) -> dict[str, Any]:
        usual: dict[str, Any] = {} if self.strict else _MOST_KERNELS | self.schema.usual_promise
        if self.op == "dynamic_stitch" and "rows" not in self.keywords:
            usual["rejects_bad_input"] = False  # It cannot reject an index that is not below what it never sees.
        keeps_index_dtype = "out" in self.keywords or (self.strict and "index_dtype" in self.keywords)
        if self.schema.index_output is not None and not keeps_index_dtype:
            usual["index_type"] = "int64"  # Whatever integers come back fit it.
        return usual


def implements(
    op: str | Operation,
    *,
    algorithm: str = "auto",
    array: LibraryName | None = None,
    strict: bool = False,
    grad: bool | Sequence[str] = False,
    **declarations: Any,
) -> Callable[[Marked], Marked]:
    """Marks a function in a file for `lockstep --impl file.py`. The arguments are those of `check`."""

    def mark(function: Marked) -> Marked:
        kernel = Kernel(op, function, algorithm, array, strict, declarations, grad)
        return cast(Marked, functools.update_wrapper(kernel, kernel.function, updated=()))

    return mark
