"""What a file of any format becomes."""

import abc
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lockstep._command import StrPath
from lockstep._declaring import Operation


class Definition(abc.ABC):
    operation: Operation
    #: The sizes and scalars that the files name, smallest first, as `lockstep.bench` takes them.
    workloads: list[dict[str, Any]]
    #: The axes of each input and output, as arithmetic on the workloads' names.
    _shapes: list[Sequence[str]]

    @abc.abstractmethod
    def kernel(self, solution: StrPath | None = None) -> Callable[..., Any]:
        """For `lockstep.check` or `lockstep.bench`, with `array="torch"`. By default, the definition's own code."""

    def elements(self, workload: Mapping[str, Any]) -> int:
        """In all inputs and outputs."""
        return sum(math.prod(evaluate(axis, workload) for axis in shape) for shape in self._shapes)

    def smallest_elements(self) -> int:
        limits = self.operation.limits
        return self.elements({name: limit if isinstance(limit, int) else limit[0] for name, limit in limits.items()})


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    return eval(expression, {"__builtins__": {"min": min, "max": max}}, names)


def declare(name: str, dtype: str, shape: Iterable[str]) -> str:
    """One tensor of a signature."""
    return f"{name}: {dtype}[{', '.join(shape)}]"
