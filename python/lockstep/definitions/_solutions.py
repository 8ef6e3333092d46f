"""Solutions to JSON definitions: a Python file, or a JSON file that holds the sources."""

import functools
import hashlib
import importlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lockstep.definitions._code import Code


@dataclass(frozen=True)
class Extension:
    """C++ or CUDA sources with PyTorch's bindings, which PyTorch builds once and keeps."""

    folder: Path
    options: str  #: The solution's `compile_options`, as JSON.

    def member(self, name: str) -> Any:
        return getattr(_built(self), name)


@functools.cache
def _built(extension: Extension) -> Any:
    options = json.loads(extension.options) or {}
    try:
        return importlib.import_module("torch.utils.cpp_extension").load(
            f"solution_{extension.folder.name}",
            sorted(str(path) for path in extension.folder.rglob("*") if path.suffix in (".c", ".cc", ".cpp", ".cu")),
            extra_cflags=options.get("cflags"),
            extra_cuda_cflags=options.get("cuda_cflags"),
            extra_ldflags=options.get("ld_flags"),
            extra_include_paths=[str(extension.folder)],
        )
    except (RuntimeError, OSError, ImportError) as error:
        raise ValueError(f"the solution does not build: {error}") from error


def _unpack(sources: list[dict[str, str]]) -> Path:
    """Writes a solution's files into a folder named after their content, so that builds are kept and replays work."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "lockstep" / "solutions" / hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]
    for source in sources:
        path = folder / source["path"]
        if not path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"the solution's file {source['path']} lies outside its folder")
        if not path.is_file() or path.read_bytes() != source["content"].encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source["content"].encode())
    return folder


def read_solution(solution: str) -> tuple[Code | Extension, str, bool | None]:
    """Its code, its function's name, and whether that fills its outputs, if it says."""
    file, _, entry = solution.partition("::")
    if not file.endswith(".json"):
        return Code.read(Path(file)), entry or "run", None
    try:
        described = json.loads(Path(file).read_text(encoding="utf-8-sig"))
        spec = described["spec"]
        main, _, entry = spec["entry_point"].partition("::")
        sources = described["sources"]
        for source in sources:
            if source.get("content") is None:
                source["content"] = (Path(file).parent / source["path"]).read_text(encoding="utf-8")
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise ValueError(f"{file} is not a solution: {error!r}") from error
    folder, fills = _unpack(sources), spec.get("destination_passing_style", True)
    if main.endswith(".py"):
        return Code.read(folder / main), entry, fills
    # SOL-ExecBench lists languages, and binds with PyTorch. FlashInfer-Bench's default is TVM's FFI.
    if (spec.get("binding") or ("torch" if "languages" in spec else "tvm-ffi")) != "torch":
        raise ValueError(f"{file}: only C++ with PyTorch's bindings is built; call any other from a Python file")
    return Extension(folder, json.dumps(spec.get("compile_options"))), entry, fills
