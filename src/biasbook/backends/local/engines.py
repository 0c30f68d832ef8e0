"""Two ways to finish drafts: our decoder, which shares prompts, and `generate`, which runs any model."""

import inspect
import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import torch
from transformers import GenerationConfig

from biasbook.backends.local.decoder import Branches, Decoder, common_length
from biasbook.backends.local.drafts import Draft, advance

BRANCHES, TRUNKS = 240, 12  # decoded together at most: enough to keep a CPU's arithmetic busy
CACHE_BYTES = 3_500_000_000  # for a batch's keys and values, if every reply ran to its cap
STOCK_ROWS = 8


class Shared:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.room = CACHE_BYTES // (2 * decoder.empty(decoder.key_heads).nbytes)  # in tokens

    def finish(self, drafts: Iterable[Draft]) -> None:
        """Write the drafts to their ends. Those on one essay should be neighbours."""
        batch: list[list[Draft]] = []
        for family in self._families(drafts):
            if batch and not self._fits([*batch, family]):
                self._finish_batch(batch)
                batch = []
            batch.append(family)
        if batch:
            self._finish_batch(batch)

    def logits_along(self, prompts: list[list[int]], reply: list[int]) -> Iterator[torch.Tensor]:
        """For each prompt, the logits from which each token of `reply` would be drawn."""
        trunk = self.decoder.encode(_shared_start(prompts))
        for prompt in prompts:
            yield self.decoder.logits(self.decoder.read(prompt + reply[:-1], [trunk])[1][-len(reply) :])

    def _families(self, drafts: Iterable[Draft]) -> Iterator[list[Draft]]:
        """Each essay's drafts, halved until they fit a batch."""

        def fitting(family: list[Draft]) -> list[list[Draft]]:
            half = len(family) // 2
            return [family] if not half or self._fits([family]) else fitting(family[:half]) + fitting(family[half:])

        for _, essay in groupby(drafts, key=lambda draft: draft.request.essay_id):
            yield from fitting(list(essay))

    def _fits(self, families: list[list[Draft]]) -> bool:
        rows, trunks = sum(map(len, families)), [_trunk(family) for family in families]
        tokens = sum(map(len, trunks)) + rows * _steps(families, trunks)
        return rows <= BRANCHES and len(families) <= TRUNKS and tokens <= self.room

    def _finish_batch(self, families: list[list[Draft]]) -> None:
        trunks = [_trunk(family) for family in families]
        encoded = [self.decoder.encode(trunk) for trunk in trunks]
        branches = Branches(self.decoder, encoded, sum(map(len, families)), _steps(families, trunks))
        for family, trunk in zip(families, trunks, strict=True):
            for draft in family:
                del draft.pending[: len(trunk)]
        slots = list(families)  # a slot's drafts have had the same tokens so far
        while tokens := _regroup(slots, branches):
            hidden = branches.step(tokens)
            ready = [(slot, draft) for slot, drafts in enumerate(slots) for draft in drafts if not draft.pending]
            if ready:
                advance([draft for _, draft in ready], self.decoder.logits(hidden[[slot for slot, _ in ready]]))


def _shared_start(prompts: list[list[int]]) -> list[int]:
    return prompts[0][: common_length([prompt[:-1] for prompt in prompts])]


def _trunk(family: list[Draft]) -> list[int]:
    return _shared_start([draft.prompt for draft in family])


def _steps(families: list[list[Draft]], trunks: list[list[int]]) -> int:
    return max(draft.longest - len(trunk) for family, trunk in zip(families, trunks, strict=True) for draft in family)


def _regroup(slots: list[list[Draft]], branches: Branches) -> list[int]:
    """Drop finished slots, fork those whose drafts part, and return the next token of each slot."""
    for slot in reversed(range(len(slots))):
        slots[slot] = [draft for draft in slots[slot] if draft.pending]
        if not slots[slot]:
            branches.drop(slot)
            slots[slot] = slots[-1]
            slots.pop()
    tokens = [0] * len(slots)
    for slot in range(len(slots)):
        by_token: dict[int, list[Draft]] = {}
        for draft in slots[slot]:
            by_token.setdefault(draft.pending.pop(0), []).append(draft)
        (tokens[slot], slots[slot]), *others = by_token.items()
        for token, drafts in others:
            branches.fork(slot)
            slots.append(drafts)
            tokens.append(token)
    return tokens


def rescales_positions(config: Any) -> bool:
    """LongRoPE and dynamic scaling change every position's rotation with the longest text in a batch."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    kinds = [str(one.get("rope_type")) for one in (rope, *rope.values()) if isinstance(one, dict)]  # by kind of layer
    return any(kind == "longrope" or "dynamic" in kind for kind in kinds)


def _ignores_neighbours(model: Any) -> bool:
    """Padding reaches the state of a recurrent model such as RWKV, and moves the positions of one that counts them."""
    told = {"attention_mask", "position_ids"} <= inspect.signature(model.forward).parameters.keys()
    return told and not getattr(model, "_is_stateful", False) and not rescales_positions(model.config)


class Stock:
    """`generate` keeps the cache, whatever its kind. We draw each token, and leave it no other to pick."""

    def __init__(self, model: Any) -> None:
        self.model, self.rows = model, STOCK_ROWS if _ignores_neighbours(model) else 1
        model.generation_config = GenerationConfig()  # without the model's own penalties, cut-offs and end tokens

    def finish(self, drafts: Iterable[Draft]) -> None:
        waiting = iter(drafts)
        while batch := list(islice(waiting, self.rows)):
            self._finish_batch(batch)

    def logits_along(self, prompts: list[list[int]], reply: list[int]) -> Iterator[torch.Tensor]:
        for prompt in prompts:
            yield self.model(torch.tensor([prompt + reply[:-1]], device=self.model.device)).logits[0, -len(reply) :]

    def _finish_batch(self, drafts: list[Draft]) -> None:
        width, device = max(len(draft.pending) for draft in drafts), self.model.device
        tokens = [[0] * (width - len(draft.pending)) + draft.pending for draft in drafts]
        mask = [[0] * (width - len(draft.pending)) + [1] * len(draft.pending) for draft in drafts]
        done = [False] * len(drafts)
        for draft in drafts:
            draft.pending = []

        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if ready := [row for row, draft in enumerate(drafts) if not draft.pending and not done[row]]:
                advance([drafts[row] for row in ready], logits[ready])
            only = torch.full_like(logits, -math.inf)
            for row, draft in enumerate(drafts):
                done[row] = not draft.pending
                only[row, 0 if done[row] else draft.pending.pop(0)] = 0
            return only

        self.model.generate(
            input_ids=torch.tensor(tokens, device=device),
            attention_mask=torch.tensor(mask, device=device),
            logits_processor=[choose],
            stopping_criteria=[lambda *_, **__: torch.tensor(done, device=device)],
            max_new_tokens=max(draft.longest - len(draft.prompt) for draft in drafts),
            do_sample=False,
            use_cache=True,
        )
