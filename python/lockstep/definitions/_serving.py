"""What the JSON format leaves unsaid about the inputs and results of serving kernels. It goes by their names."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

Inputs = dict[str, Any]

# Each index input, and the axes whose product it stays below.
_INDEXED = {
    "kv_indices": ("num_pages",),
    "block_table": ("num_pages",),
    "sparse_indices": ("num_pages", "page_size"),
    "positions": ("max_seq_len",),
    "initial_state_indices": ("pool_size",),
    "state_batch_indices": ("state_cache_size",),
}

# Each holds wherever a definition has all of its axes.
CONDITIONS = (
    "len_indptr == batch_size + 1",
    "len_indptr >= 2",
    "pool_size >= batch_size",
    "num_kv_indices <= num_pages + 64",  # Sequences may share pages, but a reference gathers every use of one.
)


def _offsets(random: np.random.Generator, room: np.ndarray, total: int) -> np.ndarray:
    """Shares out `total` unevenly. Each sequence gets at least one and at most its room, as far as that can be."""
    if room.sum() < total:
        room = np.full_like(room, total)
    least = np.minimum(room, total >= len(room))
    spare, left = room - least, total - least.sum()
    weights = random.dirichlet(np.ones(len(room)))
    shares = np.minimum(random.multinomial(left, weights), spare)
    shares += random.multivariate_hypergeometric(spare - shares, left - shares.sum())
    return np.concatenate([[0], np.cumsum(least + shares)])


def _sequences(
    random: np.random.Generator, inputs: Inputs, sizes: Mapping[str, int], totals: Mapping[str, int]
) -> dict[str, np.ndarray]:
    """Offsets, and the lengths of last pages. No sequence has more queries than keys, as causal attention needs."""
    page = sizes.get("page_size", 1)
    made: dict[str, np.ndarray] = {}
    for name in sorted(totals, key=lambda name: name == "qo_indptr"):
        room = np.full(len(inputs[name]) - 1, totals[name])
        if name == "qo_indptr" and "kv_indptr" in made:
            room = np.diff(made["kv_indptr"]) * page
        made[name] = _offsets(random, room, totals[name])
    if "kv_last_page_len" in inputs and "kv_indptr" in made:
        pages = np.diff(made["kv_indptr"])
        queries = np.diff(made["qo_indptr"]) if "qo_indptr" in made else 1
        lengths = random.integers(np.clip(queries - (pages - 1) * page, 1, page), page, endpoint=True)
        made["kv_last_page_len"] = np.resize(lengths, inputs["kv_last_page_len"].shape)
    return made


def _indices(random: np.random.Generator, name: str, shape: tuple[int, ...], limit: int) -> np.ndarray:
    """Distinct within a row, if there are enough. Otherwise they repeat, or are padded with -1 where that is usual."""
    rows = np.stack([random.choice(limit, min(limit, shape[-1]), replace=False) for _ in range(math.prod(shape[:-1]))])
    missing = ((0, 0), (0, shape[-1] - rows.shape[1]))
    padded = np.pad(rows, missing, constant_values=-1) if name == "sparse_indices" else np.pad(rows, missing, "wrap")
    return padded.reshape(shape)


def _sampling(random: np.random.Generator, inputs: Inputs) -> dict[str, np.ndarray]:
    rows, vocabulary = inputs["probs"].shape
    weights = np.exp(random.standard_normal((rows, vocabulary)) * random.uniform(0.5, 8, (rows, 1)))
    made = {
        "probs": weights / weights.sum(-1, keepdims=True),
        "top_k": np.ceil(vocabulary ** random.random(rows)),
        "top_p": np.minimum(random.uniform(0.01, 1.1, rows), 1),
    }
    return {name: array for name, array in made.items() if name in inputs}


def _recurrences(inputs: Inputs) -> Inputs:
    """Their state must fade. One that grows without bound overflows, and then no answer is wrong."""
    if {"A", "dt"} <= inputs.keys():
        return {"A": -inputs["A"].abs()}
    if {"A_log", "k"} <= inputs.keys():
        return {"A_log": inputs["A_log"].clamp(-8, 3), "k": torch.nn.functional.normalize(inputs["k"], dim=-1)}
    return {}


def knows(names: Iterable[str]) -> bool:
    return any(name in _INDEXED or name in ("probs", "dt", "A_log") for name in names)


def structured(
    random: np.random.Generator, inputs: Inputs, sizes: Mapping[str, int], totals: Mapping[str, int]
) -> Inputs:
    """Valid values for those inputs that cannot be just any. `totals` has the last entry of each array of offsets."""
    made = _sequences(random, inputs, sizes, totals) | _recurrences(inputs)
    if {"seq_lens", "block_table"} <= inputs.keys():
        room = inputs["block_table"].shape[-1] * sizes.get("page_size", 1)
        made["seq_lens"] = random.integers(1, room, inputs["seq_lens"].shape, endpoint=True)
    for name, axes in _INDEXED.items():
        if name in inputs and all(axis in sizes for axis in axes):
            made[name] = _indices(random, name, inputs[name].shape, math.prod(sizes[axis] for axis in axes))
    return made | (_sampling(random, inputs) if "probs" in inputs and inputs["probs"].ndim == 2 else {})


def is_possible_sample(inputs: Inputs, samples: Any) -> bool:
    """Whether top-k and then top-p keep each row's token. Ties may go either way, and sums may be in float32."""
    probs = inputs["probs"].double()
    if not bool(((samples >= 0) & (samples < probs.shape[1])).all()):
        return False
    for i, (row, token) in enumerate(zip(probs, samples.tolist(), strict=True)):
        k = int(inputs["top_k"][i]) if "top_k" in inputs else 0
        kept = torch.topk(row, k).values if 0 < k < len(row) else row
        share_above = kept[kept > row[token]].sum() / kept.sum()
        is_in_nucleus = "top_p" not in inputs or share_above <= inputs["top_p"][i].clamp(min=0) + 1e-4
        if not (row[token] > 0 and row[token] >= kept.min() and is_in_nucleus):
            return False
    return True
