"""What the harness knows of an operation, and how Python's values are written for it."""

import inspect
import json
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lockstep import _native
from lockstep._arrays import Library, dtype_name


class Unsupported(Exception):
    """The input is valid, but past an implementation's limits. Raised by a tested function, it skips the case."""


class Attribute(NamedTuple):
    name: str
    kind: str
    default: Any
    is_derived: bool  #: The harness works it out, so a function may do without it.
    is_size: bool
    choices: list[str]

    def decode(self, library: Library, values: list[int]) -> Any:
        """From the numbers of the plugin interface."""
        match self.kind:
            case "integers":
                return values
            case "dtype":
                return library.dtype(_native.NAMED_DTYPES[values[0]])
            case "choice":
                return self.choices[values[0]]
            case "flag":
                return bool(values[0])
            case "float":
                return struct.unpack("d", struct.pack("q", values[0]))[0]
        return values[0]


class Schema:
    def __init__(self, op: str) -> None:
        """Raises ValueError for an unknown name."""
        known = _native.schema_of(op)
        self.attributes = {fields[0]: Attribute(*fields) for fields in known["attributes"]}
        self.is_declared: bool = known["is_declared"]
        self.input_count: int = known["input_count"]
        self.output_count: int = known["output_count"]  #: Of a declared operation.
        self.index_output: int | None = known["index_output"]
        self.in_place: dict[int, int] = known["in_place"]  #: From an output's number to its input's.
        self.usual_promise: dict[str, Any] = json.loads(known["usual_promise"])


def as_json(value: Any) -> Any:
    """For `json.dumps`: what Python users write for limits, numbers and dtypes."""
    if isinstance(value, range) and value and value.step > 0 and value.start % value.step == 0:
        return {"min": value.start, "max": value[-1]} | ({"multiple_of": value.step} if value.step > 1 else {})
    if isinstance(value, range | set | frozenset):
        return list(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else dtype_name(value)


def as_limit(value: Any, is_float: bool) -> Any:
    """A pair of floats stands for all that lies between them."""
    if isinstance(value, tuple) and len(value) == 2 and (is_float or any(isinstance(end, float) for end in value)):
        return {"min": float(value[0]), "max": float(value[1])}
    return value


def named_parameters(function: Callable[..., Any], positional: int) -> tuple[dict[str, Any] | None, bool]:
    """The defaults of those parameters that can be named after `positional` arguments, and whether any name goes.

    None stands for no default, and for all of them if the function does not tell, as a built-in one may not.
    """
    try:
        parameters: Sequence[inspect.Parameter] = list(inspect.signature(function).parameters.values())
    except ValueError:
        return None, True
    named = {
        each.name: None if each.default is each.empty else each.default
        for place, each in enumerate(parameters)
        if each.kind is each.KEYWORD_ONLY or (each.kind is each.POSITIONAL_OR_KEYWORD and place >= positional)
    }
    return named, any(each.kind is each.VAR_KEYWORD for each in parameters)
