"""Decoders that are trained to predict the next piece, such as GPT-2. A word's vector knows only what came before."""

from typing import Any

import numpy as np
import torch
import transformers

from biasbook.probing.embedders._transformer import Transformer, batches
from biasbook.probing.embedders.masked import MaskedEncoder
from biasbook.probing.probe import Array


class CausalDecoder(Transformer):
    loader = transformers.AutoModelForCausalLM

    @staticmethod
    def fits(config: Any) -> bool:
        return type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not MaskedEncoder.fits(config)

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

    @torch.inference_mode()
    def _log_probabilities(self, texts: list[str]) -> Array:
        ids, total = self.encode(texts)[0], np.zeros(len(texts))
        for rows in batches([len(pieces) for pieces in ids], tokens=256):
            inputs = torch.tensor([ids[row] for row in rows], device=self.model.device)
            scores = self.model(input_ids=inputs[:, :-1]).logits.log_softmax(dim=-1)
            total[rows] = scores.gather(-1, inputs[:, 1:, None]).sum(dim=(1, 2)).cpu().numpy()
        return total

    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """The ratio of the two whole sentences' probabilities, which is the word's odds given all the others."""
        if not self.has_head:
            return np.full(len(male), np.nan)
        return self._log_probabilities(male) - self._log_probabilities(female)


KIND = CausalDecoder
