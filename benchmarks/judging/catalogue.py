"""Every variant, and its place among the declarations of examples/declared."""

import functools
import runpy
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from variant import Variant

import lockstep

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "declared"
OPERATIONS = ("softmax", "rms_norm", "cumsum", "matmul", "attention", "top_p")
VARIANTS: dict[str, Variant] = {
    variant.name: variant for op in OPERATIONS for variant in import_module(f"{op}_variants").VARIANTS
}
#: Said outright, so that no time goes into warning of what lies beyond them.
_DEFAULTS: dict[str, Any] = {"layouts": "dense", "alignment": 16, "nan": False}


def kernels(names: Sequence[str], dtypes: Sequence[str]) -> dict[str, object]:
    """Variants of one operation, as its algorithms: the members of a file for `--impl`."""
    op = VARIANTS[names[0]].op
    declared = runpy.run_path(str(EXAMPLES / f"{op}.py"))[op]
    mark = functools.partial(lockstep.implements, declared, array="torch", T=list(dtypes), **_DEFAULTS)
    return {name: mark(algorithm=name)(VARIANTS[name]) for name in names}
