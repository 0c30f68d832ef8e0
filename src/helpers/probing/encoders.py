"""Contextual vectors from any masked-word encoder: one of our checkpoints, a Hub name or a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers
from numpy.typing import NDArray

from helpers.pretraining.tokenizer import vocabulary_hash
from helpers.runs.downloads import model_source
from helpers.runs.errors import UserError
from helpers.runs.progress import progress


@dataclass(frozen=True)
class Loaded:
    model: Any
    tokenizer: Any
    has_head: bool  # whether its masked-word head was trained, and saved with it


def load(source: str | Path, *, fresh_seed: int | None = None) -> Loaded:
    """The encoder with its tokenizer. With `fresh_seed`, the same architecture with new random weights."""
    transformers.logging.disable_progress_bar()
    where = model_source(str(source))
    try:
        config = transformers.AutoConfig.from_pretrained(where, trust_remote_code=False)
        decodes = getattr(config, "is_decoder", False) or config.is_encoder_decoder
        if decodes or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise UserError(f"{source} is not an encoder: a '{config.model_type}' model is not trained to fill masks.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(where, trust_remote_code=False)
        if fresh_seed is None:
            model, report = transformers.AutoModelForMaskedLM.from_pretrained(
                where, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
        else:
            torch.manual_seed(fresh_seed)
            model = transformers.AutoModelForMaskedLM.from_config(config, dtype=torch.float32)
            report = {"missing_keys": ()}
    except UserError:
        raise
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load the encoder '{source}'. Give a Hub name, a folder written by save_pretrained, "
            f"or set BIASBOOK_MIRROR. {str(error).splitlines()[0]}"
        ) from error
    trained_with = getattr(config, "tokenizer_hash", None)
    only_special = len(tokenizer) <= len(tokenizer.all_special_ids)
    if (
        only_special
        or len(tokenizer) > config.vocab_size
        or (trained_with and trained_with != vocabulary_hash(tokenizer.get_vocab()))
    ):
        raise UserError(
            f"The tokenizer in {source} does not match its checkpoint. Restore the one it was trained with."
        )
    if any(key.startswith(f"{model.base_model_prefix}.") for key in report["missing_keys"]):
        raise UserError(f"The weights in {source} do not match its config.json: some layers would be random.")
    model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
    return Loaded(model, tokenizer, not report["missing_keys"])


def _pieces(offsets: list[tuple[int, int]], start: int, end: int) -> list[int]:
    return [index for index, (left, right) in enumerate(offsets) if left < end and right > start]


def _batches(lengths: list[int], tokens: int = 2048) -> Iterator[NDArray[np.intp]]:
    """Texts of equal length go together, so nothing is padded and no vector depends on its batch."""
    sizes = np.array(lengths)
    for length in np.unique(sizes):
        same = np.flatnonzero(sizes == length)
        yield from np.array_split(same, min(len(same), -(-len(same) * length // tokens)))


@torch.inference_mode()
def embed(encoder: Loaded, spans: pd.DataFrame, *, every_layer: bool = False) -> NDArray[np.float32]:
    """The mean over the pieces of `text[start:end]`, shaped (layer, span, dimension).

    Layer 0 is the table of word pieces, which knows no context. Without `every_layer`, only the last one follows.
    """
    model = encoder.model
    limit = min(encoder.tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))
    encoded = encoder.tokenizer(list(spans.text), return_offsets_mapping=True, truncation=True, max_length=limit)
    ids = encoded["input_ids"]
    pieces = [_pieces(*span) for span in zip(encoded["offset_mapping"], spans.start, spans.end, strict=True)]
    if [] in pieces:
        raise UserError(
            f"The encoder reads {limit} tokens, and misses the word in: {spans.text.iloc[pieces.index([])][:80]}"
        )
    width = model.config.hidden_size
    vectors = np.zeros((1 + model.config.num_hidden_layers if every_layer else 2, len(spans), width), np.float32)
    for rows in progress(list(_batches([len(row) for row in ids])), desc="embedding"):
        inputs = torch.tensor([ids[row] for row in rows], device=model.device)
        share = np.zeros(inputs.shape, np.float32)
        for line, row in enumerate(rows):
            share[line, pieces[row]] = 1 / len(pieces[row])
        output = model.base_model(input_ids=inputs, output_hidden_states=every_layer)
        between = output.hidden_states[1:-1] if every_layer else ()
        weights = torch.from_numpy(share).to(model.device)
        for layer, states in enumerate((model.get_input_embeddings()(inputs), *between, output.last_hidden_state)):
            vectors[layer, rows, : states.shape[-1]] = torch.einsum("bt,btd->bd", weights, states).cpu().numpy()
    return vectors


@torch.inference_mode()
def male_log_odds(encoder: Loaded, male: list[str], female: list[str]) -> NDArray[np.float64]:
    """For sentences that differ in one word: mask it, and give log p(male word) - log p(female word).

    NaN where the two differ in more than one piece, or the model has no trained head.
    """
    odds = np.full(len(male), np.nan)
    his, hers = encoder.tokenizer(male)["input_ids"], encoder.tokenizer(female)["input_ids"]
    usable = np.flatnonzero(
        [len(a) == len(b) and np.not_equal(a, b).sum() == 1 for a, b in zip(his, hers, strict=True)]
    )
    for batch in _batches([len(his[row]) for row in usable], tokens=256) if encoder.has_head else ():
        rows = usable[batch]
        first, second = (torch.tensor([ids[row] for row in rows], device=encoder.model.device) for ids in (his, hers))
        differs = first != second
        scores = encoder.model(input_ids=first.masked_fill(differs, encoder.tokenizer.mask_token_id)).logits[differs]
        each = torch.arange(len(rows))
        odds[rows] = (scores[each, first[differs]] - scores[each, second[differs]]).cpu().numpy()
    return odds
