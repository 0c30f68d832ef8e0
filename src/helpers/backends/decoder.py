"""A Llama-style forward pass in which many continuations attend to one copy of a shared prompt.

An essay's prompts differ only in their last few tokens. The common part, the trunk, is encoded
once. From there a branch forks wherever prompts or replies part, and holds only its own keys and
values. The branches of several essays advance together, so that a weight is read once for all.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

ARCHITECTURES = ("llama", "mistral", "qwen2")
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    """How many tokens all the sequences share at their start."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, sequences)))


def _fuse(*layers: torch.nn.Linear) -> Callable[[Tensor], Tensor]:
    """Several linear layers on one input as one product, with weights laid out for it in advance."""
    weight = torch.cat([layer.weight.data for layer in layers])
    bias = None if layers[0].bias is None else torch.cat([layer.bias.data for layer in layers])
    if weight.is_cpu and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.float(), 128)
        bias = None if bias is None else bias.float()
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
    return lambda x: F.linear(x, weight, bias)


@dataclass
class Trunk:
    tokens: list[int]
    keys: Tensor  # layer, key head, position, feature
    values: Tensor


class Decoder:
    """Takes over the weights of a `transformers` causal language model, which is unusable afterwards."""

    def __init__(self, model: Any) -> None:
        config, body = model.config, model.model
        self.device, self.dtype = model.device, model.dtype
        self.heads, self.key_heads = config.num_attention_heads, config.num_key_value_heads
        self.width = body.layers[0].self_attn.head_dim
        self.embed, self.rotary, self.norm = body.embed_tokens, body.rotary_emb, body.norm
        self.head = _fuse(model.lm_head)
        self.layers = []
        for layer in body.layers:
            attention, mlp = layer.self_attn, layer.mlp
            self.layers.append(
                (
                    layer.input_layernorm,
                    _fuse(attention.q_proj, attention.k_proj, attention.v_proj),
                    _fuse(attention.o_proj),
                    layer.post_attention_layernorm,
                    _fuse(mlp.gate_proj, mlp.up_proj),
                    _fuse(mlp.down_proj),
                )
            )
            del layer.self_attn, layer.mlp  # or the model is in memory twice
        self.recent: deque[Trunk] = deque(maxlen=4)

    def empty(self, *shape: int) -> Tensor:
        return torch.empty(len(self.layers), *shape, self.width, device=self.device, dtype=self.dtype)

    def forward(self, tokens: list[int], positions: list[int], attend: Attend) -> Tensor:
        """Last hidden states of a flat list of tokens. `attend` decides what each one sees."""
        x = self.embed(torch.tensor(tokens, device=self.device))
        cos, sin = (part[0, :, None] for part in self.rotary(x, torch.tensor([positions], device=self.device)))
        sin = torch.cat([-sin[..., : self.width // 2], sin[..., self.width // 2 :]], -1)
        rotated = self.heads + self.key_heads
        for at, (norm, qkv, out, mlp_norm, gate_up, down) in enumerate(self.layers):
            heads = qkv(norm(x)).view(len(tokens), -1, self.width)
            qk = torch.addcmul(heads[:, :rotated] * cos, heads[:, :rotated].roll(self.width // 2, -1), sin)
            mixed = attend(at, qk[:, : self.heads], qk[:, self.heads :], heads[:, rotated:])
            x = x + out(mixed.reshape(len(tokens), -1))
            gate, up = gate_up(mlp_norm(x)).chunk(2, -1)
            x = x + down(F.silu(gate).mul_(up))
        return x

    def logits(self, hidden: Tensor) -> Tensor:
        return self.head(self.norm(hidden)).float()

    def encode(self, tokens: list[int]) -> Trunk:
        """Keys and values of a prompt, reusing the start that it shares with a recent one."""
        trunk = Trunk(tokens, self.empty(self.key_heads, len(tokens)), self.empty(self.key_heads, len(tokens)))
        start = 0
        for other in self.recent:
            if (shared := common_length([tokens, other.tokens])) > start:
                start = shared
                trunk.keys[:, :, :start], trunk.values[:, :, :start] = (
                    other.keys[:, :, :start],
                    other.values[:, :, :start],
                )

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            trunk.keys[layer, :, start:], trunk.values[layer, :, start:] = k.transpose(0, 1), v.transpose(0, 1)
            queries = F.pad(q.transpose(0, 1), (0, 0, start, 0))[None]  # a square causal mask has the fast kernel
            mixed = F.scaled_dot_product_attention(
                queries, trunk.keys[layer][None], trunk.values[layer][None], is_causal=True, enable_gqa=True
            )
            return mixed[0, :, start:].transpose(0, 1)

        if start < len(tokens):
            self.forward(tokens[start:], list(range(start, len(tokens))), attend)
        self.recent.append(trunk)
        return trunk


class Branches:
    """Continuations of several trunks, one a slot. Each trunk starts with one, which can fork."""

    def __init__(self, decoder: Decoder, trunks: list[Trunk], most: int, steps: int) -> None:
        self.decoder, self.trunks, self.length = decoder, trunks, 0
        self.keys = decoder.empty(most, decoder.key_heads, steps)
        self.values = decoder.empty(most, decoder.key_heads, steps)
        self.owners = list(range(len(trunks)))  # the trunk of each slot

    def _copy(self, source: int, target: int) -> None:
        for cache in (self.keys, self.values):
            cache[:, target, :, : self.length] = cache[:, source, :, : self.length]

    def fork(self, slot: int) -> None:
        """Copy a branch into a new last slot."""
        self._copy(slot, len(self.owners))
        self.owners.append(self.owners[slot])

    def drop(self, slot: int) -> None:
        """End a branch. The last slot moves into its place."""
        self._copy(len(self.owners) - 1, slot)
        self.owners[slot] = self.owners[-1]
        self.owners.pop()

    def step(self, tokens: list[int]) -> Tensor:
        """Add one token to each slot, and return the hidden states."""
        decoder, count, at = self.decoder, len(tokens), self.length
        owners = torch.tensor(self.owners, device=decoder.device)
        families = [(self.trunks[owner], (owners == owner).nonzero()[:, 0]) for owner in set(self.owners)]

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            keys, values = self.keys[layer, :count, :, : at + 1], self.values[layer, :count, :, : at + 1]
            keys[:, :, at], values[:, :, at] = k, v
            q = (q * decoder.width**-0.5).view(count, decoder.key_heads, -1, decoder.width)
            own = q @ keys.mT
            mixed = torch.empty_like(q)
            for trunk, rows in families:
                shape = (decoder.key_heads, len(rows), q.shape[2], -1)
                shared = q[rows].transpose(0, 1).flatten(1, 2) @ trunk.keys[layer].mT
                weights = torch.cat([shared, own[rows].transpose(0, 1).flatten(1, 2)], -1).softmax(-1)
                mixed[rows] = (weights[..., : -at - 1] @ trunk.values[layer]).view(shape).transpose(0, 1)
                own[rows] = weights[..., -at - 1 :].reshape(shape).transpose(0, 1)
            return mixed + own @ values

        positions = [len(self.trunks[owner].tokens) + at for owner in self.owners]
        self.length += 1
        return decoder.forward(tokens, positions, attend)
