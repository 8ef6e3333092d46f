"""Top-k and top-p sampling, token by token, with PyTorch and with lockstep.torch. Only the import differs."""

import time

import torch

import lockstep.torch

ON_GPU = torch.cuda.is_available()
BATCH, VOCABULARY, STEPS = (32, 131_072, 100) if ON_GPU else (2, 1000, 5)
DEVICE = "cuda" if ON_GPU else "cpu"


def generate(library, logits_by_token, draws):
    """`library` is torch or lockstep.torch. A table of logits stands in for the model."""
    tokens = [torch.arange(BATCH, device=DEVICE)[:, None]]
    for draw in draws:
        logits = logits_by_token[tokens[-1][:, 0] % len(logits_by_token)]
        best, candidates = library.topk(logits, 50)
        mass = best.softmax(-1).cumsum(-1)
        nucleus = mass.gather(-1, library.searchsorted(mass, torch.full_like(draw, 0.9)))
        tokens.append(candidates.gather(-1, library.searchsorted(mass, draw * nucleus)))
    return library.cat(tokens, 1).tolist()


torch.manual_seed(0)
# No two logits of a row tie, since PyTorch may order equals either way.
table = torch.rand(64, VOCABULARY, device=DEVICE).argsort().float() / 8
draws = torch.rand(STEPS, BATCH, 1, device=DEVICE)
texts = []
for library in (torch, lockstep.torch):
    generate(library, table, draws)
    start = time.perf_counter()
    texts.append(generate(library, table, draws))
    print(f"{library.__name__:<15}{(time.perf_counter() - start) / STEPS * 1e6:7.0f} µs a step")
assert texts[0] == texts[1]
print("the tokens are the same")
