"""Runs a reference in the precision of its inputs, whatever dtypes its code names."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
# From here on, a GPU is worth the copies.
_GPU_ELEMENTS = 2**22
_CASTS = (torch.Tensor.half, torch.Tensor.bfloat16, torch.Tensor.float, torch.Tensor.double)


class _OneDtype(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """A cast to float8 stays: that is quantisation, and so part of what is computed."""

    def __init__(self, dtype: Any) -> None:
        super().__init__()
        self._dtype = dtype

    def _replaced(self, value: Any) -> Any:
        return self._dtype if isinstance(value, torch.dtype) and value in _FLOATS else value

    def __torch_function__(self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        keywords = keywords or {}
        if function in _CASTS:
            return arguments[0].to(self._dtype)
        if function is torch.Tensor.view:  # With a dtype, it reads bits.
            return function(*arguments, **keywords)
        return function(*map(self._replaced, arguments), **{key: self._replaced(keywords[key]) for key in keywords})


def precision_of(inputs: Sequence[Any]) -> Any:
    return next((each.dtype for each in inputs if torch.is_tensor(each) and each.dtype in _FLOATS), torch.float64)


def run_in_one_precision(function_on: Callable[[Any], Callable[..., Any]], inputs: Sequence[Any]) -> Any:
    """`function_on(device)` gives the reference. Its inputs and results lie in host memory."""
    is_large = sum(each.numel() for each in inputs if torch.is_tensor(each)) >= _GPU_ELEMENTS
    device = torch.device("cuda" if is_large and torch.cuda.is_available() else "cpu")
    function = function_on(device)
    with torch.no_grad(), _OneDtype(precision_of(inputs)):
        result = function(*(each.to(device) if torch.is_tensor(each) else each for each in inputs))
    return tuple(torch.as_tensor(each).cpu() for each in as_list(result))


def as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Within it, code draws the same numbers on the host, also while the harness has made float64 the default."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_default_dtype(default)
