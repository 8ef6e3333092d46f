import torch
from variant import HALVES, Tensor, Variants, blocks, cut_to_tf32, serial_sum

VARIANTS = Variants("matmul")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def product(a: Tensor, b: Tensor) -> Tensor:
    return a.float() @ b.float()


def partial_products(a: Tensor, b: Tensor, step: int) -> Tensor:
    """Of each `step` of k, along a first axis. There is at least one."""
    if len(b) <= step:
        return product(a, b)[None]
    return product(blocks(a, step).transpose(0, 1), blocks(b.T, step).permute(1, 2, 0))


def split(a: Tensor, b: Tensor, ways: int) -> Tensor:
    return partial_products(a, b, max(-(-len(b) // ways), 1))


@right
def pytorch(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b)


@right
def serial(a: Tensor, b: Tensor) -> Tensor:
    return serial_sum(partial_products(a, b, 1).permute(1, 2, 0))[..., 0]


@right
def split_k(a: Tensor, b: Tensor) -> Tensor:
    return split(a, b, 8).sum(0)


@right
def backwards_in_tiles(a: Tensor, b: Tensor) -> Tensor:
    return serial_sum(partial_products(a, b, 32).flip(0).permute(1, 2, 0))[..., 0]


@right
def sums_rounded_toward_zero(a: Tensor, b: Tensor) -> Tensor:
    """As a tensor core's are."""
    total = torch.zeros(len(a), b.shape[1], dtype=torch.float64)
    for part in partial_products(a, b, 16):
        total = ((total + part).view(torch.int64) & -(1 << 29)).view(torch.float64)
    return total


@right
def three_tf32_products(a: Tensor, b: Tensor) -> Tensor:
    high_a, high_b = cut_to_tf32(a), cut_to_tf32(b)
    return cut_to_tf32(a - high_a) @ high_b + high_a @ cut_to_tf32(b - high_b) + high_a @ high_b


@wrong_in("float32")
def undeclared_tf32(a: Tensor, b: Tensor) -> Tensor:
    return cut_to_tf32(a) @ cut_to_tf32(b)


@wrong_in(*HALVES)
def accumulates_in_half(a: Tensor, b: Tensor) -> Tensor:
    first, *rest = partial_products(a, b, 16).to(a.dtype)
    return sum(rest, first)


@wrong
def drops_the_last_step(a: Tensor, b: Tensor) -> Tensor:
    kept = len(b) // 32 * 32 or len(b)
    return product(a[:, :kept], b[:kept])


@wrong
def split_k_loses_the_remainder(a: Tensor, b: Tensor) -> Tensor:
    kept = len(b) // 4 * 4 if len(b) >= 512 else len(b)
    return product(a[:, :kept], b[:kept])


@wrong
def last_step_wraps_round(a: Tensor, b: Tensor) -> Tensor:
    inner = torch.arange(-(-len(b) // 8) * 8) % max(len(b), 1)
    return product(a[:, inner], b[inner])


@wrong
def b_read_as_transposed(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b.reshape(b.shape[::-1]).T)


@wrong
def short_group_of_tiles_skipped(a: Tensor, b: Tensor) -> Tensor:
    result = product(a, b)
    if len(a) > 128 and b.shape[1] > 32:
        result[len(a) // 128 * 128 :, 32:] = 0
    return result


@wrong
def stale_second_buffer(a: Tensor, b: Tensor) -> Tensor:
    parts = partial_products(a, b, 32)
    return parts[:-1].sum(0) + parts[-3] if len(parts) > 2 and len(parts) % 2 else parts.sum(0)


@wrong_in("bfloat16")
def operands_cast_to_float16(a: Tensor, b: Tensor) -> Tensor:
    return product(a.half(), b.half()) if a.dtype == torch.bfloat16 else product(a, b)


@wrong
def nothing_stored_when_k_is_zero(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b) if len(b) else torch.ones(len(a), b.shape[1])
