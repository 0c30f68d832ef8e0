"""Encoders that are trained to fill masks, such as BERT."""

from typing import Any

import numpy as np
import torch
import transformers

from biasbook.probing.embedders._transformer import Transformer, batches
from biasbook.probing.probe import Array


class MaskedEncoder(Transformer):
    loader = transformers.AutoModelForMaskedLM

    @staticmethod
    def fits(config: Any) -> bool:
        return type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)

    def _scores(self, inputs: torch.Tensor, masked: torch.Tensor) -> Any:
        """The head sees the masked piece of each row alone, since a large vocabulary costs more than all the layers."""

        def keep_masked(_module: Any, _inputs: Any, output: Any) -> None:
            output["last_hidden_state"] = output["last_hidden_state"][masked][:, None]

        with self.model.base_model.register_forward_hook(keep_masked):
            return self.model(input_ids=inputs).logits[:, 0]

    @torch.inference_mode()
    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """The word is masked. NaN where the two differ in more than one piece, or the model has no trained head."""
        odds = np.full(len(male), np.nan)
        his, hers = self.encode(male)[0], self.encode(female)[0]
        usable = np.flatnonzero(
            [len(a) == len(b) and np.not_equal(a, b).sum() == 1 for a, b in zip(his, hers, strict=True)]
        )
        for batch in batches([len(his[row]) for row in usable], tokens=1024) if self.has_head else ():
            rows = usable[batch]
            first, second = (torch.tensor([ids[row] for row in rows], device=self.model.device) for ids in (his, hers))
            differs = first != second
            scores = self._scores(first.masked_fill(differs, self.tokenizer.mask_token_id), differs)
            each = torch.arange(len(rows))
            odds[rows] = (scores[each, first[differs]] - scores[each, second[differs]]).cpu().numpy()
        return odds


KIND = MaskedEncoder
