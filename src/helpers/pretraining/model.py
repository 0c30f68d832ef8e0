"""The encoder and its optimisers. The model classes are those of `transformers`."""

from typing import Any

import torch
from transformers import AutoModelForMaskedLM, BertConfig, ModernBertConfig

from helpers.pretraining.muon import Muon
from helpers.pretraining.recipe import Recipe
from helpers.pretraining.tokenizer import CLS, PAD, SEP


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
        shape |= {"layer_types": ["full_attention"] * recipe.layers, "global_rope_theta": 1000.0}
        config = ModernBertConfig(intermediate_size=2 * recipe.width, **shape)
    torch.manual_seed(recipe.seed)
    return AutoModelForMaskedLM.from_config(config)


def new_optimizers(model: Any, recipe: Recipe) -> list[torch.optim.Optimizer]:
    in_layers = [p for name, p in model.named_parameters() if p.ndim == 2 and ".layer" in name]
    for_muon = {id(p) for p in in_layers} if recipe.optimizer == "muon" else set()
    rest = [p for p in model.parameters() if id(p) not in for_muon]
    groups = [
        {"params": [p for p in rest if p.ndim == 2], "weight_decay": 0.01},
        {"params": [p for p in rest if p.ndim != 2], "weight_decay": 0.0},
    ]
    adamw = torch.optim.AdamW(groups, lr=recipe.learning_rate, betas=(0.9, 0.98), fused=True)
    return [adamw, Muon(in_layers, recipe.muon_rate, weight_decay=0.02)] if for_muon else [adamw]
