import torch
from variant import HALVES, LOG2_E, Tensor, Variants, blocks, serial_sum, sum_by_lanes, sum_in_own_dtype, unblocked

VARIANTS = Variants("softmax")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def shifted(x: Tensor) -> Tensor:
    return x.float() - x.amax(-1, keepdim=True).float()


def normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)


def running(x: Tensor, rescales: bool) -> Tensor:
    largest, total = torch.tensor(-torch.inf), torch.tensor(0.0)
    for block in x.float().split(1024, -1):
        grown = torch.maximum(largest, block.amax(-1, keepdim=True))
        total = total * ((largest - grown).exp() if rescales else 1) + (block - grown).exp().sum(-1, keepdim=True)
        largest = grown
    return (x - largest).exp() / total


@right
def pytorch(x: Tensor) -> Tensor:
    return x.softmax(-1)


@right
def serial(x: Tensor) -> Tensor:
    weights = shifted(x).exp()
    return weights / serial_sum(weights)


@right
def online(x: Tensor) -> Tensor:
    return running(x, rescales=True)


@right
def exp2_and_reciprocal(x: Tensor) -> Tensor:
    scaled = x.float() * LOG2_E
    weights = shifted(scaled).exp2()
    return weights * sum_by_lanes(weights, 32).sum(-1, keepdim=True).reciprocal()


@right
def through_log_sum_exp(x: Tensor) -> Tensor:
    return (x.float() - x.float().logsumexp(-1, keepdim=True)).exp()


@right
def weights_stored_in_the_output(x: Tensor) -> Tensor:
    weights = shifted(x).exp()
    return weights.to(x.dtype).float() / weights.sum(-1, keepdim=True)


@right
def every_step_rounded(x: Tensor) -> Tensor:
    weights = (x - x.amax(-1, keepdim=True)).exp()
    return weights / weights.float().sum(-1, keepdim=True)


@wrong
def no_shift(x: Tensor) -> Tensor:
    return normalised(x.float().exp())


@wrong
def padded_with_zeros(x: Tensor) -> Tensor:
    return blocks(x.float(), 8).flatten(-2).softmax(-1)[:, : x.shape[1]]


@wrong
def maximum_starts_at_zero(x: Tensor) -> Tensor:
    return normalised((x.float() - x.amax(-1, keepdim=True).clamp(min=0)).exp())


@wrong
def online_without_rescaling(x: Tensor) -> Tensor:
    return running(x, rescales=False)


@wrong
def each_block_alone(x: Tensor) -> Tensor:
    return unblocked(blocks(x.float(), 4096, -torch.inf).softmax(-1), x)


@wrong
def maximum_of_the_first_block(x: Tensor) -> Tensor:
    return normalised((x.float() - x[:, :1024].amax(-1, keepdim=True)).exp())


@wrong
def log2_e_of_three_digits(x: Tensor) -> Tensor:
    return normalised((shifted(x) * 1.44).exp2())


@wrong_in(*HALVES)
def sums_in_half(x: Tensor) -> Tensor:
    weights = shifted(x).exp().to(x.dtype)
    return weights / sum_in_own_dtype(weights, 32)


@wrong_in("float32")
def epsilon_in_the_divisor(x: Tensor) -> Tensor:
    weights = shifted(x).exp()
    return weights / (weights.sum(-1, keepdim=True) + 1e-5)


@wrong
def padded_with_minus_10000(x: Tensor) -> Tensor:
    return blocks(x.float(), 128, -1e4).flatten(-2).softmax(-1)[:, : x.shape[1]]


@wrong
def clamped_instead_of_shifted(x: Tensor) -> Tensor:
    return normalised(x.float().clamp(-50, 50).exp())
