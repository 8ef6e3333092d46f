"""The host's time for one call of `lockstep.topk`, beside `torch.topk` and the two allocations that both must make.

A call on no rows leaves out the launch. Without a GPU, all calls are on no rows.
"""

import statistics
import time
from collections.abc import Callable

import torch

import lockstep

# Few enough that the GPU's queue of launches never fills, which would make the host wait.
CALLS = 200


def microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(50):
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        times.append((time.perf_counter() - start) / CALLS * 1e6)
    return statistics.median(times)


def main() -> None:
    on_gpu = torch.cuda.is_available()
    x = torch.randn(8 if on_gpu else 0, 256, device="cuda" if on_gpu else "cpu")
    no_rows = x[:0]
    shape = (len(x), 8)
    calls: dict[str, Callable[[], object]] = {
        "lockstep.topk": lambda: lockstep.topk(x, 8),
        "  with no launch": lambda: lockstep.topk(no_rows, 8),
        "torch.topk": lambda: torch.topk(x, 8),
        "two allocations": lambda: (x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)),
    }
    print(torch.cuda.get_device_name() if on_gpu else "no GPU")
    for name, call in calls.items():
        print(f"{name:<16} {microseconds(call):6.1f} us")


if __name__ == "__main__":
    main()
