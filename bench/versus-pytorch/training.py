"""torchvision's models, trained as burnwatch trains its own."""

import torch
import torchvision

from gpt2 import AUTOCAST

BATCH = 32
LOSS_SCALE = 128

MODELS = {
    "train-resnet50": (torchvision.models.resnet50, 224),
    "train-vgg16": (lambda: torchvision.models.vgg16(init_weights=False), 224),
    "train-inception3": (lambda: torchvision.models.inception_v3(aux_logits=False, init_weights=False), 299),
}


def build(name, precision):
    """The model on the card in the layout that PyTorch is fastest with, its images' side, and that layout."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    layout = torch.channels_last if precision in ("tf32", "fp16", "bf16") else torch.contiguous_format
    make, side = MODELS[name]
    with torch.device("cuda"):
        return make().to(memory_format=layout), side, layout


def loss_and_gradients(model, images, labels, precision):
    """Leaves each gradient in its parameter, times the scale that it returns with the loss."""
    scale = LOSS_SCALE if precision == "fp16" else 1
    with torch.autocast("cuda", AUTOCAST.get(precision), enabled=precision in AUTOCAST, cache_enabled=False):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    (loss * scale).backward()
    return loss, scale


def training_step(name, precision):
    """Autotuned, with the fused optimizer. The loss scale is fixed, and is undone by the learning rate at no cost."""
    torch.backends.cudnn.benchmark = True
    model, side, layout = build(name, precision)
    images = (2 * torch.rand(BATCH, 3, side, side, device="cuda") - 1).contiguous(memory_format=layout)
    labels = torch.randint(1000, (BATCH,), device="cuda")
    rate = 0.001 / (LOSS_SCALE if precision == "fp16" else 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=rate, momentum=0.9, fused=True)

    def step():
        optimizer.zero_grad()
        loss_and_gradients(model, images, labels, precision)
        optimizer.step()

    return step


def measure_training(name, precision, sustained):
    """`sustained` gives the steps a second of a function. The memory is the most that tensors take in an eager step."""
    with torch.cuda.stream(torch.cuda.Stream()):
        step = training_step(name, precision)
        step()
        step()
        torch.cuda.reset_peak_memory_stats()
        eager = sustained(step)
        memory = torch.cuda.max_memory_allocated()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            step()
        return {"rate": BATCH * eager, "graphRate": BATCH * sustained(graph.replay), "memoryBytes": memory}
