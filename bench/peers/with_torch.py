"""PyTorch, eager and compiled."""

from typing import ClassVar

import torch

from peers.library import Library


class Torch(Library):
    xp = torch
    dialects = ("torch",)
    placement: ClassVar = {"device": "cuda"}

    def __init__(self):
        torch.set_grad_enabled(False)
        self.wait(None)

    def to_device(self, values):
        return torch.from_numpy(values).cuda()

    def wait(self, result):
        torch.cuda.synchronize()

    def give_back(self):
        torch.cuda.empty_cache()

    def take(self, vector, indices):
        return vector[torch.from_numpy(indices).to(vector.device)]

    def peak_bytes(self):
        return torch.cuda.max_memory_allocated()

    def prepare_table(self, a, lengths):
        arrays = [part.clone() for part in a.split(lengths)]
        return lambda: torch._foreach_add_(arrays, 1.0), lambda: torch.cat(arrays)

    def prepare_download(self, a):
        host = torch.ones(a.shape, dtype=a.dtype)
        return lambda: host.copy_(a), lambda: host

    def copy(self, a):
        return a.clone()

    def cast(self, a, dtype):
        return a.to(dtype)

    def erf(self, a):
        return torch.erf(a)

    def softmax(self, m):
        weights = torch.exp(m - m.amax(1, keepdim=True))
        return weights / weights.sum(1, keepdim=True)

    def sort(self, a):
        return torch.sort(a).values

    def argsort(self, a):
        return torch.argsort(a, stable=True)

    def scatter_add(self, a, indices):
        return torch.zeros_like(a).index_add_(0, indices, a)

    def variance(self, m):
        return m.var(1, correction=0)

    def histogram(self, a):
        return torch.histc(a, 256, 0.5, 1.5)

    def pad(self, m):
        return torch.nn.functional.pad(m, (1, 1, 1, 1))

    def split(self, a):
        first, second = a.chunk(2)
        return first + second

    def rand(self, size):
        return torch.rand(size, device="cuda")

    def randn(self, size):
        return torch.randn(size, device="cuda")

    def randint(self, size):
        return torch.randint(0, 100, (size,), device="cuda")


class TorchLibrary(Torch):
    dialects = ("library", "torch")


class CompiledTorch(Torch):
    def compile(self, function):
        return torch.compile(function, dynamic=False, fullgraph=True)
