"""Searches examples/tuning/matmul.py with pruning and without, and races its rule against triton.autotune.

It needs a GPU. Each search starts with an empty compiler cache. The results go into the folder --out.
"""

import argparse
import importlib
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lockstep

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/tuning"
LAYERS = [(2304, 768), (768, 768), (3072, 768), (768, 3072)]  # Those of shapes.csv, which are GPT-2's.


def summary(ratios: list[float]) -> str:
    return f"{geometric_mean(ratios):.3f} in geometric mean, from {min(ratios):.3f} to {max(ratios):.3f}"


def search(example: Any, name: str, tries: int | None, options: argparse.Namespace) -> dict[str, float]:
    """Returns each workload's best time."""
    start = time.perf_counter()
    found = lockstep.search(
        example.linear,
        example.mine,
        workloads=options.workloads,
        out=options.out / f"{name}.csv",
        log=options.out / f"{name}-log.csv",
        tries=tries,
        jobs=options.jobs,
        cases=options.cases,
        max_elements=options.max_elements,
    )
    print(found.output, f"{name}: {time.perf_counter() - start:.1f} s in all\n", sep="")
    return {workload: min(times.values()) for workload, times in found.times.items()}


def race(example: Any, choose: Any, options: argparse.Namespace) -> list[float]:
    """Returns the rule's time over triton.autotune's, on batch sizes that the search never saw."""
    configurations = list(example.mine.space.configurations.values())
    autotuned: list[Any] = []

    def by_rule(x: Any, w: Any) -> Any:
        return example.mine(x, w, **choose(m=len(x), k=x.shape[1], n=len(w), element_bytes=2))

    def by_autotune(x: Any, w: Any) -> Any:
        triton = importlib.import_module("triton")

        def do_bench(call: Any, quantiles: Any) -> Any:
            return triton.testing.do_bench(call, warmup=options.rep / 4, rep=options.rep, quantiles=quantiles)

        if not autotuned:
            configs = [
                triton.Config(
                    {name: value for name, value in each.items() if name.isupper()},
                    **{name: value for name, value in each.items() if name.islower()},
                )
                for each in configurations
            ]
            autotuned.append(triton.autotune(configs, key=["m", "n", "k"], do_bench=do_bench)(example.kernel))
        return example.launch(autotuned[0], x, w)

    draw = random.Random(0)
    shapes = [
        {"dtype": "float16", "m": round(2 ** draw.uniform(1, 10)), "n": n, "k": k}
        for n, k in LAYERS * options.unseen_per_layer
    ]
    functions = {"rule": by_rule, "autotune": by_autotune}
    rows = lockstep.bench(
        example.linear, functions, workloads=shapes, out=options.out / "unseen.csv", array="torch", baseline="eager"
    )
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        times[row["params"]][row["algorithm"]] = float(row["median_us"])
    for shape, each in times.items():
        print(shape, each)
    return [each["rule"] / each["autotune"] for each in times.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--workloads", type=Path, default=EXAMPLE / "shapes.csv")
    parser.add_argument("--jobs", type=int, help="as for lockstep search")
    parser.add_argument("--cases", type=int, help="as for lockstep search")
    parser.add_argument(
        "--rep", type=float, default=100, help="milliseconds that triton.autotune gives a configuration"
    )
    parser.add_argument("--max-elements", type=int, help="as for lockstep search")
    parser.add_argument("--unseen-per-layer", type=int, default=3)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    sys.path.insert(0, str(EXAMPLE))
    example = importlib.import_module("matmul")

    with tempfile.TemporaryDirectory() as caches:
        os.environ["TRITON_CACHE_DIR"] = f"{caches}/pruned"
        pruned = search(example, "pruned", None, options)
        tuning = lockstep.tune(options.out / "pruned.csv", options.out / "rule.json")
        print(tuning.output)
        os.environ["TRITON_CACHE_DIR"] = f"{caches}/exhaustive"
        exhaustive = search(example, "exhaustive", 0, options)
        print("pruned over exhaustive:", summary([pruned[name] / exhaustive[name] for name in exhaustive]))
        print("rule over triton.autotune:", summary(race(example, tuning.rules["linear"].choose, options)))


if __name__ == "__main__":
    main()
