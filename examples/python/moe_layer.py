"""A mixture-of-experts layer that trains as one compiled graph, beside its twin in plain PyTorch.

Without a GPU it is tiny and runs on the emulator, whose times say nothing.
"""

import time

import torch

import lockstep

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
TOKENS, WIDTH, EXPERTS, K, STEPS = (16_384, 128, 256, 8, 20) if ON_GPU else (32, 8, 4, 2, 3)
CAPACITY = 2 * TOKENS * K // EXPERTS  # An expert drops what it gets beyond this.


class WithLockstep:
    topk = staticmethod(lockstep.topk)

    @staticmethod
    def dispatch(experts):
        """The places in `experts`, grouped by expert, and where each group begins."""
        return lockstep.partition_with_offsets(
            torch.arange(len(experts), device=DEVICE), experts, EXPERTS, validate=False
        )

    @staticmethod
    def put_back(order, rows):
        return lockstep.dynamic_stitch([order], [rows], rows=len(rows), unique=True, validate=False)


class WithPyTorch:
    topk = staticmethod(torch.topk)

    @staticmethod
    def dispatch(experts):
        grouped, order = experts.sort(stable=True)
        return order, torch.searchsorted(grouped, torch.arange(EXPERTS + 1, device=DEVICE))

    @staticmethod
    def put_back(order, rows):
        return torch.zeros_like(rows).index_copy(0, order, rows)


def layer(parts, x, router, weights):
    scores, experts = parts.topk(x @ router, K)
    order, offsets = parts.dispatch(experts.flatten())
    slots = (offsets[:-1, None] + torch.arange(CAPACITY, device=DEVICE)).clamp(max=len(order) - 1)
    outputs = torch.bmm(x[order[slots] // K], weights).tanh()
    expert = experts.flatten()[order]
    slot = torch.arange(len(order), device=DEVICE) - offsets[expert]
    rows = outputs[expert, slot.clamp(max=CAPACITY - 1)] * (slot < CAPACITY)[:, None]
    return (parts.put_back(order, rows).unflatten(0, (TOKENS, K)) * scores.softmax(-1)[..., None]).sum(1)


def train(parts):
    torch.manual_seed(0)
    x = torch.randn(TOKENS, WIDTH, device=DEVICE)
    shapes = (WIDTH, EXPERTS), (EXPERTS, WIDTH, WIDTH)
    parameters = [(torch.randn(shape, device=DEVICE) / WIDTH**0.5).requires_grad_() for shape in shapes]
    optimizer = torch.optim.SGD(parameters, lr=1)
    compiled = torch.compile(
        lambda: (layer(parts, x, *parameters) - x).square().mean(),
        fullgraph=True,
        backend="inductor" if ON_GPU else "aot_eager",
    )

    def step():
        optimizer.zero_grad()
        loss = compiled()
        loss.backward()
        optimizer.step()
        return loss.detach()

    first = step().item()
    start = time.perf_counter()
    last = [step() for _ in range(STEPS)][-1].item()
    microseconds = (time.perf_counter() - start) / STEPS * 1e6
    print(f"{parts.__name__:<13}{microseconds:8.0f} µs a step; the loss went from {first:.5f} to {last:.5f}")
    return first, last


torch.testing.assert_close(train(WithLockstep), train(WithPyTorch), rtol=1e-4, atol=0)
print("the losses are the same")
