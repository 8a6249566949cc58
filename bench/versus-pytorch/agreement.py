"""Holds burnwatch's loss and gradients against PyTorch's, for the GPU suite.

A line `FOLDER WORKLOAD PRECISION` in, a line of JSON out. The folder has burnwatch's tensors, as the suite saves them.
Errors are distances from PyTorch in float64, for burnwatch and for PyTorch in the same precision.
"""

import json
import sys
from functools import lru_cache
from pathlib import Path

import torch
from torch import nn

from gpt2_agreement import gpt2_agreement
from saved import errors, numbered
from training import BATCH, build, loss_and_gradients


def layers_in_order(module):
    """As burnwatch meets them: a residual block's last normalization comes after its shortcut."""
    children = dict(module.named_children())
    if "downsample" in children:
        children["bn3"] = children.pop("bn3")
    if isinstance(module, (nn.Conv2d, nn.Linear, nn.BatchNorm2d)):
        yield module
    for child in children.values():
        yield from layers_in_order(child)


def paired(model, tensors):
    """Each of the model's parameters with its part of burnwatch's tensors, which have the channels last."""
    tensors = iter(tensors)
    for layer in layers_in_order(model):
        if isinstance(layer, nn.BatchNorm2d):
            yield from zip((layer.weight, layer.bias), next(tensors).view(2, -1))
            continue
        shape = layer.weight.shape
        # VGG's first dense layer takes 512 channels of 7 x 7 pixels.
        pixels = shape[2:].numel() if len(shape) == 4 else 49 if shape[1] == 512 * 49 else 1
        channels = shape[1:].numel() // pixels
        yield layer.weight, next(tensors).view(shape[0], pixels, -1)[..., :channels].transpose(1, 2).reshape(shape)
        if layer.bias is not None:
            yield layer.bias, next(tensors)
    assert next(tensors, None) is None, "burnwatch has more parameters"


def step_of(folder, name, precision):
    """The model, its loss and its gradients, from burnwatch's weights and batch."""
    model, side, layout = build(name, precision)
    dtype = torch.float64 if precision == "fp64" else torch.float32
    pairs = list(paired(model.to(dtype), numbered(folder, "weights")))
    assert len(pairs) == len(list(model.parameters())), "burnwatch has fewer parameters"
    for parameter, values in pairs:
        parameter.data.copy_(values)
    images, *noises, draws = numbered(folder, "batch")
    for layer, noise in zip([each for each in model.modules() if isinstance(each, nn.Dropout)], noises, strict=True):
        layer.forward = lambda x, noise=noise: x * 2 * (noise.view(x.shape) > 0)
    images = images.view(BATCH, side, side, 4)[..., :3].permute(0, 3, 1, 2).to(dtype).contiguous(memory_format=layout)
    loss, scale = loss_and_gradients(model, images, ((draws + 1) / 2 * 1000).long().clamp(max=999), precision)
    return model, loss.item(), [parameter.grad.double() / scale for parameter, _ in pairs]


reference = lru_cache(maxsize=4)(step_of)


def agreement(folder, name, precision):
    if name == "train-gpt2":
        torch.backends.cuda.matmul.allow_tf32 = False
        return gpt2_agreement(folder, precision)
    model, *exact = reference(folder, name, "fp64")
    _, *theirs = reference(folder, name, precision)
    scaled = [values.double() for _, values in paired(model, numbered(folder, "gradient"))]
    own = json.loads(Path(folder, "step.json").read_text())
    ours = errors(own["loss"], [values / own["lossScale"] for values in scaled], *exact)
    largest = max(values.abs().max().item() for values in scaled)
    return {"ours": ours, "pytorch": errors(*theirs, *exact), "largest": largest}


for line in sys.stdin:
    print(json.dumps(agreement(*line.split())), flush=True)
