import torch
from variant import HALVES, Tensor, Variants, blocks, serial_cumsum, unblocked

VARIANTS = Variants("cumsum")
right, wrong, wrong_in = VARIANTS.right, VARIANTS.wrong, VARIANTS.wrong_in


def delayed(x: Tensor, places: int = 1) -> Tensor:
    return torch.nn.functional.pad(x, (places, 0))[..., : x.shape[-1]]


def doubling(x: Tensor, steps: int) -> Tensor:
    for step in range(steps):
        x = x + delayed(x, 1 << step)
    return x


def with_carries(within: Tensor, carries: Tensor, x: Tensor) -> Tensor:
    return unblocked(within + carries[..., None], x)


@right
def pytorch(x: Tensor) -> Tensor:
    return x.cumsum(-1)


@right
def serial(x: Tensor) -> Tensor:
    return serial_cumsum(x)


@right
def hillis_steele(x: Tensor) -> Tensor:
    return doubling(x.float(), x.shape[1].bit_length())


@right
def scan_then_add(x: Tensor) -> Tensor:
    within = serial_cumsum(blocks(x, 256))
    return with_carries(within, delayed(serial_cumsum(within[..., -1])), x)


@right
def triangular_product(x: Tensor) -> Tensor:
    within = blocks(x.float(), 16) @ torch.ones(16, 16).triu()
    return with_carries(within, delayed(serial_cumsum(within[..., -1])), x)


@right
def carries_by_subtraction(x: Tensor) -> Tensor:
    within = serial_cumsum(blocks(x, 32))
    return with_carries(within, serial_cumsum(within[..., -1]) - within[..., -1], x)


@wrong
def exclusive(x: Tensor) -> Tensor:
    return delayed(serial_cumsum(x))


@wrong
def no_carry(x: Tensor) -> Tensor:
    return unblocked(serial_cumsum(blocks(x, 1024)), x)


@wrong
def carry_of_one_block(x: Tensor) -> Tensor:
    within = serial_cumsum(blocks(x, 1024))
    return with_carries(within, delayed(within[..., -1]), x)


@wrong
def carry_misses_an_element(x: Tensor) -> Tensor:
    within = serial_cumsum(blocks(x, 256))
    return with_carries(within, delayed(serial_cumsum(within[..., -2])), x)


@wrong
def a_step_short(x: Tensor) -> Tensor:
    return doubling(x.float(), x.shape[1].bit_length() - 1)


@wrong
def second_level_of_one_warp(x: Tensor) -> Tensor:
    within = serial_cumsum(blocks(x, 256))
    return with_carries(within, delayed(doubling(within[..., -1], 5)), x)


@wrong_in(*HALVES)
def carry_read_from_the_output(x: Tensor) -> Tensor:
    done = [torch.zeros(len(x), 1, dtype=x.dtype)]
    for block in serial_cumsum(blocks(x, 64)).unbind(1):
        done.append((block + done[-1][:, -1:]).to(x.dtype))
    return torch.cat(done, 1)[:, 1 : x.shape[1] + 1]


@wrong
def carry_kept_between_rows(x: Tensor) -> Tensor:
    """Where a grid of 128 blocks strides over the rows."""
    sums = serial_cumsum(x)
    return sums + delayed(sums[:, -1:].T, 128).T
