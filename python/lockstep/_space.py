"""A kernel's parameters, and the configurations that they make."""

import inspect
import itertools
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from lockstep._schema import Unsupported

#: Each parameter's values, or the configurations one by one, as dictionaries or as `triton.Config`.
SpaceLike = Mapping[str, Iterable[Any]] | Iterable[Any]
Parameters = dict[str, Any]

MAX_CONFIGURATIONS = 10_000
_MAX_COMBINATIONS = 1_000_000
# What triton.autotune passes over too.
_TRITONS_REFUSALS = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")


def _combinations(space: SpaceLike) -> Iterable[Parameters]:
    if not isinstance(space, Mapping):
        configurations: list[Any] = list(space)
        if any(getattr(each, "pre_hook", None) for each in configurations):
            raise ValueError("a triton.Config's pre_hook is not run; call it in your function")
        return (each.all_kwargs() if hasattr(each, "all_kwargs") else dict(each) for each in configurations)
    lists = [
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for values in space.values()
    ]
    if math.prod(map(len, lists)) > _MAX_COMBINATIONS:
        raise ValueError(f"the space has more than {_MAX_COMBINATIONS:,} combinations")
    return (dict(zip(space, values, strict=True)) for values in itertools.product(*lists))


def _word(name: str, value: Any) -> str:
    """The tuned rule gives the value back from its text."""
    is_word = isinstance(value, str) and re.fullmatch(r"(?!([Tt]rue|[Ff]alse|None)$)[A-Za-z_][\w.]*", value)
    if not (is_word or value is None or (isinstance(value, int | float) and math.isfinite(value))):
        raise ValueError(f"{name} cannot be {value!r}: a parameter is a number, a bool, None or a plain word")
    if not name.isidentifier():
        raise ValueError(f"{name!r} is no name for a parameter")
    return f"{name}={value}"


class Space:
    def __init__(self, space: SpaceLike, where: Callable[..., Any] | None, sizes: Collection[str]) -> None:
        """`where` takes any of the parameters and of the `sizes` by name, and says whether they go together."""
        combinations = [
            {name: value.item() if hasattr(value, "item") else value for name, value in each.items()}
            for each in _combinations(space)
        ]
        names = {name for each in combinations for name in each}
        if taken := names & {*sizes, "out"}:
            raise ValueError(f"{min(taken)} belongs to the operation, and cannot be a parameter of the space")
        self._where = where or (lambda: True)
        self._asked = list(inspect.signature(self._where).parameters)
        if unknown := set(self._asked) - {*names, *sizes}:
            raise ValueError(f"where asks for {min(unknown)}, which is none of {', '.join(sorted({*names, *sizes}))}")
        self.depends_on_sizes = not names.issuperset(self._asked)
        self.configurations = {
            " ".join(itertools.starmap(_word, each.items())): each
            for each in combinations
            if each and (self.depends_on_sizes or self.allows(each))
        }
        if not 1 <= len(self.configurations) <= MAX_CONFIGURATIONS:
            raise ValueError(f"a space has 1 to {MAX_CONFIGURATIONS:,} configurations, not {len(self.configurations)}")

    def allows(self, values: Mapping[str, Any]) -> bool:
        return bool(self._where(**{name: values.get(name) for name in self._asked}))


def call_configured(function: Callable[..., Any], parameters: Parameters, /, *inputs: Any, **attrs: Any) -> Any:
    try:
        return function(*inputs, **attrs, **parameters)
    except Exception as error:
        if type(error).__module__.startswith("triton.") and type(error).__name__ in _TRITONS_REFUSALS:
            raise Unsupported(str(error)) from error
        raise
