"""A solution to definition.json. With a parameter for each output, it fills them."""

import torch


def run(x, gain, y):
    gate, up = x[:, :256].float(), x[:, 256:].float()
    y.copy_(gate * torch.sigmoid(gate) * up * gain)
