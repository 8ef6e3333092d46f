"""Times everyday calls by the wall clock, through PyTorch and through lockstep.torch, and writes a CSV. It needs a GPU.

PyTorch's time is the median over 61 batches of calls, each of which ends with one synchronisation. Each batch is
followed by one of ours, and our time is PyTorch's times the median of those pairs' ratios. The column `forced` takes
lockstep's kernels at any size, and so shows where lockstep.torch should begin to.
"""

import csv
import functools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch

import lockstep.torch

Call = Callable[[Any], object]
BATCH_SECONDS = 0.002


def scores(*shape: int, dtype: Any = torch.float32, grad: bool = False) -> Any:
    return torch.randn(shape, device="cuda").to(dtype).requires_grad_(grad)


def bound(name: str, *arguments: Any, **keywords: Any) -> Call:
    return lambda module: getattr(module, name)(*arguments, **keywords)


def with_backward(call: Call, inputs: list[Any]) -> Call:
    def output(module: Any) -> Any:
        result = call(module)
        return result[0] if isinstance(result, tuple) else result

    upstream = torch.ones_like(output(torch))
    return lambda module: torch.autograd.grad(output(module), inputs, upstream)


def route(x: Any, w: Any, module: Any) -> Any:
    return module.topk((x @ w).softmax(-1), 8).values


def selections() -> Iterator[tuple[str, Call]]:
    shapes = [(1, 1, 1), (1, 100, 5), (32, 1000, 5), (64, 8, 2), (4096, 64, 8), (16384, 256, 8), (1, 32_000, 50)]
    shapes += [(1, 131_072, 50), (64, 131_072, 50), (32, 32_768, 2048), (1024, 10_000, 10), (1, 10**7, 1000)]
    for rows, cols, k in [*shapes, (128, 512, 1), (128, 1024, 1), (128, 4096, 1), (1024, 1024, 512)]:
        yield f"topk {k} of {rows} x {cols}", bound("topk", scores(rows, cols), k)
    yield "topk 50 of 8 x 128256 bfloat16", bound("topk", scores(8, 128_256, dtype=torch.bfloat16), 50)
    for rows, cols in [(64, 16), (512, 512), (4096, 1024)]:
        yield f"topk 8 of {rows} x {cols} along dim 0", bound("topk", scores(rows, cols), 8, 0)
    for rows, cols in [(4096, 64), (4096, 256), (16384, 256), (65536, 256), (64, 131_072)]:
        x = scores(rows, cols, grad=True)
        yield f"topk 8 of {rows} x {cols} with gradient", bound("topk", x, 8)
        yield f"topk 8 of {rows} x {cols} and backward", with_backward(bound("topk", x, 8), [x])
    x, w = scores(16384, 512, dtype=torch.bfloat16, grad=True), scores(512, 256, dtype=torch.bfloat16, grad=True)
    yield "router 16384 x 256 and backward", with_backward(functools.partial(route, x, w), [x, w])


def sorts() -> Iterator[tuple[str, Call]]:
    shapes = [(1, 10), (1, 4096), (1, 131_072), (1, 10**6), (1, 10**7), (4096, 64), (65536, 64), (256, 1024)]
    for rows, cols in [*shapes, (4096, 1024), (512, 4096), (128, 32_000), (16, 131_072)]:
        yield f"sort {rows} x {cols}", bound("sort", scores(rows, cols), descending=True)
    for count in (32_768, 4 * 10**6):
        yield f"argsort {count} int64", bound("argsort", torch.randint(256, (count,), device="cuda"), stable=True)
    yield "sort 64 x 32000 bfloat16", bound("sort", scores(64, 32_000, dtype=torch.bfloat16))


def searches() -> Iterator[tuple[str, Call]]:
    for table, queries in [(10, 1), (1000, 1000), (10**6, 10**5), (1000, 10**6), (10**6, 10**6), (1000, 10**7)]:
        yield f"searchsorted {queries} in {table}", bound("searchsorted", scores(table).sort()[0], scores(queries))
    for rows in (4096, 65536):
        yield f"searchsorted {rows} x 128 in 64", bound("searchsorted", scores(rows, 64).sort()[0], scores(rows, 128))
    for edges, count in [(16, 10**5), (4, 4 * 10**6), (255, 4 * 10**6), (16, 3 * 10**7)]:
        yield f"bucketize {count} in {edges}", bound("bucketize", scores(count), scores(edges).sort()[0])


def joins() -> Iterator[tuple[str, Call]]:
    for count, rows, cols in [(2, 1, 1), (2, 256, 512), (2, 8192, 2048), (3, 2**22, 1), (26, 65536, 16), (1000, 64, 4)]:
        yield f"cat {count} of {rows} x {cols}", bound("cat", [scores(rows, cols) for _ in range(count)], 1)
    yield "cat 1000 of 16384 x 4", bound("cat", [scores(16384, 4) for _ in range(1000)], 1)
    yield "cat 8 of 4096 x 1024 along dim 0", bound("cat", [scores(4096, 1024) for _ in range(8)])
    yield "cat 4 of 65536 x 129 float16", bound("cat", [scores(65536, 129, dtype=torch.half) for _ in range(4)], 1)
    for channels in (3, 64):
        images = [scores(32, channels, 128, 128).contiguous(memory_format=torch.channels_last) for _ in range(2)]
        yield f"cat 2 of 32 x {channels} x 128 x 128 channels-last", bound("cat", images, 1)
    parts = [scores(65536, 16, grad=True) for _ in range(26)]
    yield "cat 26 of 65536 x 16 and backward", with_backward(bound("cat", parts, 1), parts)


def masks() -> Iterator[tuple[str, Call]]:
    for shape in [(1,), (1000,), (10**6,), (2 * 10**7,), (10**8,), (1024, 1024), (4096, 4096), (64, 1024, 1024)]:
        yield f"nonzero {' x '.join(map(str, shape))}", bound("nonzero", scores(*shape) > 1)


def stitch(indices: list[Any], data: list[Any], module: Any) -> Any:
    """PyTorch has no such function, and so gets what its users write."""
    if module is not torch:
        return lockstep.dynamic_stitch(indices, data)
    places, slices = torch.cat(indices), torch.cat(data)
    return slices.new_zeros(int(places.max()) + 1, *slices.shape[1:]).index_copy_(0, places, slices)


def stitches() -> Iterator[tuple[str, Call]]:
    for count, rows, cols in [(2, 8, 4), (64, 256, 64), (8, 16384, 1024)]:
        indices = list(torch.randperm(count * rows, device="cuda").split(rows))
        data = [scores(rows, cols) for _ in range(count)]
        yield f"stitch {count} of {rows} x {cols}", functools.partial(stitch, indices, data)


def seconds(call: Call, module: Any, count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call(module)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def forced_seconds(call: Call, count: int) -> float:
    with mock.patch.multiple(
        lockstep.torch, _LEAST=dict.fromkeys(lockstep.torch._LEAST, 0), _is_faster=lambda *_: True
    ):
        return seconds(call, lockstep.torch, count)


def microseconds(call: Call) -> list[float]:
    """The three take turns, and are compared turn by turn, since the host's speed jumps by a third now and then."""
    timers = [functools.partial(seconds, call, module) for module in (torch, lockstep.torch)]
    timers.append(functools.partial(forced_seconds, call))
    count = max(5, int(BATCH_SECONDS / min(timer(3) for timer in timers * 2)))
    batches = [[timer(count) for timer in timers] for _ in range(61)]
    theirs = statistics.median(batch[0] for batch in batches)
    return [1e6 * theirs * statistics.median(batch[i] / batch[0] for batch in batches) for i in range(len(timers))]


def main() -> None:
    torch.manual_seed(0)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["call", "pytorch_us", "lockstep_us", "forced_us"])
    gains = []
    for group in (selections, sorts, searches, joins, masks, stitches):
        for name, call in group():
            times = microseconds(call)
            table.writerow([name, *(f"{each:.1f}" for each in times)])
            gains.append(times[0] / times[1])
    slower = sum(gain < 1 / 1.05 for gain in gains)
    summary = f"{len(gains)} calls, {statistics.geometric_mean(gains):.2f} times as fast; {slower} over 5% slower"
    print(f"{torch.cuda.get_device_name()}: {summary}", file=sys.stderr)


if __name__ == "__main__":
    main()
