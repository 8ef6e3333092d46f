from collections.abc import Callable
from typing import Any

VERSION: str
DTYPES: list[str]

def call(
    op: str,
    algorithm: str,
    inputs: list[Any],
    outputs: list[Any],
    attributes: dict[str, Any],
    status: Any,
    stream: int,
    allocate: Callable[[int], Any],
    /,
) -> str | None: ...
def device_status_message(status: int, /) -> str: ...
def serve(load: Callable[[str, bool], object], /) -> None: ...
def view(address: int, dtype: str, shape: list[int], row_stride: int, library: str, on_gpu: bool, /) -> Any: ...
def check_declaration(op: str, json: str, /) -> None: ...
def check_case(line: str, folder: str, /) -> None: ...
