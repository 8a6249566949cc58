"""Prints PyTorch's sustained rate on this host's cores. It takes WORK PROBLEM SECONDS."""

import sys
import time

import torch
import torchvision

work, problem, seconds = sys.argv[1], sys.argv[2], float(sys.argv[3])


def gemm():
    m, k, n = map(int, problem.split("x"))
    a, b, c = 2 * torch.rand(m, k) - 1, 2 * torch.rand(k, n) - 1, torch.empty(m, n)
    return lambda: torch.mm(a, b, out=c), 2 * m * k * n


def resnet50(layout):
    batch = int(problem)
    model = torchvision.models.resnet50().to(memory_format=layout)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9, fused=True)
    images, labels = (2 * torch.rand(batch, 3, 224, 224) - 1).to(memory_format=layout), torch.randint(1000, (batch,))

    def step():
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return step, batch


def rate(step, amount, seconds):
    start, steps = time.monotonic(), 0
    while steps == 0 or time.monotonic() < start + seconds:
        step()
        steps += 1
    return amount * steps / (time.monotonic() - start)


def sustained(step, amount):
    rate(step, amount, seconds / 3)
    return rate(step, amount, 2 * seconds / 3)


# Training gets whichever layout is faster here.
ways = [gemm()] if work == "gemm-fp32" else map(resnet50, [torch.channels_last, torch.contiguous_format])
print(max(sustained(*way) for way in ways))
