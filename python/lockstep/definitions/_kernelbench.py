"""KernelBench's problem files: a `Model`, `get_inputs` and `get_init_inputs`, at one size."""

import ast
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lockstep._arrays import dtype_name
from lockstep._command import StrPath
from lockstep._declaring import operation
from lockstep.definitions._axes import Shapes, SizeNamer
from lockstep.definitions._code import Code, with_parameters
from lockstep.definitions._definition import Definition, declare
from lockstep.definitions._precision import as_list, precision_of, run_in_one_precision, seeded


@functools.cache
def _resizable(problem: Code) -> tuple[Any, dict[str, int]]:
    namer = SizeNamer()
    return compile(namer.visit(ast.parse(problem.text, problem.file)), problem.file, "exec"), namer.sizes


def _resized(problem: Code, sizes: Mapping[str, int]) -> dict[str, Any]:
    """The file's names, had it stated these sizes."""
    code, stated = _resizable(problem)
    names = {"__name__": "problem", "_sizes": {**stated, **sizes}}
    exec(code, names)
    return names


@functools.cache
def _model(problem: Code, source: Code, name: str, device: Any, dtype: Any) -> Any:
    """Both models get their weights from one seed, as in KernelBench."""
    # The harness may be nudging every result that the reference computes. These weights are kept.
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction(), seeded(0):
        return source.member(name)(*problem.member("get_init_inputs")()).to(device=device, dtype=dtype)


def _arguments(others: Mapping[int, Any], tensors: tuple[Any, ...]) -> list[Any]:
    arguments = list(tensors)
    for place, value in others.items():
        arguments.insert(place, value)
    return arguments


def _reference(problem: Code, others: Mapping[int, Any], *tensors: Any) -> Any:
    dtype = precision_of(tensors)
    return run_in_one_precision(
        lambda device: _model(problem, problem, "Model", device, dtype), _arguments(others, tensors)
    )


def _solve(problem: Code, source: Code, name: str, others: Mapping[int, Any], *tensors: Any) -> Any:
    with torch.no_grad():
        return _model(problem, source, name, tensors[0].device, None)(*_arguments(others, tensors))


def _prepare(
    problem: Code,
    shapes: Mapping[str, tuple[str, ...]],
    free: list[bool],
    *raw: Any,
    rng: np.random.Generator,
    **sizes: int,
) -> list[Any]:
    constants = {constant: sizes[axis] for axis, group in shapes.items() for constant in group}
    with seeded(int(rng.integers(2**63))):
        own = filter(torch.is_tensor, _resized(problem, constants)["get_inputs"]())
    return [ours if is_free else its.to(ours.dtype) for ours, its, is_free in zip(raw, own, free, strict=True)]


class _Watcher(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.draws: list[Any] = []
        self.is_random = self.uses_cudnn = False

    def __torch_function__(self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        keywords, name = keywords or {}, getattr(function, "__name__", "")
        result = function(*arguments, **keywords)
        if name in ("rand", "randn"):
            self.draws.append(result)
        self.is_random |= name.startswith("rand") or bool(
            "dropout" in name and keywords.get("p") and keywords.get("training")
        )
        self.uses_cudnn |= name.startswith(("conv", "lstm", "gru", "rnn"))
        return result


class Problem(Definition):
    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self._code = code = Code.read(path)
        make_model, make_arguments, make_inputs = map(code.member, ("Model", "get_init_inputs", "get_inputs"))
        try:
            with torch.device("meta"), torch.no_grad():
                self._model_arguments = repr(make_arguments())
                self._model = make_model(*make_arguments())
                with _Watcher() as drawing:
                    arguments = list(make_inputs())
                with _Watcher() as running:
                    outputs = as_list(self._model(*arguments))
        except Exception as error:
            raise ValueError(
                f"{path}: it does not run on PyTorch's meta device, which gives its shapes: {error}"
            ) from error
        if running.is_random:
            raise ValueError(f"{path}: the model draws random numbers, so no one answer is right")

        self._others = {place: value for place, value in enumerate(arguments) if not torch.is_tensor(value)}
        parameters = list(inspect.signature(self._model.forward).parameters)
        inputs = {
            parameters[place] if len(parameters) >= len(arguments) else f"input_{place}": value
            for place, value in enumerate(arguments)
            if place not in self._others
        }
        tensors = [*inputs.values(), *outputs]
        shapes = Shapes(_resizable(code)[1], self._measure, [extent for tensor in tensors for extent in tensor.shape])
        self._inputs = [f"{name}_" if name in shapes.axes else name for name in inputs]
        extents = map(str, shapes.extents)
        self._shapes = [[next(extents) for _ in tensor.shape] for tensor in tensors]
        names = [*self._inputs, *(f"output_{i}" for i in range(len(outputs)))]
        declared = list(map(declare, names, (dtype_name(tensor.dtype) for tensor in tensors), self._shapes))

        # What comes straight from rand() has no structure, and would hide every bug on negative or large values.
        free = [any(tensor is draw for draw in drawing.draws) and tensor._version == 0 for tensor in inputs.values()]
        groups = {name: axis.constants for name, axis in shapes.axes.items()}
        prepare = with_parameters(
            functools.partial(_prepare, code, groups, free), self._inputs, dict.fromkeys(["rng", *groups])
        )
        defaults = {
            "name": re.sub(r"\W", "_", f"problem_{path.stem}"),
            "prepare": None if all(free) else prepare,
            "tf32": running.uses_cudnn,  # PyTorch's default lets cuDNN round to it.
            "limits": {name: range(axis.smallest, axis.stated + 1) for name, axis in shapes.axes.items()},
        }
        self.workloads = [{name: axis.stated for name, axis in shapes.axes.items()}]
        self.operation = operation(
            f"{', '.join(declared[: len(inputs)])} -> {', '.join(declared[len(inputs) :])}",
            array="torch",
            **defaults | options,
        )(with_parameters(functools.partial(_reference, code, self._others), self._inputs, {}))

    def _measure(self, sizes: Mapping[str, int]) -> list[int] | None:
        try:
            with torch.device("meta"), torch.no_grad():
                names = _resized(self._code, sizes)
                if repr(names["get_init_inputs"]()) != self._model_arguments:
                    return None  # The model is built once.
                inputs = names["get_inputs"]()
                if any(inputs[place] != value for place, value in self._others.items()):
                    return None
                tensors = [*filter(torch.is_tensor, inputs), *as_list(self._model(*inputs))]
        except Exception:  # The model's own way to say that it does not take this size.
            return None
        return [extent for tensor in tensors for extent in tensor.shape]

    def kernel(self, solution: StrPath | None = None) -> Callable[..., Any]:
        """`solution` is a file with a `ModelNew`. Without it, that is the problem's own, or else its `Model`."""
        source = self._code if solution is None else Code.read(Path(solution))
        name = "Model" if solution is None and not source.has("ModelNew") else "ModelNew"
        source.member(name)  # It may compile an extension, which must not count as a hang.
        return with_parameters(functools.partial(_solve, self._code, source, name, self._others), self._inputs, {})
