"""Encoders that are trained to fill masks, such as BERT."""

from typing import Any

import numpy as np
import transformers

from biasbook.probing.embedders._patching import Cloze, scores
from biasbook.probing.embedders._transformer import Transformer, batches
from biasbook.probing.probe import Array
from biasbook.probing.questions import Question


class MaskedEncoder(Transformer):
    loader = transformers.AutoModelForMaskedLM
    classes = transformers.MODEL_FOR_MASKED_LM_MAPPING

    @staticmethod
    def fits(config: Any) -> bool:
        return type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)

    def _masked(self, his: list[int], hers: list[int], parts: list[str]) -> list[Cloze]:
        """None where the two differ in more than one piece, or the model cannot fill a mask."""
        mask, differs = (
            self.tokenizer.mask_token_id,
            [at for at, (a, b) in enumerate(zip(his, hers, strict=False)) if a != b],
        )
        if not self.has_head or mask is None or len(his) != len(hers) or len(differs) != 1:
            return []
        (at,) = differs
        return [Cloze([*his[:at], mask, *his[at + 1 :]], parts, [(at, his[at], 1), (at, hers[at], -1)])]

    def clozes(self, question: Question) -> list[Cloze]:
        (his, parts), (hers, _) = map(self.encode_parts, question)
        return self._masked(his, hers, parts)

    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """The word is masked. NaN where that cannot be done."""
        odds, pairs = np.full(len(male), np.nan), zip(self.encode(male)[0], self.encode(female)[0], strict=True)
        usable = [(row, cloze) for row, pair in enumerate(pairs) for cloze in self._masked(*pair, [])]
        with self.reading():
            for batch in batches([len(cloze.ids) for _, cloze in usable], tokens=1024):
                odds[[usable[at][0] for at in batch]] = scores(self.model, [usable[at][1] for at in batch])
        return odds


KIND = MaskedEncoder
