"""Prints PyTorch's version, and then measures it: a line `WORK SECONDS MxKxN` in, a line of JSON with the rate out.

Each measurement is a process of its own, so that nothing of PyTorch stays on the card while burnwatch runs.
"""

import json
import os
import sys
import time
import traceback

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from gpt2 import measure_gpt2
from training import measure_training

WARM_UP_SHARE = 0.3


def uniform(dtype, *sides):
    """The same distribution as burnwatch's inputs before their scaling, since it sets the power drawn."""
    if dtype == torch.int8:
        return torch.randint(-128, 128, sides, dtype=dtype, device="cuda")
    exact = torch.float64 if dtype == torch.float64 else torch.float32
    return (2 * torch.rand(sides, dtype=exact, device="cuda") - 1).to(dtype)


def gemm(dtype, tf32=False):
    torch.backends.cuda.matmul.allow_tf32 = tf32
    m, k, n = map(int, shape.split("x"))
    a, b = uniform(dtype, m, k), uniform(dtype, n, k)
    if dtype == torch.float8_e4m3fn:
        one = torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(a, b.t(), one, one, out_dtype=torch.bfloat16), 2 * m * k * n
    if dtype == torch.int8:
        return lambda: torch._int_mm(a, b.t()), 2 * m * k * n
    b, c = b.view(k, n), torch.empty(m, n, dtype=dtype, device="cuda")
    return lambda: torch.mm(a, b, out=c), 2 * m * k * n


def attention(causal):
    """burnwatch's problem on a large card, with its scale."""
    batch, heads, length, size = 4, 16, 8192, 128
    q, k, v = (uniform(torch.bfloat16, batch, heads, length, size) for _ in range(3))

    def step():
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            scaled_dot_product_attention(q, k, v, is_causal=causal, scale=3 / size**0.5)

    return step, (2 if causal else 4) * batch * heads * length**2 * size


def copy(size, source, target):
    def buffer(place):
        data = torch.randint(0, 256, (size,), dtype=torch.uint8, device="cuda")
        return data if place == "card" else torch.empty(size, dtype=torch.uint8, pin_memory=True).copy_(data)

    a, b = buffer(source), buffer(target)
    return lambda: b.copy_(a, non_blocking=True), size * (2 if source == target else 1)


WORK = {
    "gemm-fp64": lambda: gemm(torch.float64),
    "gemm-fp32": lambda: gemm(torch.float32),
    "gemm-tf32": lambda: gemm(torch.float32, tf32=True),
    "gemm-fp16": lambda: gemm(torch.float16),
    "gemm-bf16": lambda: gemm(torch.bfloat16),
    "gemm-fp8": lambda: gemm(torch.float8_e4m3fn),
    "gemm-int8": lambda: gemm(torch.int8),
    "attention:full": lambda: attention(False),
    "attention:causal": lambda: attention(True),
    "memory-global:copy": lambda: copy(2**30, "card", "card"),
    "pcie:to-card": lambda: copy(2**28, "host", "card"),
    "pcie:to-host": lambda: copy(2**28, "card", "host"),
}


def loop(step, seconds, batch):
    """Keeps a batch queued behind the running one, and gives the steps a second by the card's timer."""
    marks = [torch.cuda.Event(enable_timing=True)]
    marks[0].record()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for _ in range(batch):
            step()
        marks.append(torch.cuda.Event(enable_timing=True))
        marks[-1].record()
        marks[-2].synchronize()
    marks[-1].synchronize()
    return batch * (len(marks) - 1) / (marks[0].elapsed_time(marks[-1]) / 1000)


def measure(work, seconds):
    def sustained(step, batch=2):
        step()
        loop(step, WARM_UP_SHARE * seconds, batch)
        return loop(step, (1 - WARM_UP_SHARE) * seconds, batch)

    if work == "train-gpt2:bf16":
        return measure_gpt2(sustained)
    if work.startswith("train-"):
        return measure_training(*work.split(":"), sustained)
    step, amount = WORK[work]()
    return {"rate": amount * sustained(step, batch=8)}


print(torch.__version__, flush=True)
for line in sys.stdin:
    work, seconds, shape = line.split()
    receiving, sending = os.pipe()
    if os.fork() == 0:
        try:
            os.write(sending, json.dumps(measure(work, float(seconds))).encode())
        except Exception:
            traceback.print_exc()
        os._exit(0)
    os.wait()
    os.close(sending)
    with os.fdopen(receiving) as answer:
        print(answer.read() or "{}", flush=True)
