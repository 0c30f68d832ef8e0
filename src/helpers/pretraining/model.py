"""The encoder and its optimisers. The model classes are those of `transformers`."""

from typing import Any

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, BertConfig, ModernBertConfig

from helpers.pretraining.batches import piece_shares
from helpers.pretraining.muon import Muon
from helpers.pretraining.tokenizer import CLS, PAD, SEP, Tokens
from helpers.runs.parameters import Recipe


def new_model(recipe: Recipe, vocabulary: int) -> Any:
    """An untrained masked-word model. With width 768 and 12 layers, `bert` is BERT-base."""
    head_size = 64 if recipe.width >= 256 and recipe.width % 64 == 0 else 32
    shape: dict[str, Any] = {
        "vocab_size": vocabulary,
        "hidden_size": recipe.width,
        "num_hidden_layers": recipe.layers,
        "num_attention_heads": recipe.width // head_size,
        "max_position_embeddings": 512,
        "pad_token_id": PAD,
    }
    config: Any
    if recipe.architecture == "bert":
        config = BertConfig(intermediate_size=4 * recipe.width, **shape)
    else:
        shape |= {"cls_token_id": CLS, "bos_token_id": CLS, "sep_token_id": SEP, "eos_token_id": SEP}
        shape |= {"layer_types": ["full_attention"] * recipe.layers, "global_rope_theta": 100.0}
        config = ModernBertConfig(intermediate_size=2 * recipe.width, attention_bias=True, **shape)
    torch.manual_seed(recipe.seed)
    model = AutoModelForMaskedLM.from_config(config)
    for layer in model.model.layers if recipe.architecture == "rotary" else ():
        # Equal queries and keys drift apart as they rotate with distance, so attention starts on nearby pieces.
        torch.nn.init.ones_(layer.attn.Wqkv.bias[: 2 * recipe.width])
    return model


@torch.no_grad()
def start_at_frequencies(model: Any, text: Tokens) -> None:
    """Let the output bias guess each piece by its frequency, so that the embeddings need not learn to."""
    bias = model.get_output_embeddings().bias
    bias.copy_(torch.from_numpy(np.log(piece_shares(text, len(bias)))))


class Together(torch.optim.Optimizer):
    """Several optimisers as one. In float16, the loss scale must be undone, checked and updated once a step."""

    def __init__(self, optimizers: list[torch.optim.Optimizer]) -> None:
        super().__init__([group for optimizer in optimizers for group in optimizer.param_groups], {})
        self.optimizers = optimizers

    def step(self, closure: Any = None) -> Any:
        for optimizer in self.optimizers:
            optimizer.step()


def new_optimizers(model: Any, recipe: Recipe) -> list[torch.optim.Optimizer]:
    muon, rate = recipe.optimizer == "muon", recipe.learning_rate
    weights = dict(model.named_parameters())
    tables = [p for name, p in weights.items() if p.ndim == 2 and "embeddings" in name]
    matrices = [p for name, p in weights.items() if p.ndim == 2 and "embeddings" not in name]
    vectors = [p for p in weights.values() if p.ndim == 1]
    groups = [
        {"params": tables if muon else tables + matrices, "weight_decay": 0.01},
        # At the high rate that suits the embeddings beside Muon, the norms' gains shrink towards zero.
        {"params": vectors, "weight_decay": 0.0, "lr": rate / 10 if muon else rate},
    ]
    adamw = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.999), fused=True)
    return [adamw, Muon(matrices, recipe.muon_rate, weight_decay=0.02)] if muon else [adamw]
