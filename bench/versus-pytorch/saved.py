"""Reads the tensors that the GPU suite saves, and measures their distance from a reference."""

from pathlib import Path

import numpy
import torch

TYPES = {".f32": torch.float32, ".f16": torch.float16, ".bf16": torch.bfloat16}


def numbered(folder, kind):
    paths = sorted(Path(folder).glob(f"{kind}-*"))
    return [torch.from_numpy(numpy.fromfile(path, numpy.uint8)).cuda().view(TYPES[path.suffix]) for path in paths]


def errors(loss, gradients, exact_loss, exact):
    distances = torch.stack([(gradient - wanted).norm() for gradient, wanted in zip(gradients, exact, strict=True)])
    sizes = torch.stack([wanted.norm() for wanted in exact])
    return {
        "loss": abs(loss / exact_loss - 1),
        "gradient": (distances.norm() / sizes.norm()).item(),
        "worstTensor": (distances / sizes).max().item(),
    }
