import torch
from variant import HALVES, LOG2_E, Tensor, Variants, serial_cumsum

VARIANTS = Variants("top_p")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def ranked(logits: Tensor, descending: bool = True) -> tuple[Tensor, Tensor]:
    values, order = logits.float().sort(-1, descending)
    return values.softmax(-1), order


def unranked(kept: Tensor, order: Tensor) -> Tensor:
    return torch.empty_like(kept).scatter_(-1, order, kept)


def until(mass: Tensor, p: Tensor) -> Tensor:
    """The ranks up to the first at which the mass reaches p."""
    return torch.arange(mass.shape[1]) <= (mass < p[:, None]).sum(-1, keepdim=True)


def bisected(weights: Tensor, wanted: Tensor, steps: int) -> Tensor:
    low, high = torch.zeros(len(weights), 1), torch.full((len(weights), 1), 1.001)
    for _ in range(steps):
        middle = (low + high) / 2
        is_enough = (weights * (weights >= middle)).sum(-1, keepdim=True) >= wanted.clamp(min=1e-30)
        low, high = middle.where(is_enough, low), high.where(is_enough, middle)
    return weights >= low


@right
def sorted_descending(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    return unranked(until(serial_cumsum(chance), p), order)


@right
def sorted_ascending(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits, descending=False)
    kept = serial_cumsum(chance) > 1 - p[:, None]
    kept[:, -1] = True
    return unranked(kept, order)


@right
def keeps_ties(logits: Tensor, p: Tensor) -> Tensor:
    return logits >= logits.where(sorted_descending(logits, p), torch.inf).amin(-1, keepdim=True)


@right
def unnormalised_exp2(logits: Tensor, p: Tensor) -> Tensor:
    values, order = logits.float().sort(-1, True)
    mass = serial_cumsum(((values - values[:, :1]) * LOG2_E).exp2())
    return unranked(until(mass, p * mass[:, -1]), order)


@wrong
def drops_the_token_that_crosses(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    kept = serial_cumsum(chance) <= p[:, None]
    kept[:, 0] = True
    return unranked(kept, order)


@wrong
def may_keep_nothing(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    return unranked(serial_cumsum(chance) - chance < p[:, None], order)


@wrong
def gathers_instead_of_scattering(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    return until(serial_cumsum(chance), p).gather(-1, order)


@wrong_in(*HALVES)
def mass_in_half(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    return unranked(until(chance.to(logits.dtype).cumsum(-1), p), order)


@wrong
def at_most_1024_tokens(logits: Tensor, p: Tensor) -> Tensor:
    chance, order = ranked(logits)
    return unranked(until(serial_cumsum(chance), p) & (torch.arange(logits.shape[1]) < 1024), order)


@wrong
def p_of_the_first_row(logits: Tensor, p: Tensor) -> Tensor:
    return sorted_descending(logits, p[:1].expand_as(p))


@wrong
def ten_steps_of_bisection(logits: Tensor, p: Tensor) -> Tensor:
    weights = (logits.float() - logits.amax(-1, keepdim=True)).exp()
    return bisected(weights, p[:, None] * weights.sum(-1, keepdim=True), 10)
