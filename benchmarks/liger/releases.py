"""Fuzzes releases of liger-kernel from before and after a fix. docs/gradients.md has the result."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RELEASES = {
    "cross_entropy_backward": ["0.5.8", "0.5.9"],
    "rope": ["0.5.2", "0.5.3"],
    "layer_norm": ["0.5.3", "0.5.4", "0.6.3"],
    "layer_norm_backward": ["0.6.3", "0.6.4"],
    "rms_norm_backward": ["0.6.4", "0.6.5"],
}


def install(release: str, folder: Path) -> None:
    if not (folder / release).is_dir():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", f"--target={folder / release}"]
        subprocess.run([*pip, f"liger-kernel=={release}"], check=True)


def fuzz(op: str, release: str, folder: Path, flags: list[str]) -> str:
    path = os.pathsep.join(filter(None, [str(folder / release), os.environ.get("PYTHONPATH")]))
    log = folder / f"{op}-{release}.log"
    words = [f"--impl={Path(__file__).with_name('operations.py')}", f"--op={op}", f"--out={log.with_suffix('')}"]
    with log.open("w") as stream:
        result = subprocess.run(
            [sys.executable, "-m", "lockstep", "fuzz", "--stop-at-first", *words, *flags],
            env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
            stdout=stream,
            stderr=subprocess.STDOUT,
        )
    return f"{op:24}{release:8}exit {result.returncode}  {log.read_text().strip().splitlines()[-1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to lockstep fuzz.")
    parser.add_argument("folder", type=Path, help="for the releases, the logs and the failing cases")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments, flags = parser.parse_known_args()
    folder = arguments.folder.absolute()
    runs = [(op, release) for op in RELEASES for release in RELEASES[op]]
    for _, release in runs:
        install(release, folder)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for line in pool.map(lambda run: fuzz(run[0], run[1], folder, flags), runs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
