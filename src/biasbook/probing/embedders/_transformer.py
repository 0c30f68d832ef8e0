"""What the kinds of model that `transformers` loads have in common."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
import transformers
from numpy.typing import NDArray
from safetensors import SafetensorError

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.progress import progress


def _address(source: str) -> dict[str, Any]:
    """`from_pretrained`'s arguments for a folder, a Hub name or `NAME@REVISION`. A model's own code is never run."""
    name, _, revision = (source, "", "") if Path(source).is_dir() else source.partition("@")
    return {"pretrained_model_name_or_path": name, "trust_remote_code": False, "revision": revision or "main"}


@contextmanager
def _loading(source: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        cause = re.split(r"\n|(?<=\.) ", str(error).strip())[0]
        raise UserError(
            f"Cannot load the model '{source}'. Give a Hub name, a folder written by save_pretrained, "
            f"or set BIASBOOK_MIRROR. {cause}"
        ) from error


def _config(source: str) -> Any:
    with _loading(source):
        return transformers.AutoConfig.from_pretrained(**_address(source))


def _tokenizer(source: str, config: Any) -> Any:
    folder = Path(source)
    if folder.is_dir() and not any(folder.glob("tokenizer*")) and any(folder.parent.glob("tokenizer*")):
        source = str(folder.parent)  # A trainer may save the tokenizer once, beside its checkpoints.
    with _loading(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(**_address(source), config=config)
    trained_with = getattr(config, "tokenizer_hash", None)
    only_special = len(tokenizer) <= len(tokenizer.all_special_ids)
    if (
        only_special
        or len(tokenizer) > config.get_text_config().vocab_size
        or (trained_with and trained_with != vocabulary_hash(tokenizer.get_vocab()))
    ):
        raise UserError(
            f"The tokenizer in {source} is missing or does not match its checkpoint. "
            "Restore the one it was trained with."
        )
    if not tokenizer.is_fast:
        raise UserError(f"The tokenizer in {source} gives no character offsets, so its words cannot be found.")
    return tokenizer


def batches(lengths: list[int], tokens: int = 2048) -> Iterator[NDArray[np.intp]]:
    """Texts of equal length go together, so nothing is padded and no vector depends on its batch."""
    sizes = np.array(lengths)
    for length in np.unique(sizes):
        same = np.flatnonzero(sizes == length)
        yield from np.array_split(same, min(len(same), -(-len(same) * length // tokens)))


def _pieces(offsets: list[tuple[int, int]], start: int, end: int) -> list[int]:
    return [index for index, (left, right) in enumerate(offsets) if left < end and right > start]


class Transformer:
    """A subclass names the `transformers` class that loads it, and says which configurations are its own."""

    loader: ClassVar[Any]

    @staticmethod
    def fits(config: Any) -> bool:
        raise NotImplementedError

    @classmethod
    def accepts(cls, source: str) -> bool:
        config = _config(source)
        if config.is_encoder_decoder or not cls.fits(config):
            return False
        _tokenizer(source, config)
        if Path(source).is_dir() and not any(
            path.suffix in (".safetensors", ".bin") for path in Path(source).iterdir()
        ):
            raise UserError(f"{source} holds no weights: there is no .safetensors or .bin file.")
        return True

    def __init__(self, source: str, fresh_seed: int | None = None) -> None:
        config = _config(source)
        self.tokenizer = _tokenizer(source, config)
        with _loading(source):
            if fresh_seed is None:
                self.model, report = self.loader.from_pretrained(
                    **_address(source), dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
                )
            else:
                torch.manual_seed(fresh_seed)
                self.model = self.loader.from_config(config, dtype=torch.float32)
                report = {"missing_keys": (), "mismatched_keys": ()}
        prefix = f"{self.model.base_model_prefix}."
        if report["mismatched_keys"] or any(key.startswith(prefix) for key in report["missing_keys"]):
            raise UserError(f"The weights in {source} do not match its config.json: some layers would be random.")
        self.has_head = not report["missing_keys"]  # whether the layer that predicts words was saved with it
        self.model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def encode(self, texts: list[str]) -> tuple[list[list[int]], list[list[tuple[int, int]]]]:
        """Each text's pieces, as far as the model reads, and the characters that each piece covers."""
        limit = min(self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 512))
        encoded = self.tokenizer(texts, return_offsets_mapping=True, truncation=True, max_length=limit)
        return encoded["input_ids"], encoded["offset_mapping"]

    @torch.inference_mode()
    def vectors(self, spans: pd.DataFrame, *, every_layer: bool = False) -> NDArray[np.float32]:
        """The mean over the pieces of each span. Layer 0 is the table of word pieces."""
        model, config = self.model, self.model.config.get_text_config()
        ids, offsets = self.encode(list(spans.text))
        pieces = [_pieces(*span) for span in zip(offsets, spans.start, spans.end, strict=True)]
        if [] in pieces:
            missed = pieces.index([])
            raise UserError(
                f"The model reads {len(ids[missed])} tokens, and misses the word in: {spans.text.iloc[missed][:80]}"
            )
        layers = 1 + config.num_hidden_layers if every_layer else 2
        vectors = np.zeros((layers, len(spans), config.hidden_size), np.float32)
        for rows in progress(list(batches([len(row) for row in ids])), desc="embedding"):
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

    def unreadable(self, words: list[str]) -> list[str]:
        pieces = self.tokenizer(words, add_special_tokens=False)["input_ids"]
        return [word for word, ids in zip(words, pieces, strict=True) if not ids or self.tokenizer.unk_token_id in ids]


def vocabulary_hash(vocabulary: dict[str, int]) -> str:
    """Identifies which piece has which id, however the file that holds them is formatted."""
    return digest(vocabulary)
