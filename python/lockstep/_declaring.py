"""Operations that users declare."""

import functools
import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np

from lockstep import _native
from lockstep._arrays import dtype_name, library_of
from lockstep._inference import infer
from lockstep._reference import Code, Function
from lockstep._schema import as_json, as_limit, named_parameters


@dataclass(frozen=True)
class Tolerance:
    """A judge of floats other than the derived bound."""

    rule: Any


exact = Tolerance("exact")
"""Floats must be the reference's, rounded to their dtype."""


def close(rtol: float = 0.0, atol: float = 0.0) -> Tolerance:
    """Floats must lie within `atol + rtol * |y|` of the reference's `y`."""
    return Tolerance({"rtol": rtol, "atol": atol})


#: What `check`, `bench` and `implements` may say otherwise than the operation, since it is true of one kernel only.
AMENDABLE = ("values", "requires", "judge", "tf32", "accumulator")

_declared: dict[str, "Operation"] = {}


class Operation:
    """What `operation` makes. Calls of it go to the reference."""

    def __init__(
        self,
        signature: str,
        reference: Function,
        *,
        name: str | None = None,
        array: Literal["numpy", "torch"] = "numpy",
        values: Mapping[str, Sequence[float] | str] | None = None,
        requires: str | Sequence[str] | None = None,
        judge: Tolerance | Function | None = None,
        prepare: Function | None = None,
        tf32: bool = False,
        accumulator: Any = "float32",
        limits: Mapping[str, Any] | None = None,
        **more_limits: Any,
    ) -> None:
        if array not in ("numpy", "torch"):
            raise ValueError(f'a reference takes the arrays "numpy" or "torch", not {array!r}')
        _require_function("the reference", reference)
        functools.update_wrapper(self, reference, updated=())
        self.name = name or _name_of(reference)
        self.signature, self.reference, self.array = signature, reference, array
        self.values, self.requires = dict(values or {}), _as_conditions(requires)
        self.judge, self.prepare = judge, prepare
        self.tf32, self.accumulator = tf32, dtype_name(accumulator)
        self.limits = dict(limits or {}) | more_limits
        self.input_count = signature.partition("->")[0].count(":")
        self.parameters = named_parameters(reference, self.input_count)[0] or {}  #: With their defaults.
        self.original = self  #: Before any amendment.
        self.register()
        self._check_parameters()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.reference(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<lockstep.Operation {self.name}: {self.signature}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.register()

    def amended(self, changes: Mapping[str, Any]) -> "Operation":
        """A copy under the same name. Ranges of values and conditions are added, and the rest replaced."""
        if not changes:
            return self
        other = object.__new__(Operation)
        vars(other).update(vars(self))
        other.values = self.values | dict(changes.get("values") or {})
        other.requires = self.requires + _as_conditions(changes.get("requires"))
        other.judge, other.tf32 = changes.get("judge", self.judge), changes.get("tf32", self.tf32)
        other.accumulator = dtype_name(changes.get("accumulator", self.accumulator))
        other.register()
        return other

    def register(self) -> None:
        """Makes its name stand for it, in place of any earlier operation of that name."""
        if _declared.get(self.name) is self:
            return
        for what, function in (("prepare", self.prepare), ("judge", self.judge)):
            if function is not None and not isinstance(function, Tolerance):
                _require_function(what, function)
        predicate = self.judge if callable(self.judge) else None
        code = Code(self.name, self.array, self.input_count, self.reference, predicate, self.prepare)
        _native.declare(self.description(), code)
        _declared[self.name] = self

    def description(self) -> str:
        """The JSON that the harness reads."""
        # A parameter with another kind of default, such as None, keeps it unless it has a limit.
        attributes = {
            name: default if isinstance(default, int | float | str | np.generic) else None
            for name, default in self.parameters.items()
            if name in self.limits or name in self._required() or _is_attribute_value(default)
        }
        largest = sys.float_info.max
        description = {
            "name": self.name,
            "signature": self.signature,
            "attributes": attributes,
            "limits": {
                name: as_limit(limit, isinstance(attributes.get(name), float)) for name, limit in self.limits.items()
            },
            "values": {
                name: np.clip(ends, -largest, largest) if isinstance(ends, tuple | list) else ends
                for name, ends in self.values.items()
            },
            "requires": self.requires,
            "judge": self.judge.rule if isinstance(self.judge, Tolerance) else self.judge and "predicate",
            "tf32": self.tf32,
            "accumulator": self.accumulator != "float32" and self.accumulator,
            "prepares": self.prepare is not None,
        }
        said = {key: value for key, value in description.items() if value or key == "signature"}
        return json.dumps(said, default=as_json, separators=(",", ":"))

    def _required(self) -> set[str]:
        if not self.parameters:
            return set()
        parameters = inspect.signature(self.reference).parameters
        return {name for name in self.parameters if parameters[name].default is inspect.Parameter.empty}

    def _check_parameters(self) -> None:
        try:
            inspect.signature(self.reference).bind(*[None] * self.input_count, **dict.fromkeys(self.parameters))
        except ValueError:  # A built-in function does not tell.
            return
        except TypeError as error:
            raise ValueError(
                f"{self.name}: the reference cannot take the signature's {self.input_count} inputs: {error}"
            ) from None


def _require_function(what: str, function: Any) -> None:
    if not callable(function):
        raise TypeError(f"{what} must be a function, not {type(function).__qualname__}")


def _as_conditions(requires: str | Sequence[str] | None) -> list[str]:
    if callable(requires):
        raise TypeError('requires takes text, such as "k <= cols", not a function')
    return [requires] if isinstance(requires, str) else list(requires or ())


def _is_attribute_value(default: Any) -> bool:
    is_number = isinstance(default, int | float | np.generic)
    return isinstance(default, str) or (is_number and bool(np.isfinite(default)))


def _name_of(reference: Function) -> str:
    name: str = getattr(reference, "__name__", type(reference).__name__)
    return name if name.isidentifier() else "operation"


def find(op: str | Operation) -> Operation | None:
    """None for a built-in operation, or an unknown name."""
    if isinstance(op, Operation):
        op.register()
        return op
    if not isinstance(op, str):
        raise TypeError(f"expected an operation or its name, not {type(op).__qualname__}; see lockstep.operation")
    return find(_declared[op].original) if op in _declared else None


@overload
def operation(
    signature: str = ..., /, *, array: Literal["numpy", "torch"] = ..., **options: Any
) -> Callable[[Function], Operation]: ...
@overload
def operation(reference: Function, /, *, like: Any, **options: Any) -> Operation: ...


def operation(first: str | Function = "", /, *, like: Any = None, **options: Any) -> Any:
    """Declares an operation by a signature, such as "x: T[rows, cols], w: T[cols] -> T[rows, cols]", and a reference.

    With `like`, the signature is inferred from those example inputs. A keyword that names a dtype variable, an axis or
    an attribute limits it by one value, a list or a range. The others are:

    - `array`: "numpy" or "torch", for the reference, which gets its floats as float64.
    - `values`: for an input, its least and greatest value, or the axis that it indexes.
    - `requires`: a condition on axes and attributes.
    - `prepare`: a function that turns generated inputs into structured ones, such as offsets.
    - `judge`: `exact`, `close(...)`, or a function of the inputs and the outputs that says whether they are valid.
    - `tf32`, `accumulator`: what the kernel may compute in, which widens the derived bound.
    - `name`, in place of the reference's own, and `limits`, for those whose names are taken here.
    """
    if (isinstance(first, str) and bool(first)) == (like is not None):
        raise TypeError('operation takes a signature, such as "x: T[n] -> T[n]", or like= with example inputs')

    def declare(reference: Function) -> Operation:
        if like is None:
            return Operation(str(first), reference, **options)
        examples = tuple(like) if isinstance(like, tuple | list) else (like,)
        signature, limits, values = infer(reference, examples)
        inferred = {
            "array": library_of(examples[0]).name,
            "limits": limits | options.get("limits", {}),
            "values": values | options.get("values", {}),
        }
        return Operation(signature, reference, **(options | inferred))

    return declare if isinstance(first, str) else declare(first)
