import torch
from variant import HALVES, Tensor, Variants, blocks, serial_sum, sum_by_lanes, sum_in_own_dtype

VARIANTS = Variants("rms_norm")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def mean_square(x: Tensor) -> Tensor:
    return x.float().square().mean(-1, keepdim=True)


def scaled(x: Tensor, w: Tensor, mean: Tensor, eps: float) -> Tensor:
    return x.float() * (mean + eps).rsqrt() * w


@right
def pytorch(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return torch.nn.functional.rms_norm(x, w.shape, w, eps)


@right
def serial(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, serial_sum(x.float().square()) / len(w), eps)


@right
def rounded_before_the_weight(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return (x.float() * (mean_square(x) + eps).rsqrt()).to(x.dtype) * w


@right
def lanes_and_reciprocal(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, sum_by_lanes(x.float().square(), 32).sum(-1, keepdim=True) * (1 / len(w)), eps)


@right
def through_the_norm(x: Tensor, w: Tensor, eps: float) -> Tensor:
    norm = torch.linalg.vector_norm(x.float(), dim=-1, keepdim=True)
    return x.float() * w / torch.hypot(norm * len(w) ** -0.5, torch.tensor(eps**0.5))


@right
def scale_folded_into_the_weight(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return x * (w / (mean_square(x) + eps).sqrt())


@wrong
def no_epsilon(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, mean_square(x), 0)


@wrong
def epsilon_outside_the_root(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return x.float() * w / (mean_square(x).sqrt() + eps)


@wrong
def epsilon_fixed(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, mean_square(x), 1e-6)


@wrong
def mean_over_the_padding(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, mean_square(blocks(x, 8).flatten(-2)), eps)


@wrong
def divides_by_one_fewer(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, mean_square(x) * len(w) / max(len(w) - 1, 1), eps)


@wrong_in("float16")
def squares_in_half(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, x.square().float().mean(-1, keepdim=True), eps)


@wrong_in(*HALVES)
def sums_in_half(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w, sum_in_own_dtype(x.square(), 32) / len(w), eps)


@wrong
def drops_the_tail_of_long_rows(x: Tensor, w: Tensor, eps: float) -> Tensor:
    kept = len(w) // 4 * 4 if len(w) > 1024 else len(w)
    return scaled(x, w, mean_square(x[:, :kept]) * kept / len(w), eps)


@wrong
def weight_of_the_first_block(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return scaled(x, w[torch.arange(len(w)) % 2048], mean_square(x), eps)


@wrong_in("float32")
def scale_saved_in_bfloat16(x: Tensor, w: Tensor, eps: float) -> Tensor:
    return x.float() * (mean_square(x) + eps).rsqrt().bfloat16() * w
