"""What lockstep needs of NumPy, CuPy and PyTorch. The last two are imported only once an array of theirs appears."""

import contextlib
import functools
import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

import numpy as np

from lockstep import _native

LibraryName = Literal["numpy", "torch", "cupy", "jax"]
LIBRARY_NAMES = get_args(LibraryName)
NARROW_FLOATS = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
WITH_NARROW_FLOATS = ("torch", "jax")


def _refuse_masked(array: Any) -> None:
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise TypeError("the kernels know no masks; pass the masked array's filled() or compressed()")


class NumPy:
    """Arrays and dtypes are the library's own."""

    name = "numpy"

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.name)
        self.array_type: Any = np.ndarray
        # To what the extension module takes, where that is not the array itself.
        self.export: Callable[[Any], Any] | None = None

    def dtype(self, name: str) -> Any:
        return np.dtype(name)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        """On the device of `like`."""
        return np.empty(shape, dtype)

    def workspace(self, like: Any, size: int) -> Any:
        return self.empty(like, (size,), self.dtype("uint8"))

    def empty_on(self, on_gpu: bool, shape: Sequence[int], dtype: Any) -> Any:
        return self.module.empty(shape, dtype)

    def from_host(self, like: Any, host: np.ndarray) -> Any:
        """It does not wait for the GPU."""
        return host

    def from_bytes(self, dtype: str, shape: Sequence[int], data: bytearray) -> Any:
        """On the host. It shares the bytes."""
        return np.frombuffer(data, dtype).reshape(shape)

    def strided(self, flat: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
        """A view. The strides count elements."""
        if not flat.size:
            return flat.reshape(shape)
        return self.module.lib.stride_tricks.as_strided(flat, shape, [stride * flat.itemsize for stride in strides])

    def to_device(self, array: Any) -> Any:
        """From `from_bytes` to the current GPU."""
        return array

    def to_host(self, array: Any) -> np.ndarray:
        _refuse_masked(array)
        return np.asarray(array)

    def as_input(self, view: Any) -> Any:
        """What a tested function gets for a view of a buffer."""
        return view

    def finished(self, result: Any) -> Any:
        """What a tested function returned, once all work that is not on the harness's stream is done."""
        return result

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False)

    def dense(self, array: Any) -> Any:
        """The same values in row-major order without gaps; `array` itself if it is so already."""
        _refuse_masked(array)
        return np.require(array, array.dtype.newbyteorder("="), ("C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"))

    def has_dense_rows(self, matrix: Any) -> bool:
        between_rows, between_columns = matrix.strides
        is_plain = type(matrix) is self.array_type and matrix.dtype.isnative and getattr(matrix.flags, "aligned", True)
        return bool(
            is_plain
            and between_columns == matrix.itemsize
            and between_rows >= 0
            and between_rows % matrix.itemsize == 0
        )

    def is_on_gpu(self, array: Any) -> bool:
        return False

    def stream(self, like: Any) -> int:
        return 0

    def on_stream(self, stream: int) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def on_device(self, like: Any) -> contextlib.AbstractContextManager[Any]:
        """Within it, the library computes on the device of `like`."""
        return contextlib.nullcontext()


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

    def to_device(self, array: Any) -> Any:
        return self.module.asarray(array)

    def to_host(self, array: Any) -> np.ndarray:
        return np.asarray(array.get())

    def cast(self, array: Any, dtype: Any) -> Any:
        with array.device:
            return array.astype(dtype, copy=False)

    def dense(self, array: Any) -> Any:
        if array.flags.c_contiguous:
            return array
        with array.device:
            return array.copy(order="C")

    def on_device(self, like: Any) -> Any:
        return like.device

    def is_on_gpu(self, array: Any) -> bool:
        return True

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

    def empty_on(self, on_gpu: bool, shape: Sequence[int], dtype: Any) -> Any:
        return self.module.empty(shape, dtype=dtype, device="cuda" if on_gpu else "cpu")

    def from_host(self, like: Any, host: np.ndarray) -> Any:
        tensor = self.module.tensor(host, device="cpu")
        if not like.is_cuda:
            return tensor
        if self.module.cuda.is_current_stream_capturing():
            raise ValueError("a CUDA graph cannot hold numbers or lists; pass tensors on the GPU")
        # A copy from pageable memory would wait for the stream.
        return tensor.pin_memory().to(like.device, non_blocking=True)

    def from_bytes(self, dtype: str, shape: Sequence[int], data: bytearray) -> Any:
        if not data:
            return self.module.empty(shape, dtype=self.dtype(dtype), device="cpu")
        return self.module.frombuffer(data, dtype=self.dtype(dtype)).reshape(shape)

    def strided(self, flat: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
        return flat.as_strided(shape, strides)

    def to_device(self, array: Any) -> Any:
        return array.cuda()

    def to_host(self, array: Any) -> np.ndarray:
        """NumPy has neither bfloat16 nor float8, which therefore come back as their bits."""
        bits = array
        if dtype_name(array.dtype) in NARROW_FLOATS:
            bits = array.detach().view(self.module.int16 if array.itemsize == 2 else self.module.uint8)
        return np.asarray(bits.numpy(force=True))

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def dense(self, array: Any) -> Any:
        if self.is_wrapper(array):
            raise TypeError(f"a {type(array).__name__} has no memory of its own; pass a plain tensor")
        # DLPack knows nothing of a lazy conjugate or negation.
        return array.contiguous().resolve_conj().resolve_neg()

    def has_dense_rows(self, matrix: Any) -> bool:
        return bool((matrix.is_contiguous() or matrix.stride(1) == 1) and not matrix.is_neg())

    def is_on_gpu(self, array: Any) -> bool:
        return bool(array.is_cuda)

    def stream(self, like: Any) -> int:
        return int(self.module._C._cuda_getCurrentRawStream(like.get_device())) if like.is_cuda else 0

    def on_stream(self, stream: int) -> Any:
        return self.module.cuda.stream(self.module.cuda.ExternalStream(stream))

    def is_wrapper(self, array: Any) -> bool:
        """Such as a fake, masked or distributed tensor."""
        kind: Any = type(array)
        return kind is not self.array_type and kind.__torch_dispatch__ is not self.module.Tensor.__torch_dispatch__


class Jax(NumPy):
    """For tested functions only. Its arrays cannot be written to, so buffers are NumPy's and inputs are copies."""

    name = "jax"

    def __init__(self) -> None:
        super().__init__()
        self._jax, self.module = self.module, np
        self.array_type = self._jax.Array

    def keeps(self, dtype: str) -> bool:
        """Unless told otherwise, it cuts 64 bits to 32."""
        return bool(self._jax.dtypes.canonicalize_dtype(dtype).name == dtype)

    def as_input(self, view: Any) -> Any:
        return self._jax.device_put(view.copy()).block_until_ready()

    def finished(self, result: Any) -> Any:
        return self._jax.block_until_ready(result)


Library = NumPy


@functools.cache
def library_named(name: str) -> Library:
    return {"numpy": NumPy, "torch": Torch, "cupy": CuPy, "jax": Jax}[name]()


_by_type: dict[type, Library] = {}


def library_of(array: Any) -> Library:
    kind = type(array)
    if kind not in _by_type:
        names = (base.__module__.partition(".")[0] for base in kind.__mro__)
        libraries = (library_named(name) for name in names if name in ("numpy", "torch", "cupy"))
        found = next((library for library in libraries if isinstance(array, library.array_type)), None)
        if found is None:
            raise TypeError(f"expected a PyTorch, JAX, CuPy or NumPy array, not {kind.__qualname__}")
        _by_type[kind] = found
    return _by_type[kind]


def dtype_name(dtype: Any) -> str:
    """From a name, or any of the libraries' dtypes."""
    if isinstance(dtype, str):
        return dtype
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name
