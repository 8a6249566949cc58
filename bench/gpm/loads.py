# Loads whose work is known. For each name on stdin, starts that load and answers with its rate once it is steady.
# The load goes on until the next line.
import json
import select
import sys
import time

import torch

size, length = 8192, 2**28
a, b, c = (torch.zeros(size, size, dtype=torch.bfloat16, device="cuda") for _ in range(3))
source, target = (torch.zeros(4 * length, dtype=torch.uint8, device="cuda") for _ in range(2))
host = torch.zeros(length, dtype=torch.uint8).pin_memory()

card = torch.cuda.get_device_properties(0)
# A Hopper SM does 4096 dense BF16 operations in a cycle.
tensor_cycles = 2 * size**3 // (4096 * card.multi_processor_count)


def quarter_gemm():
    """Counts in cycles, since the clock that the driver reports is too high while the tensor cores are busy."""
    torch.mm(a, b, out=c)
    torch.cuda._sleep(3 * tensor_cycles)


# One repeat, and the operations or bytes in it.
loads = {
    "one-thread": (lambda: torch.cuda._sleep(10**7), 1),
    "copy": (lambda: target.copy_(source), 2 * 4 * length),
    "to-card": (lambda: target[:length].copy_(host, non_blocking=True), length),
    "to-host": (lambda: host.copy_(source[:length], non_blocking=True), length),
    "gemm": (quarter_gemm, 2 * size**3),
}


def rate_of(repeat, amount, seconds):
    start, repeats = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        for _ in range(16):
            repeat()
        torch.cuda.synchronize()
        repeats += 16
    return repeats * amount / (time.perf_counter() - start)


print(json.dumps({"uuid": f"GPU-{card.uuid}", "sms": card.multi_processor_count}), flush=True)
for line in sys.stdin:
    load = loads[line.strip()]
    rate_of(*load, 0.2)
    print(json.dumps({"rate": rate_of(*load, 0.5)}), flush=True)
    while not select.select([sys.stdin], [], [], 0)[0]:
        rate_of(*load, 0.01)
