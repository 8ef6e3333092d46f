"""Runs a declared operation's reference, judge and `prepare` as the harness asks."""

import contextlib
import copy
import functools
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lockstep._arrays import NARROW_FLOATS, dtype_name, library_named, library_of
from lockstep._errors import describe_in_full
from lockstep._nudging import run_nudged
from lockstep._schema import Schema, Unsupported, named_parameters

Function = Callable[..., Any]
Packed = list[tuple[str, list[int], bytearray]]


def to_numpy(value: Any) -> np.ndarray:
    """From a number or any library's array. Floats that NumPy lacks become float32."""
    if not isinstance(value, np.ndarray | np.generic | int | float):
        library = library_of(value)
        is_foreign = dtype_name(value.dtype) in NARROW_FLOATS
        value = library.to_host(library.cast(value, library.dtype("float32")) if is_foreign else value)
    return np.require(value, requirements=("C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"))


def as_list(result: Any) -> list[Any]:
    """What a function returned, be it nothing, one array or several."""
    if result is None:
        return []
    return list(result) if isinstance(result, tuple | list) else [result]


def in_precision(reference: Function, floats: str) -> Function:
    """A PyTorch module's weights must be on the host, and as wide as its inputs."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(reference, torch.nn.Module):
        return reference
    module: Any = copy.deepcopy(reference)
    widened: Function = module.to("cpu", getattr(torch, floats))
    return widened


class Code:
    """Its methods raise LookupError to skip a case, and ValueError for whatever else the user's code raises."""

    def __init__(
        self,
        op: str,
        array: str,
        input_count: int,
        reference: Function,
        judge: Function | None,
        prepare: Function | None,
    ) -> None:
        self._op, self._array = op, array
        self._reference, self._judge, self._prepare = reference, judge, prepare
        self._names = {
            function: set(named_parameters(function, positional)[0] or ())
            for function, positional in ((reference, input_count), (judge, 2), (prepare, input_count))
            if function is not None
        }
        self._schema: Schema | None = None
        self._in_precision = functools.cache(functools.partial(in_precision, reference))

    def reference(
        self, packed: Packed, attrs: dict[str, Any], floats: str, nudge: float, seed: int
    ) -> list[np.ndarray] | None:
        with self._guarded(floats):
            inputs, keywords = self._unpack(packed), self._keywords(self._reference, attrs)
            function = functools.partial(self._with_outputs_in_place, self._in_precision(floats))
            result = run_nudged(function, inputs, keywords, nudge, seed) if nudge else function(*inputs, **keywords)
            return None if result is None else [to_numpy(output) for output in result]

    def predicate(self, inputs: Packed, outputs: Packed, attrs: dict[str, Any]) -> str | None:
        assert self._judge is not None
        with self._guarded():
            answer = self._judge(self._unpack(inputs), self._unpack(outputs), **self._keywords(self._judge, attrs))
            if answer is None:
                raise TypeError("the judge returned None, not True, False or the reason")
            if isinstance(answer, str):
                return answer or "the judge refuses the answer"
            return None if answer else "the judge refuses the answer"

    def prepare(self, packed: Packed, attrs: dict[str, Any]) -> list[np.ndarray]:
        assert self._prepare is not None
        keywords = self._keywords(self._prepare, attrs)
        if "rng" in self._names[self._prepare]:
            # From the data, so that a saved case gives the same inputs again.
            keywords["rng"] = np.random.default_rng([zlib.crc32(memoryview(data)[:4096]) for _, _, data in packed])
        with self._guarded():
            inputs = self._unpack(packed)
            return [to_numpy(made) for made in as_list(self._prepare(*inputs, **keywords)) or inputs]

    def _with_outputs_in_place(self, reference: Function, /, *inputs: Any, **keywords: Any) -> list[Any]:
        outputs = as_list(reference(*inputs, **keywords))
        self._schema = self._schema or Schema(self._op)
        if len(outputs) + len(self._schema.in_place) == self._schema.output_count:
            for output, source in sorted(self._schema.in_place.items()):
                outputs.insert(output, inputs[source])
        return outputs

    def _unpack(self, packed: Packed) -> tuple[Any, ...]:
        library = library_named(self._array)
        return tuple(library.from_bytes(*each) for each in packed)

    def _keywords(self, function: Function, attrs: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in attrs.items() if name in self._names[function]}

    @contextlib.contextmanager
    def _guarded(self, floats: str = "float64") -> Iterator[None]:
        # What a reference makes without naming a dtype must be as exact as its inputs.
        torch = library_named("torch").module if self._array == "torch" else None
        usual = torch and torch.get_default_dtype()
        try:
            if torch:
                torch.set_default_dtype(getattr(torch, floats))
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                yield
        except Unsupported as error:
            raise LookupError(str(error)) from error
        except (Exception, SystemExit) as error:
            raise ValueError(describe_in_full(error)) from error
        finally:
            if torch:
                torch.set_default_dtype(usual)
