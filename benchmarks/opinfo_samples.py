"""Runs PyTorch's own OpInfo samples through lockstep.torch, on lockstep's kernels wherever they take the call.

It needs the package expecttest. Without a GPU it uses the emulator.
"""

import sys
import warnings
from collections import Counter
from typing import Any
from unittest import mock

import torch
from torch.testing._internal.common_methods_invocations import op_db

import lockstep.torch
from lockstep import _native

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def comparable(name: str, sample: Any, result: Any) -> Any:
    """Unless a sort is stable, equal elements may come in any order, so what the indices point at is compared."""
    if name not in ("topk", "sort", "argsort") or sample.kwargs.get("stable") or sample.input.ndim == 0:
        return result
    options = sample.args[name == "topk" :]
    dim = options[0] if options else sample.kwargs.get("dim", -1)
    pointed = sample.input.gather(dim, result if name == "argsort" else result.indices)
    both = [pointed] if name == "argsort" else [pointed, result.values]
    return [each.sort(dim).values for each in both] if name == "topk" and options[2:] == (False,) else both


def outcome(name: str, sample: Any) -> str:
    expected = getattr(torch, name)(sample.input, *sample.args, **sample.kwargs)
    with mock.patch.object(_native, "run_torch_kernel", wraps=_native.run_torch_kernel) as kernel:
        got = getattr(lockstep.torch, name)(sample.input, *sample.args, **sample.kwargs)
    try:
        pair = (comparable(name, sample, each) for each in (got, expected))
        torch.testing.assert_close(*pair, rtol=0, atol=0, equal_nan=True)
    except AssertionError as error:
        print(f"{name}: {sample.summary()}: {error}")
        return "differ"
    return "agree on our kernels" if kernel.called else "go to PyTorch"


def main() -> int:
    warnings.simplefilter("ignore")
    differing = 0
    for op in (op for op in op_db if op.name in lockstep.torch.__all__):
        samples = (sample for dtype in op.supported_dtypes(DEVICE) for sample in op.sample_inputs(DEVICE, dtype))
        no_limits = dict.fromkeys(lockstep.torch._LEAST, 0)
        with mock.patch.multiple(lockstep.torch, _LEAST=no_limits, _is_faster=lambda *_: True):
            counts = Counter(outcome(op.name, sample) for sample in samples)
        print(f"{op.name}: {', '.join(f'{count} {what}' for what, count in sorted(counts.items()))}", flush=True)
        differing += counts["differ"]
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
