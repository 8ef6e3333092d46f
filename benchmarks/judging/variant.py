"""What the lists of right and wrong kernels share. They run on the CPU, and round where a GPU kernel would."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch

Tensor = Any
Function = TypeVar("Function", bound=Callable[..., Tensor])

DTYPES = ("float32", "float16", "bfloat16")
HALVES = ("float16", "bfloat16")
LOG2_E = 1.4426950408889634


@dataclass(frozen=True)
class Variant:
    op: str  #: Of examples/declared.
    function: Callable[..., Tensor]
    wrong_in: tuple[str, ...]  #: The dtypes in which it is wrong.

    @property
    def name(self) -> str:
        return f"{self.op}_{self.function.__name__}"

    def __call__(self, *inputs: Tensor, **attributes: Any) -> Tensor:
        """A function leaves the last rounding, to the inputs' dtype, to this."""
        result = self.function(*inputs, **attributes)
        return result.to(inputs[0].dtype) if result.is_floating_point() else result


class Variants(list[Variant]):
    """Of one operation."""

    def __init__(self, op: str) -> None:
        super().__init__()
        self.op = op

    def right(self, function: Function) -> Function:
        return self.wrong_in()(function)

    def wrong(self, function: Function) -> Function:
        return self.wrong_in(*DTYPES)(function)

    def wrong_in(self, *dtypes: str) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.append(Variant(self.op, function, dtypes))
            return function

        return add


def serial_cumsum(x: Tensor) -> Tensor:
    """One float32 addition after another. PyTorch's own would hold the sum in float64."""
    return torch.from_numpy(np.cumsum(x.float().numpy(), -1, np.float32))


def serial_sum(x: Tensor) -> Tensor:
    return serial_cumsum(x)[..., -1:]


def blocks(x: Tensor, size: int, padding: float = 0.0) -> Tensor:
    """The last axis as two, of which the second has that size."""
    count = -(-x.shape[-1] // size)
    return torch.nn.functional.pad(x, (0, count * size - x.shape[-1]), value=padding).unflatten(-1, (count, size))


def unblocked(x: Tensor, like: Tensor) -> Tensor:
    return x.flatten(-2)[..., : like.shape[-1]]


def sum_by_lanes(x: Tensor, lanes: int) -> Tensor:
    """Each lane's own serial sum, of every `lanes`-th element."""
    return serial_sum(blocks(x, lanes).transpose(-1, -2))[..., 0]


def sum_in_own_dtype(x: Tensor, lanes: int) -> Tensor:
    """Each lane adds in the dtype of x, and the lanes are then added in float32."""
    first, *rest = blocks(x, lanes).unbind(-2)
    return sum(rest, first).float().sum(-1, keepdim=True)


def cut_to_tf32(x: Tensor) -> Tensor:
    return (x.float().contiguous().view(torch.int32) & -0x2000).view(torch.float32)
