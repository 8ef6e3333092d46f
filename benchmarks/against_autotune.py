"""Tunes examples/tuning/matmul.py, and races its rule against triton.autotune on other shapes. It needs a GPU."""

import argparse
import importlib
import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lockstep

LAYERS = [(2304, 768), (768, 768), (3072, 768), (768, 3072)]  # GPT-2's.
# Times step up where another row of tiles begins, so both sides of those places are measured.
SEARCHED_BATCHES = [1, *(edge + side for edge in (16, 32, 64, 128, 192, 256, 384, 512, 768) for side in (0, 1)), 1024]


def shape(m: int, layer: tuple[int, int]) -> dict[str, Any]:
    return {"dtype": "float16", "m": m, "n": layer[0], "k": layer[1]}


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
    unseen = sorted({round(2 ** (step / 16)) for step in range(160)}.difference(SEARCHED_BATCHES))
    shapes = [shape(m, layer) for layer in LAYERS for m in draw.sample(unseen, 6)]
    functions = {"rule": by_rule, "autotune": by_autotune}
    rows = lockstep.bench(example.linear, functions, workloads=shapes, out=options.out / "unseen.csv", baseline="eager")
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        times[row["params"]][row["algorithm"]] = float(row["median_us"])
    for params, each in times.items():
        print(params, each)
    return [each["rule"] / each["autotune"] for each in times.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the times and the rule")
    parser.add_argument("--rep", type=float, default=100, help="milliseconds that the autotuner gives a configuration")
    for name in ("--tries", "--jobs", "--cases", "--max-elements"):
        parser.add_argument(name, type=int, help="as for lockstep search")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples/tuning"))
    example = importlib.import_module("matmul")

    found = lockstep.search(
        example.linear,
        example.mine,
        workloads=[shape(m, layer) for layer in LAYERS for m in SEARCHED_BATCHES],
        out=options.out / "searched.csv",
        tries=options.tries,
        jobs=options.jobs,
        cases=options.cases,
        max_elements=options.max_elements,
    )
    tuning = lockstep.tune(options.out / "searched.csv", options.out / "rule.json", max_leaves=64, folds=1)
    print(found.output, tuning.output, sep="\n")
    ratios = race(example, tuning.rules["linear"].choose, options)
    print(f"rule over triton.autotune: {geometric_mean(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")


if __name__ == "__main__":
    main()
