"""Holds a step of burnwatch's GPT-2 against PyTorch's, as agreement.py does for the convolutional networks."""

import json
from functools import lru_cache
from pathlib import Path

import torch

from gpt2 import LENGTH, WORDS, Gpt2, loss_of, optimizer_for, update
from saved import errors, numbered


def paired(model, tensors):
    sizes = [parameter.numel() for parameter in model.parameters()]
    return [part.view_as(like) for part, like in zip(torch.cat(tensors).split(sizes), model.parameters(), strict=True)]


def model_of(folder, dtype):
    with torch.device("cuda"):
        model = Gpt2().to(dtype)
    for parameter, values in zip(model.parameters(), paired(model, numbered(folder, "weights"))):
        parameter.data.copy_(values)
    return model


@lru_cache(maxsize=2)
def step_of(folder, precision):
    """The loss and the gradients. Four sequences at a time, since float64's attention stores its scores."""
    model = model_of(folder, torch.float64 if precision == "fp64" else torch.float32)
    [draws] = numbered(folder, "batch")
    tokens = ((draws[:-3] + 1) * 2**23).long() % WORDS
    pieces = tokens.unfold(0, 4 * LENGTH + 1, 4 * LENGTH)
    scale, total = (4 * LENGTH if precision == "fp16" else 1), 0
    for piece in pieces:
        loss = loss_of(model, piece, precision)
        (loss * scale).backward()
        total += loss.item()
    return total / len(pieces), [parameter.grad.double() / scale / len(pieces) for parameter in model.parameters()]


def gpt2_agreement(folder, precision):
    """`update` is how far burnwatch's new weights are from AdamW's on the same gradients, over how far those moved."""
    model = model_of(folder, torch.float32)
    own = json.loads(Path(folder, "step.json").read_text())
    scaled = paired(model, [each.float() for each in numbered(folder, "gradient")])
    exact = step_of(folder, "fp64")
    ours = errors(own["loss"], [each.double() / own["lossScale"] for each in scaled], *exact)

    for parameter, gradient in zip(model.parameters(), scaled):
        parameter.grad = gradient / own["lossScale"]
    update(model, optimizer_for(model))
    wanted = torch.cat([parameter.data.flatten() for parameter in model.parameters()])
    missed, moved = [(torch.cat(numbered(folder, kind)) - wanted).norm().item() for kind in ("updated", "weights")]
    largest = max(each.abs().max().item() for each in scaled)
    return {"ours": ours, "pytorch": errors(*step_of(folder, precision), *exact), "largest": largest, "update": missed / moved}
