"""Stands in for Triton's driver in a worker, so that its kernels are compiled without a GPU and interpreted."""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget

from lockstep import _native

# The last architecture for which Triton multiplies matrices without wgmma. It has float8.
_TARGET = GPUTarget("cuda", 89, 32)
_PROPERTIES = {"max_shared_mem": 232448, "max_num_regs": 65536, "multiprocessor_count": 4, "warpSize": 32}
_FLOATS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32, "fp64": torch.float64}


def _flattened(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(kind, tuple):
        for i, pair in enumerate(zip(kind, value, strict=True)):
            yield from _flattened(f"{name}[{i}]", *pair)
    elif kind != "constexpr":
        yield name, kind, value


def _packed(kind: str, value: Any) -> bytes:
    if kind in _FLOATS:
        return bytes(torch.tensor([value], dtype=_FLOATS[kind]).view(torch.uint8).tolist())
    if kind.startswith("tensordesc"):
        return b""  # The launch then says that it cannot pass it.
    return struct.pack("Q", int(value.data_ptr() if hasattr(value, "data_ptr") else value or 0) % 2**64)


class _Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = source.signature
        self._metadata = metadata

    def __call__(self, x: int, y: int, z: int, _stream: int, ptx: str, *rest: Any) -> None:
        if x * y * z == 0:
            return
        # Triton's own metadata and hooks come first.
        given = zip(self._signature.items(), rest[4:], strict=True)
        arguments = [each for (name, kind), value in given for each in _flattened(name, kind, value)]
        scratch = torch.zeros(x * y * z * getattr(self._metadata, "global_scratch_size", 0), dtype=torch.uint8)
        arguments += [("the scratch memory", "*u8", scratch), ("the profile", "*u8", None)]
        # triton.reinterpret wraps a tensor.
        tensors = [(name, getattr(value, "base", value)) for name, _, value in arguments if hasattr(value, "data_ptr")]
        storages = [(name, tensor.untyped_storage()) for name, tensor in tensors]
        _native.launch_ptx(
            ptx,
            self._metadata.name,
            (x, y, z),
            (32 * self._metadata.num_warps, 1, 1),
            self._metadata.shared,
            [_packed(kind, value) for _, kind, value in arguments],
            [(storage.data_ptr(), storage.nbytes(), name) for name, storage in storages],
        )


class _Driver:
    launcher_cls = _Launcher

    def __init__(self) -> None:
        self.utils = self

    def get_current_target(self) -> Any:
        return _TARGET

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int | None = None) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cpu")

    def get_device_properties(self, _device: int) -> dict[str, int]:
        return _PROPERTIES

    def load_binary(self, _name: str, ptx: bytes, _shared: int, _device: int) -> tuple[Any, ...]:
        """A module, a function, its registers and spills, and its most threads."""
        return True, ptx.decode(), 32, 0, 1024

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """An autotuner's every configuration runs once, with the checks, and the first wins."""

        def run_once(call: Callable[[], None], quantiles: Sequence[float], **_: Any) -> list[float]:
            call()
            return [1.0] * len(quantiles)

        return run_once


class _HostAsGpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Code that asks for a GPU's tensors gets the host's, and is told that they are a GPU's."""

    def __torch_function__(self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        keywords = dict(keywords or {})
        if function == torch.Tensor.is_cuda.__get__:
            return True
        if function is torch.Tensor.cuda:
            return arguments[0]
        if function is torch.Tensor.to:
            arguments = ["cpu" if _is_gpu(each) else each for each in arguments]
        if _is_gpu(keywords.get("device")):
            keywords["device"] = "cpu"
        return function(*arguments, **keywords)


def _is_gpu(device: Any) -> bool:
    return isinstance(device, str | torch.device) and str(device).startswith("cuda")


def _keep_ptx(_backend: Any, stages: dict[str, Any], *_: Any) -> None:
    stages["cubin"] = lambda ptx, _metadata: ptx.encode()


def use_interpreter() -> None:
    """For good. The last stage of compiling passes the PTX on as it is, so these kernels get a cache of their own."""
    triton.knobs.cache.dir += "/lockstep-ptx"
    triton.knobs.runtime.interpret = False
    triton.knobs.runtime.add_stages_inspection_hook = _keep_ptx
    triton.runtime.driver.set_active(_Driver())
    _HostAsGpu().__enter__()
