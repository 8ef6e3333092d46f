from collections.abc import Callable, Sequence
from typing import Any

VERSION: str
HAS_CUDA: bool
DTYPES: list[str]
NAMED_DTYPES: list[str]
BUILT_IN: list[str]

def call(
    op: str,
    algorithm: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    attributes: dict[str, Any],
    status: Any,
    stream: int,
    library: object,
    /,
) -> str | None: ...
def device_status_message(status: int, /) -> str: ...
def lends_arrays(array_type: type, /) -> bool: ...
def serve(load: Callable[[str, str], object], /) -> None: ...
def view(address: int, dtype: str, shape: list[int], strides: list[int], library: str, on_gpu: bool, /) -> Any: ...
def check_declaration(op: str, json: str, /) -> None: ...
def check_case(line: str, folder: str, /) -> None: ...
def declare(description: str, code: object, /) -> None: ...
def schema_of(op: str, /) -> dict[str, Any]: ...
def load_case(
    line: str, folder: str, /
) -> tuple[dict[str, Any], list[tuple[str, list[int], list[int], bytearray]]]: ...
def launch_ptx(
    text: str,
    kernel: str,
    grid: Sequence[int],
    block: Sequence[int],
    shared_bytes: int,
    arguments: Sequence[bytes],
    buffers: Sequence[tuple[int, int, str]],
    /,
) -> None: ...
