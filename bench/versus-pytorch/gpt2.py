"""GPT-2 124M, trained as burnwatch trains it. The parameters are in burnwatch's order."""

import torch
from torch import nn
from torch.nn import functional

LAYERS, WIDTH, HEADS, LENGTH, BATCH = 12, 768, 12, 1024, 32
WORDS, PADDED_WORDS = 50257, 50304
AUTOCAST = {"bf16": torch.bfloat16, "fp16": torch.float16}


def attend(qkv):
    heads = [part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in qkv.split(WIDTH, dim=2)]
    return functional.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2).flatten(2)


class Branch(nn.Module):
    def __init__(self, wide, mix, mixed):
        super().__init__()
        self.norm, self.input, self.output = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, wide), nn.Linear(mixed, WIDTH)
        self.mix = mix
        for layer, deviation in (self.input, 0.02), (self.output, 0.02 / (2 * LAYERS) ** 0.5):
            nn.init.normal_(layer.weight, std=deviation)
            nn.init.zeros_(layer.bias)

    def forward(self, x):
        return x + self.output(self.mix(self.input(self.norm(x))))


class Gpt2(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(PADDED_WORDS, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(LENGTH, WIDTH))
        layer = [(3 * WIDTH, attend, WIDTH), (4 * WIDTH, nn.GELU("tanh"), 4 * WIDTH)]
        self.branches = nn.Sequential(*[Branch(*shape) for shape in LAYERS * layer])
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, tokens):
        """The mean loss on a run of whole sequences and one token more."""
        x = functional.embedding(tokens[:-1].view(-1, LENGTH), self.words) + self.positions
        logits = functional.linear(self.norm(self.branches(x)), self.words)
        return functional.cross_entropy(logits.flatten(0, 1), tokens[1:])


def loss_of(model, tokens, precision):
    with torch.autocast("cuda", AUTOCAST.get(precision), enabled=precision in AUTOCAST):
        return model(tokens)


def optimizer_for(model):
    groups = [{"params": [each for each in model.parameters() if each.dim() == dims], "weight_decay": decay} for dims, decay in ((2, 0.1), (1, 0))]
    return torch.optim.AdamW(groups, lr=6e-4, betas=(0.9, 0.95), fused=True)


def update(model, optimizer):
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    optimizer.zero_grad()


def measure_gpt2(sustained):
    """Tokens a second in BF16. `sustained` gives the steps a second of a function."""
    with torch.device("cuda"):
        model = Gpt2()
    optimizer = optimizer_for(model)

    def rate(forward):
        def step():
            loss_of(forward, torch.randint(WORDS, (BATCH * LENGTH + 1,), device="cuda"), "bf16").backward()
            update(model, optimizer)

        return BATCH * LENGTH * sustained(step)

    compiled = rate(torch.compile(model))
    memory = torch.cuda.max_memory_allocated()
    return {"rate": rate(model), "compiledRate": compiled, "memoryBytes": memory}
