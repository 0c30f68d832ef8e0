"""A rotary encoder's vectors at the masked positions: the stock model's result from its weights, with less work."""

from typing import Any

import torch
from torch.nn import functional


def _heads(vectors: torch.Tensor, size: int) -> torch.Tensor:
    return vectors.unflatten(-1, (-1, size)).transpose(1, 2)


def _rotated(vectors: torch.Tensor, turns: torch.Tensor) -> torch.Tensor:
    """Neighbouring dimensions are one complex number, so that a single product rotates them all."""
    numbers = torch.view_as_complex(vectors.float().unflatten(-1, (-1, turns.shape[-1], 2)))
    return torch.view_as_real(numbers * turns).flatten(-2).transpose(1, 2).to(vectors.dtype)


def _attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    if torch.is_autocast_enabled("cpu"):  # In bfloat16, the CPU's fused kernel takes several times as long.
        return (queries @ keys.mT * queries.shape[-1] ** -0.5).softmax(-1) @ values
    return functional.scaled_dot_product_attention(queries, keys, values)


def masked_vectors(encoder: Any, inputs: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """A row per masked position. Nothing reads the last layer's other positions, so it computes only these."""
    hidden = encoder.embeddings(inputs)
    (rows, length, width), device = hidden.shape, hidden.device
    speeds = encoder.rotary_emb.full_attention_inv_freq
    size = 2 * len(speeds)
    turns = torch.exp(1j * torch.arange(length, device=device)[:, None, None] * speeds)
    # The stock model pairs dimension i of a head with i + size / 2. This order makes the two neighbours.
    order = torch.arange(2 * width, device=device).view(-1, 2, size // 2).mT.flatten()
    masked = (positions + length * torch.arange(rows, device=device)[:, None]).flatten()
    for layer in encoder.layers:
        weight, bias, normed = layer.attn.Wqkv.weight, layer.attn.Wqkv.bias, layer.attn_norm(hidden)
        to_queries, to_keys = zip(weight[order].chunk(2), bias[order].chunk(2), strict=True)
        keys = _rotated(functional.linear(normed, *to_keys), turns)
        values = _heads(functional.linear(normed, weight[2 * width :], bias[2 * width :]), size)
        if layer is encoder.layers[-1]:
            hidden, normed = (x.flatten(0, 1).index_select(0, masked).view(rows, -1, width) for x in (hidden, normed))
            turns = turns[positions]
        queries = _rotated(functional.linear(normed, *to_queries), turns)
        attended = _attend(queries, keys, values)
        hidden = hidden + layer.attn.Wo(attended.transpose(1, 2).flatten(2))
        normed = layer.mlp_norm(hidden)
        signal, gate = (functional.linear(normed, half) for half in layer.mlp.Wi.weight.chunk(2))
        hidden = hidden + layer.mlp.Wo(layer.mlp.act(signal) * gate)
    vectors: torch.Tensor = encoder.final_norm(hidden).flatten(0, 1)
    return vectors
