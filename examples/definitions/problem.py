"""A problem in KernelBench's form: a linear layer, a leaky ReLU and a mean over the sequence."""

import torch

batch, length, features = 64, 4096, 32


class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = torch.nn.Linear(features, 8)

    def forward(self, x):
        return self.linear(torch.nn.functional.leaky_relu(x, 0.1)).mean(1)


def get_inputs():
    return [torch.rand(batch, length, features)]


def get_init_inputs():
    return [features]
