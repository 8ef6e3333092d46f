"""What lockstep needs of NumPy, CuPy and PyTorch. The last two are imported only once an array of theirs appears."""

import contextlib
import functools
import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lockstep import _native

LIBRARY_NAMES = ("numpy", "torch", "cupy")


class NumPy:
    """Arrays and dtypes are the library's own."""

    name = "numpy"

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.name)
        self.array_type: type = np.ndarray
        # To what the extension module takes, where that is not the array itself.
        self.export: Callable[[Any], Any] | None = None

    def dtype(self, name: str) -> Any:
        return np.dtype(name)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        """On the device of `like`."""
        return np.empty(shape, dtype)

    def empty_with_indices(self, like: Any, shape: Sequence[int], index_dtype: str) -> tuple[Any, Any]:
        return self.empty(like, shape, like.dtype), self.empty(like, shape, self.dtype(index_dtype))

    def workspace(self, like: Any, size: int) -> Any:
        return self.empty(like, (size,), self.dtype("uint8"))

    def empty_on(self, on_gpu: bool, shape: Sequence[int], dtype: Any) -> Any:
        return self.module.empty(shape, dtype)

    def from_host(self, like: Any, host: np.ndarray) -> Any:
        return host

    def to_host(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False)

    def dense(self, array: Any) -> Any:
        """The same values in row-major order without gaps; `array` itself if it is so already."""
        return np.require(array, array.dtype.newbyteorder("="), ("C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"))

    def has_dense_rows(self, matrix: Any) -> bool:
        between_rows, between_columns = matrix.strides
        is_plain = matrix.dtype.isnative and getattr(matrix.flags, "aligned", True)
        return bool(
            is_plain
            and between_columns == matrix.itemsize
            and between_rows >= 0
            and between_rows % matrix.itemsize == 0
        )

    def stream(self, like: Any) -> int:
        return 0

    def on_stream(self, stream: int) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def needs_gradient(self, array: Any) -> bool:
        return False


class CuPy(NumPy):
    name = "cupy"

    def __init__(self) -> None:
        super().__init__()
        self.array_type = self.module.ndarray
        # -1 asks for no synchronisation, since the kernels go on the array's own stream.
        self.export = operator.methodcaller("__dlpack__", stream=-1)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        with like.device:
            return self.module.empty(shape, dtype)

    def from_host(self, like: Any, host: np.ndarray) -> Any:
        with like.device:
            return self.module.asarray(host)

    def to_host(self, array: Any) -> np.ndarray:
        return np.asarray(array.get())

    def dense(self, array: Any) -> Any:
        return array if array.flags.c_contiguous else array.copy(order="C")

    def stream(self, like: Any) -> int:
        return int(self.module.cuda.get_current_stream(like.device.id).ptr)

    def on_stream(self, stream: int) -> Any:
        return self.module.cuda.ExternalStream(stream)


class Torch(NumPy):
    name = "torch"

    def __init__(self) -> None:
        super().__init__()
        self.array_type = self.module.Tensor
        if not _native.lends_arrays(self.array_type):
            # Several times quicker than `__dlpack__`, which also refuses tensors that need a gradient.
            self.export = self.module.utils.dlpack.to_dlpack

    def dtype(self, name: str) -> Any:
        return getattr(self.module, name)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        # PyTorch parses separate sizes faster than a tuple of them.
        return like.new_empty(*shape, dtype=dtype) if shape else like.new_empty((), dtype=dtype)

    def empty_with_indices(self, like: Any, shape: Sequence[int], index_dtype: str) -> tuple[Any, Any]:
        values = like.new_empty(*shape)
        return values, self.module.empty_like(values, dtype=getattr(self.module, index_dtype))

    def empty_on(self, on_gpu: bool, shape: Sequence[int], dtype: Any) -> Any:
        return self.module.empty(shape, dtype=dtype, device="cuda" if on_gpu else "cpu")

    def from_host(self, like: Any, host: np.ndarray) -> Any:
        return self.module.tensor(host, device=like.device)

    def to_host(self, array: Any) -> np.ndarray:
        """NumPy has no bfloat16, which therefore comes back as its bits."""
        bits = array.view(self.module.int16) if array.dtype == self.module.bfloat16 else array
        return np.asarray(bits.numpy(force=True))

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def dense(self, array: Any) -> Any:
        # DLPack knows nothing of a lazy conjugate or negation.
        return array.contiguous().resolve_conj().resolve_neg()

    def has_dense_rows(self, matrix: Any) -> bool:
        return bool((matrix.is_contiguous() or matrix.stride(1) == 1) and not matrix.is_neg())

    def stream(self, like: Any) -> int:
        return int(self.module._C._cuda_getCurrentRawStream(like.get_device())) if like.is_cuda else 0

    def on_stream(self, stream: int) -> Any:
        return self.module.cuda.stream(self.module.cuda.ExternalStream(stream))

    def needs_gradient(self, array: Any) -> bool:
        return bool(array.requires_grad and self.module.is_grad_enabled())


Library = NumPy


@functools.cache
def library_named(name: str) -> Library:
    return {"numpy": NumPy, "torch": Torch, "cupy": CuPy}[name]()


_by_type: dict[type, Library] = {}


def library_of(array: Any) -> Library:
    kind = type(array)
    if kind not in _by_type:
        names = (base.__module__.partition(".")[0] for base in kind.__mro__)
        libraries = (library_named(name) for name in names if name in LIBRARY_NAMES)
        found = next((library for library in libraries if isinstance(array, library.array_type)), None)
        if found is None:
            raise TypeError(f"expected a PyTorch, CuPy or NumPy array, not {kind.__qualname__}")
        _by_type[kind] = found
    return _by_type[kind]


def dtype_name(dtype: Any) -> str:
    """From a name, or any of the libraries' dtypes."""
    if isinstance(dtype, str):
        return dtype
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name
