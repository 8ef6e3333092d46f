"""The JSON definitions of FlashInfer-Bench and SOL-ExecBench, with their workloads and solutions."""

import ast
import functools
import importlib
import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lockstep._command import StrPath
from lockstep._declaring import operation
from lockstep.definitions import _serving
from lockstep.definitions._code import Code, with_parameters
from lockstep.definitions._definition import Definition, declare, evaluate
from lockstep.definitions._precision import run_in_one_precision, seeded
from lockstep.definitions._solutions import Extension, read_solution

# Where no workload says how far an axis goes.
_LARGEST_AXIS = 2**16
_TOTAL = re.compile(r"(\w+) == (\w+)\[-1\](?:\.item\(\))?")


def _names_in(expression: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(expression.strip())) if isinstance(node, ast.Name)} - {"min", "max"}


class _Axes:
    """Every axis as arithmetic on those that vary freely."""

    def __init__(self, axes: Mapping[str, Any], constraints: list[str]) -> None:
        self._formulas = {
            name: str(axis["value"] if axis["type"] == "const" else axis["expression"])
            for name, axis in axes.items()
            if axis["type"] != "var"
        }
        conditions = []
        for constraint in dict.fromkeys(constraints):
            if _names_in(constraint) <= set(axes):
                name, _, formula = map(str.strip, constraint.partition("=="))
                if name in axes and name not in self._formulas and name not in _names_in(self.expand(formula)):
                    self._formulas[name] = formula
                else:
                    conditions.append(constraint)
        self.free = [name for name in axes if name not in self._formulas]
        self.all = {name: self.expand(name) for name in axes}
        self.conditions = [each for each in map(self.expand, conditions) if _names_in(each)]

    def limit(self, name: str, largest: int) -> range:
        """From the first size that the conditions on it alone allow."""
        own = [condition for condition in self.conditions if _names_in(condition) == {name}]
        sizes = range(1, largest + 1)
        return range(next((n for n in sizes if all(evaluate(each, {name: n}) for each in own)), 1), max(largest, 1) + 1)

    def expand(self, expression: str) -> str:
        text = re.sub(
            r"[A-Za-z_]\w*",
            lambda name: f"({self.expand(self._formulas[name[0]])})" if name[0] in self._formulas else name[0],
            expression,
        )
        return ast.unparse(ast.parse(re.sub("/+", "//", text))) if _names_in(text) else str(int(evaluate(text, {})))


@dataclass(frozen=True)
class _Interface:
    """What a worker needs of a definition."""

    code: Code
    inputs: dict[str, Any]  #: As in the file, scalars too.
    outputs: dict[str, Any]
    tensors: list[str]  #: The inputs that the harness passes by position.
    axes: dict[str, str]
    totals: dict[str, str]  #: For each array of offsets, the axis that is its last entry.
    generator: str | None
    recorded: list[tuple[dict[str, int], dict[str, tuple[str, str]]]]  #: Axes, and inputs by file and key.

    def arguments(self, tensors: tuple[Any, ...], keywords: Mapping[str, Any]) -> list[Any]:
        given = {**keywords, **dict(zip(self.tensors, tensors, strict=True))}
        for name in self.tensors:
            if self.inputs[name]["shape"] is None:
                given[name] = given[name].item()
            elif self.inputs[name].get("optional"):
                given[name] = given[name].clone()  # Some are scratch space.
        return [given[name] for name in self.inputs]

    def results(self, returned: Any) -> Any:
        return tuple(returned[name] for name in self.outputs) if isinstance(returned, dict) else returned

    def reference(self, *tensors: Any, **scalars: Any) -> Any:
        function = self.code.member("run")

        def run(*arguments: Any) -> Any:
            return self.results(function(*arguments))

        return run_in_one_precision(lambda _device: run, self.arguments(tensors, scalars))

    def solve(self, source: Code | Extension, entry: str, fills: bool, *tensors: Any, **keywords: Any) -> Any:
        function, arguments = source.member(entry), self.arguments(tensors, keywords)
        if not fills:
            return self.results(function(*arguments))
        outputs = keywords["out"]
        function(*arguments, *(outputs if isinstance(outputs, tuple | list) else [outputs]))
        return None

    def prepare(self, *tensors: Any, rng: np.random.Generator, **keywords: Any) -> list[Any]:
        raw = dict(zip(self.tensors, tensors, strict=True))
        sizes = {name: evaluate(formula, keywords) for name, formula in self.axes.items()}
        if self.generator is None:
            made = _serving.structured(rng, raw, sizes, {name: sizes[axis] for name, axis in self.totals.items()})
        else:
            with seeded(int(rng.integers(2**63))):
                made = self.code.member(self.generator)(sizes | keywords, torch.device("cpu"))
        for axes, files in self.recorded:
            if axes.items() <= sizes.items():
                load = importlib.import_module("safetensors.torch").load_file
                made |= {name: load(file)[key] for name, (file, key) in files.items()}
                break
        return [
            torch.as_tensor(made[name]).to(tensor.dtype) if name in made else tensor for name, tensor in raw.items()
        ]

    def judge_samples(self, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> bool:
        return _serving.is_possible_sample(dict(zip(self.tensors, inputs, strict=True)), outputs[0])


def _read_workloads(definition: Path, given: StrPath | None) -> list[dict[str, Any]]:
    """Without a file given, from where either project keeps them. Recorded inputs get absolute paths, or none."""
    definition = definition.absolute()
    in_trace_set = definition.parent.parent.parent / "workloads" / definition.parent.name / f"{definition.stem}.jsonl"
    usual = (path for path in (definition.with_name("workload.jsonl"), in_trace_set) if path.is_file())
    path = Path(given).absolute() if given is not None else next(usual, None)
    if path is None:
        return []
    lines = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    workloads = [line.get("workload", line) for line in lines]
    for source in (source for workload in workloads for source in workload["inputs"].values()):
        if source["type"] == "safetensors":
            places = (root / source["path"] for root in path.parents)
            source["path"] = next((str(place) for place in places if place.is_file()), None)
    return workloads


def _scalar_limit(name: str, dtype: str, workloads: list[dict[str, Any]]) -> Any:
    kind = bool if dtype == "bool" else int if "int" in dtype else float
    sources = (workload["inputs"].get(name, {}) for workload in workloads)
    values = sorted({kind(source["value"]) for source in sources if source.get("type") == "scalar"})
    return values or {bool: [False, True], int: [0], float: (0.01, 1.0)}[kind]


class JsonDefinition(Definition):
    def __init__(self, path: Path, workload_file: StrPath | None, options: dict[str, Any]) -> None:
        file = json.loads(path.read_text(encoding="utf-8-sig"))
        workloads = _read_workloads(path, workload_file)
        inputs, outputs, constraints = file["inputs"], file["outputs"], file.get("constraints") or []
        axes = _Axes(file["axes"], [*constraints, *_serving.CONDITIONS])
        generator = file.get("custom_inputs_entrypoint")
        # A definition's own generator makes its scalars too, so they travel as tensors.
        tensors = [name for name, spec in inputs.items() if spec["shape"] is not None or generator]
        scalars = {
            name: _scalar_limit(name, inputs[name]["dtype"], workloads) for name in inputs if name not in tensors
        }
        totals = {match[2]: match[1] for match in map(_TOTAL.fullmatch, constraints) if match}
        recorded = [(workload["axes"], _recorded_inputs(workload)) for workload in workloads]
        code = Code(file["reference"], f"{path.absolute()}:reference")
        code.member("run")
        self._interface = interface = _Interface(
            code, inputs, outputs, tensors, axes.all, totals, generator, [each for each in recorded if each[1]]
        )

        specs = {name: inputs[name] for name in tensors} | outputs
        self._shapes = [[axes.expand(axis) for axis in spec["shape"] or []] for spec in specs.values()]
        declared = list(map(declare, specs, (spec["dtype"] for spec in specs.values()), self._shapes))
        free = [name for name in axes.free if any(name in _names_in(axis) for shape in self._shapes for axis in shape)]
        self._defaults = {name: limit[0] for name, limit in scalars.items()}
        self.workloads = self._distinct(workloads, free)
        largest = {name: max((each[name] for each in self.workloads), default=_LARGEST_AXIS) for name in free}

        is_sampling = file.get("op_type") == "sampling" and "probs" in inputs
        needs_preparing = generator or totals or interface.recorded or _serving.knows(tensors)
        prepare = with_parameters(interface.prepare, tensors, dict.fromkeys(["rng", *free, *scalars]))
        defaults = {
            "name": re.sub(r"\W", "_", file["name"]),
            "prepare": prepare if needs_preparing else None,
            "judge": interface.judge_samples if is_sampling else None,
            "requires": axes.conditions,
            "limits": {name: axes.limit(name, size) for name, size in largest.items()} | scalars,
        }
        self.operation = operation(
            f"{', '.join(declared[: len(tensors)])} -> {', '.join(declared[len(tensors) :])}",
            array="torch",
            **defaults | options,
        )(with_parameters(interface.reference, tensors, self._defaults))

    def _distinct(self, workloads: list[dict[str, Any]], free: list[str]) -> list[dict[str, Any]]:
        found = []
        for workload in workloads:
            scalars = {
                name: workload["inputs"].get(name, {}).get("value", each) for name, each in self._defaults.items()
            }
            shape = {name: workload["axes"][name] for name in free} | scalars
            if shape not in found and all(shape[name] > 0 for name in free):
                found.append(shape)
        return sorted(found, key=self.elements)

    def kernel(self, solution: StrPath | None = None) -> Callable[..., Any]:
        """`solution` is a solution's JSON file, `file.py` with a function `run`, or `file.py::function`."""
        interface = self._interface
        source, entry, fills = (interface.code, "run", False) if solution is None else read_solution(str(solution))
        function = source.member(entry)  # It may compile an extension, which must not count as a hang.
        if fills is None:
            fills = _required_parameters(function) == len(interface.inputs) + len(interface.outputs)
        return with_parameters(
            functools.partial(interface.solve, source, entry, fills),
            interface.tensors,
            self._defaults | ({"out": None} if fills else {}),
        )


def _required_parameters(function: Callable[..., Any]) -> int:
    return sum(each.default is each.empty for each in inspect.signature(function).parameters.values())


def _recorded_inputs(workload: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """All of them or none, since offsets and indices go together."""
    sources = {name: each for name, each in workload["inputs"].items() if each["type"] == "safetensors"}
    files = {name: (each["path"], each["tensor_key"]) for name, each in sources.items()}
    return files if all(path for path, _ in files.values()) else {}
