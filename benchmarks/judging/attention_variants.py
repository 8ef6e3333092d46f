import torch
from variant import LOG2_E, Tensor, Variants, blocks, cut_to_tf32, serial_sum

VARIANTS = Variants("attention")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def shared(kv: Tensor, q: Tensor) -> Tensor:
    return kv.float().repeat_interleave(len(q) // len(kv), 0)


def seen(q: Tensor, k: Tensor, causal: bool, further: int = 0) -> Tensor:
    queries, keys = q.shape[1], k.shape[1]
    return torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries + further if causal else keys)


def scores_of(q: Tensor, k: Tensor, causal: bool, further: int = 0, scale: float | None = None) -> Tensor:
    scores = q.float() @ shared(k, q).mT * (scale or q.shape[2] ** -0.5)
    return scores.masked_fill(~seen(q, k, causal, further), -torch.inf)


def mixed(scores: Tensor, v: Tensor) -> Tensor:
    return scores.softmax(-1) @ shared(v, scores)


def flash(scores: Tensor, v: Tensor, fades_output: bool = True, fades_total: bool = True, lag: float = 0) -> Tensor:
    """The maximum moves only when it has grown by more than `lag`."""
    largest, total, output = torch.tensor(-torch.inf), torch.tensor(0.0), torch.tensor(0.0)
    for block, values in zip(scores.split(128, -1), shared(v, scores).split(128, 1), strict=True):
        own = block.amax(-1, keepdim=True)
        grown = torch.where(own > largest + lag, own, largest)
        weights, fading = (block - grown).exp(), (largest - grown).exp()
        output = output * (fading if fades_output else 1) + weights.to(v.dtype).float() @ values
        total = total * (fading if fades_total else 1) + weights.sum(-1, keepdim=True)
        largest = grown
    return output / total


def split_keys(scores: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """Each split's output and log-sum-exp, along a first axis. A split that sees no key gives NaN and -inf."""
    parts = list(zip(scores.split(256, -1), v.split(256, 1), strict=True))
    return torch.stack([mixed(*part) for part in parts]), torch.stack([s.logsumexp(-1, keepdim=True) for s, _ in parts])


@right
def pytorch(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    attend = torch.nn.functional.scaled_dot_product_attention
    return attend(q[None], k[None], v[None], seen(q, k, causal), enable_gqa=True)[0]


@right
def online_with_rounded_weights(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return flash(scores_of(q, k, causal), v)


@right
def lazy_rescaling(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return flash(scores_of(q, k, causal), v, lag=5.5)


@right
def rounded_probabilities(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return scores_of(q, k, causal).softmax(-1).to(v.dtype).float() @ shared(v, q)


@right
def exp2_and_serial_sum(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    scores = scores_of(q, k, causal, scale=LOG2_E * q.shape[2] ** -0.5)
    weights = (scores - scores.amax(-1, keepdim=True)).exp2()
    return weights @ shared(v, q) * serial_sum(weights).reciprocal()


@right
def split_kv(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    outputs, sums = split_keys(scores_of(q, k, causal), v)
    return (outputs.nan_to_num() * sums.softmax(0)).sum(0)


@right
def queries_scaled_first(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q * q.shape[2] ** -0.5, k, causal, scale=1), v)


@wrong
def scale_of_the_padded_dim(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q, k, causal, scale=blocks(q, 8).flatten(-2).shape[2] ** -0.5), v)


@wrong
def sees_one_key_too_many(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q, k, causal, further=1), v)


@wrong
def mask_from_the_top_left(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q, k, causal, further=q.shape[1] - k.shape[1]), v)


@wrong
def heads_shared_in_turn(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    heads = torch.arange(len(q)) % len(k)
    return mixed(scores_of(q, k[heads], causal), v[heads])


@wrong
def output_not_rescaled(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return flash(scores_of(q, k, causal), v, fades_output=False)


@wrong
def total_not_rescaled(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return flash(scores_of(q, k, causal), v, fades_total=False)


@wrong
def padding_keys_not_masked(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return blocks(scores_of(q, k, causal), 16).flatten(-2).softmax(-1)[..., : k.shape[1]] @ shared(v, q)


@wrong
def masked_with_minus_10000(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q, k, False) - 1e4 * ~seen(q, k, causal), v)


@wrong
def splits_merged_in_base_2(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    outputs, sums = split_keys(scores_of(q, k, causal), v)
    return (outputs.nan_to_num() * (sums / LOG2_E).softmax(0)).sum(0)


@wrong
def split_that_sees_no_key(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    outputs, sums = split_keys(scores_of(q, k, causal), v)
    return (outputs * sums.softmax(0)).sum(0)


@wrong_in("float16")
def unscaled_scores_in_half(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(q, k, causal, scale=1).to(q.dtype).float() * q.shape[2] ** -0.5, v)


@wrong_in("float32")
def undeclared_tf32(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return mixed(scores_of(cut_to_tf32(q), cut_to_tf32(k), causal), v)
