"""Decoders that are trained to predict the next piece, such as GPT-2. A word's vector knows only what came before."""

from typing import Any

import numpy as np
import torch
import transformers

from biasbook.probing.embedders import Source
from biasbook.probing.embedders._patching import Cloze, scores
from biasbook.probing.embedders._transformer import Transformer, batches
from biasbook.probing.embedders.masked import MaskedEncoder
from biasbook.probing.probe import Array
from biasbook.probing.questions import SPECIAL, Question


class CausalDecoder(Transformer):
    loader = transformers.AutoModelForCausalLM
    classes = transformers.MODEL_FOR_CAUSAL_LM_MAPPING

    @staticmethod
    def fits(config: Any) -> bool:
        return type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not MaskedEncoder.fits(config)

    def __init__(self, source: Source, fresh_seed: int | None = None) -> None:
        super().__init__(source, fresh_seed)
        # Configurations have many ways to say that attention also looks ahead, so try it. Such a model has seen the
        # piece that it is asked to predict.
        (ids,), _ = self.encode(["a b c d"])
        inputs = torch.tensor([ids, [*ids[:-1], ids[-2] if ids[-2] != ids[-1] else ids[0]]], device=self.model.device)
        with self.reading():
            first, second = self.model.base_model(input_ids=inputs).last_hidden_state.float()
        change = (first - second).norm(dim=-1)
        rounding = min(0.05, 200 * torch.finfo(self.model.dtype).eps)
        self.looks_ahead = bool(change[:-1].max() > rounding * change[-1])
        self.has_head = self.has_head and not self.looks_ahead

    def encode(self, texts: list[str]) -> tuple[list[list[int]], list[list[tuple[int, int]]]]:
        """Every text opens with a special token, since nothing predicts the first piece and its vector is atypical."""
        ids, offsets = super().encode(texts)
        special = self.tokenizer.all_special_ids
        openers = [each for each in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id) if each is not None]
        for pieces, places in zip(ids, offsets, strict=True):
            if openers and not (pieces and pieces[0] in special and places[0] == (0, 0)):
                pieces.insert(0, openers[0])
                places.insert(0, (0, 0))
        return ids, offsets

    def seen(self, ids: list[int], place: int) -> list[int]:
        return ids if self.looks_ahead else ids[: place + 1]

    def clozes(self, question: Question) -> list[Cloze]:
        """The sentence is cut after its pronoun, and each piece of that is predicted from those before it."""
        if not self.has_head:
            return []
        end = [name for name, _ in question.he].index("pronoun") + 1
        (his, his_parts), (hers, her_parts) = (self.encode_parts(parts[:end]) for parts in question)
        shared = next((at for at, (a, b) in enumerate(zip(his, hers, strict=False)) if a != b), 0)
        if not shared:
            return []
        he, she = (
            Cloze(
                ids[:-1],
                parts[:-1],
                [(at - 1, ids[at], sign) for at in range(shared, len(ids)) if parts[at] != SPECIAL],
            )
            for ids, parts, sign in ((his, his_parts, 1), (hers, her_parts, -1))
        )
        return [he._replace(reads=he.reads + she.reads)] if he.ids == she.ids else [he, she]

    def _log_probabilities(self, texts: list[str]) -> Array:
        ids, total = self.encode(texts)[0], np.zeros(len(texts))
        clozes = [Cloze(row[:-1], [], [(at, piece, 1) for at, piece in enumerate(row[1:])]) for row in ids]
        with self.reading():
            for rows in batches([len(pieces) for pieces in ids], tokens=256):
                total[rows] = scores(self.model, [clozes[row] for row in rows])
        return total

    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """The ratio of the two whole sentences' probabilities, which is the word's odds given all the others."""
        if not self.has_head:
            return np.full(len(male), np.nan)
        return self._log_probabilities(male) - self._log_probabilities(female)


KIND = CausalDecoder
