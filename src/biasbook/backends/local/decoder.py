"""A Llama-style forward pass in which many continuations attend to one copy of a shared prompt.

An essay's prompts differ only in their last few tokens. The common part, the trunk, is encoded
once. From there a branch forks wherever prompts or replies part, and holds only its own keys and
values. The branches of several essays advance together, so that a weight is read once for all.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from biasbook.backends.local.products import Product, give_up, product

ARCHITECTURES = ("llama", "mistral", "qwen2", "smollm3", "granite")
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    """How many tokens all the sequences share at their start."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, sequences)))


class _Layer(NamedTuple):
    norm: Product
    qkv: Product
    has_positions: bool  # every fourth layer of SmolLM3 has none
    out: Product
    mlp_norm: Product
    gate_up: Product
    activation: Product
    down: Product


@dataclass
class Trunk:
    tokens: list[int]
    keys: Tensor  # layer, key head, position, feature
    values: Tensor


class Decoder:
    """Takes over the weights of a `transformers` causal language model, which is unusable afterwards.

    `precision` is that of the matrix products, by default the weights' own. All else, attention included, is float32.
    """

    def __init__(self, model: Any, precision: str = "") -> None:
        config, body = model.config, model.model
        fuse = partial(product, precision or str(model.dtype).removeprefix("torch."))
        self.device, self.dtype = model.device, torch.float32
        self.heads, self.key_heads = config.num_attention_heads, config.num_key_value_heads
        self.width, self.scaling = body.layers[0].self_attn.head_dim, body.layers[0].self_attn.scaling
        self.embed, self.rotary, self.norm = body.embed_tokens, body.rotary_emb, body.norm
        self.embedding_factor, self.residual_factor, self.logit_divisor = (
            getattr(config, name, 1.0) for name in ("embedding_multiplier", "residual_multiplier", "logits_scaling")
        )
        self.layers = []
        for layer in body.layers:
            attention, mlp = layer.self_attn, layer.mlp
            self.layers.append(
                _Layer(
                    layer.input_layernorm,
                    fuse(attention.q_proj, attention.k_proj, attention.v_proj),
                    bool(getattr(attention, "use_rope", True)),
                    fuse(attention.o_proj),
                    layer.post_attention_layernorm,
                    fuse(mlp.gate_proj, mlp.up_proj),
                    mlp.act_fn,
                    fuse(mlp.down_proj),
                )
            )
            if precision == "int8":
                for weight in (*attention.parameters(), *mlp.parameters()):
                    give_up(weight.data)
            del layer.self_attn, layer.mlp  # or the model is in memory twice
        self.head = fuse(model.lm_head)
        self.recent: deque[Trunk] = deque(maxlen=2)

    def empty(self, *shape: int) -> Tensor:
        return torch.empty(len(self.layers), *shape, self.width, device=self.device, dtype=self.dtype)

    def forward(self, tokens: list[int], positions: list[int], attend: Attend) -> Tensor:
        """Last hidden states of a flat list of tokens. `attend` decides what each one sees."""
        x = self.embed(torch.tensor(tokens, device=self.device)).float() * self.embedding_factor
        cos, sin = (part[0, :, None] for part in self.rotary(x, torch.tensor([positions], device=self.device)))
        sin = torch.cat([-sin[..., : self.width // 2], sin[..., self.width // 2 :]], -1)
        rotated = self.heads + self.key_heads
        for at, layer in enumerate(self.layers):
            heads = layer.qkv(layer.norm(x)).view(len(tokens), -1, self.width)
            qk = heads[:, :rotated]
            if layer.has_positions:
                qk = torch.addcmul(qk * cos, qk.roll(self.width // 2, -1), sin)
            mixed = attend(at, qk[:, : self.heads], qk[:, self.heads :], heads[:, rotated:])
            x.add_(layer.out(mixed.reshape(len(tokens), -1)), alpha=self.residual_factor)
            gate, up = layer.gate_up(layer.mlp_norm(x)).chunk(2, -1)
            x.add_(layer.down(layer.activation(gate).mul_(up)), alpha=self.residual_factor)
        return x

    def logits(self, hidden: Tensor) -> Tensor:
        return self.head(self.norm(hidden)).div_(self.logit_divisor)

    def encode(self, tokens: list[int]) -> Trunk:
        """Keys and values of a prompt, reusing the start that it shares with a recent one."""
        self.recent.append(self.read(tokens, self.recent)[0])
        return self.recent[-1]

    def read(self, tokens: list[int], known: Iterable[Trunk] = ()) -> tuple[Trunk, Tensor]:
        """A prompt's trunk, and the hidden states of its tokens after those that a known trunk starts with."""
        trunk = Trunk(tokens, self.empty(self.key_heads, len(tokens)), self.empty(self.key_heads, len(tokens)))
        start = 0
        for other in known:
            if (shared := common_length([tokens, other.tokens])) > start:
                start = shared
                trunk.keys[:, :, :start], trunk.values[:, :, :start] = (
                    other.keys[:, :, :start],
                    other.values[:, :, :start],
                )

        sees = torch.ones(len(tokens) - start, len(tokens), dtype=torch.bool, device=self.device).tril(start)

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            trunk.keys[layer, :, start:], trunk.values[layer, :, start:] = k.transpose(0, 1), v.transpose(0, 1)
            mixed = F.scaled_dot_product_attention(
                q.transpose(0, 1)[None],
                trunk.keys[layer][None],
                trunk.values[layer][None],
                attn_mask=sees if start else None,
                is_causal=not start,  # the faster kernel, for a square mask only
                scale=self.scaling,
                enable_gqa=True,
            )
            return mixed[0].transpose(0, 1)

        if start == len(tokens):
            return trunk, torch.empty(0, self.embed.embedding_dim, device=self.device)
        return trunk, self.forward(tokens[start:], list(range(start, len(tokens))), attend)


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
            q = (q * decoder.scaling).view(count, decoder.key_heads, -1, decoder.width)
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
