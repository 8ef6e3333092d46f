"""Finds the axes of a KernelBench problem, which states only one size, by running it on tensors without data."""

import ast
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

#: From sizes by name to the extents of all inputs and outputs in one row, or None if the problem does not run so.
Measure = Callable[[Mapping[str, int]], list[int] | None]

# Every stride up to 16 divides it.
_FAR = 720720


@dataclass(frozen=True)
class Extent:
    """`(scale * axis + offset) // stride`, as slices, convolutions and pools give."""

    axis: str
    scale: int
    offset: int
    stride: int

    def at(self, size: int) -> int:
        return (self.scale * size + self.offset) // self.stride

    def __str__(self) -> str:
        text = self.axis if self.scale == 1 else f"{self.scale} * {self.axis}"
        if self.offset:
            text += f" {'+' if self.offset > 0 else '-'} {abs(self.offset)}"
        return text if self.stride == 1 else ast.unparse(ast.parse(f"({text}) // {self.stride}"))


@dataclass(frozen=True)
class Axis:
    constants: tuple[str, ...]  #: Those of the file that it sets. The first gives it its name.
    smallest: int
    stated: int


class SizeNamer(ast.NodeTransformer):
    """Replaces each integer that a module's top level assigns with `_sizes[name]`, and collects their values."""

    def __init__(self) -> None:
        self.sizes: dict[str, int] = {}

    def visit_Module(self, node: ast.Module) -> ast.Module:
        for statement in node.body:
            if isinstance(statement, ast.Assign):
                statement.value = self._named(statement.targets[0], statement.value)
        return ast.fix_missing_locations(node)

    def _named(self, target: ast.expr, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Tuple | ast.List):
            if isinstance(target, ast.Name):
                target = ast.Tuple([ast.Name(f"{target.id}_{i}") for i in range(len(value.elts))])
            if isinstance(target, ast.Tuple) and len(target.elts) == len(value.elts):
                value.elts = list(map(self._named, target.elts, value.elts))
            return value
        is_arithmetic = all(isinstance(node, ast.Constant | ast.BinOp | ast.operator) for node in ast.walk(value))
        if not is_arithmetic or not isinstance(target, ast.Name) or target.id in self.sizes:
            return value
        size = eval(ast.unparse(value))
        if type(size) is not int or size < 2:
            return value
        self.sizes[target.id] = size
        return ast.parse(f"_sizes[{target.id!r}]", mode="eval").body


def _fit(name: str, stated: int, measure: Callable[[int], list[int] | None]) -> dict[int, Extent] | None:
    """For the extents that follow one axis, by their place."""
    near, far = measure(stated), measure(stated + _FAR)
    if near is None or far is None or len(near) != len(far):
        return None
    slopes = {place: Fraction(b - a, _FAR) for place, (a, b) in enumerate(zip(near, far, strict=True)) if a != b}
    period = max((slope.denominator for slope in slopes.values()), default=1)
    if period > 16:
        return None
    samples = {size: measure(size) for size in range(stated, stated + period + 1)}
    extents = {}
    for place, slope in slopes.items():
        lowest = near[place] * slope.denominator - slope.numerator * stated
        candidates = (Extent(name, slope.numerator, lowest + i, slope.denominator) for i in range(slope.denominator))
        fitting = (
            extent
            for extent in candidates
            if all(row is not None and row[place] == extent.at(size) for size, row in samples.items())
        )
        if (extent := next(fitting, None)) is None:
            return None
        extents[place] = extent
    return extents


def _ascending(stated: int) -> Iterator[int]:
    return itertools.takewhile(lambda size: size < stated, itertools.chain(range(1, 16), (2**i for i in range(4, 63))))


class Shapes:
    """The axes that can vary, and each extent as a number or a formula. A size that fits no formula stays as stated."""

    def __init__(self, stated: Mapping[str, int], measure: Measure, extents: list[int]) -> None:
        self._stated, self._measure = stated, measure
        self.axes: dict[str, Axis] = {}
        self.extents: list[int | Extent] = list(extents)
        stuck = [name for name in stated if not self._try_axis((name,))]
        # Two sizes may have to be equal, as for broadcasting.
        for size in dict.fromkeys(stated[name] for name in stuck):
            if len(equal := tuple(name for name in stuck if stated[name] == size)) > 1:
                self._try_axis(equal)

    def constants(self, sizes: Mapping[str, int]) -> dict[str, int]:
        return {constant: sizes[name] for name, axis in self.axes.items() for constant in axis.constants}

    def _try_axis(self, constants: tuple[str, ...]) -> bool:
        name, stated = constants[0], self._stated[constants[0]]
        fitted = _fit(name, stated, lambda size: self._measure(dict.fromkeys(constants, size)))
        if fitted is None or any(isinstance(self.extents[place], Extent) for place in fitted):
            return False
        if not fitted:
            return True
        extents = [fitted.get(place, extent) for place, extent in enumerate(self.extents)]
        # With the other axes at their smallest, since a normalisation needs two elements among them all.
        sizes = {other: axis.smallest for other, axis in self.axes.items()}
        for size in _ascending(stated):
            sizes[name] = size
            expected = [each.at(sizes[each.axis]) if isinstance(each, Extent) else each for each in extents]
            if self._measure(self.constants(sizes) | dict.fromkeys(constants, size)) == expected and 0 not in expected:
                self.axes[name], self.extents = Axis(constants, size, stated), extents
                return True
        return False
