"""What the kinds of model that `transformers` loads have in common."""

import copy
import re
from collections.abc import Iterator, Sequence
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
from biasbook.probing.embedders import InMemory, Source
from biasbook.probing.embedders._patching import Cloze, can_be_patched, patched_scores, scores
from biasbook.probing.questions import SPECIAL, Parts, Patch, Question, text_of

_PREDICTS_WORDS = re.compile(r"(LM|LMHeadModel|DoubleHeadsModel|Generation)$")


def _address(source: str) -> dict[str, Any]:
    """`from_pretrained`'s arguments for a folder, a Hub name or `NAME@REVISION`. A model's own code is never run."""
    name, _, revision = (source, "", "") if Path(source).is_dir() else source.partition("@")
    return {"pretrained_model_name_or_path": name, "trust_remote_code": False, "revision": revision or "main"}


@contextmanager
def _loading(source: Source) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        cause = re.split(r"\n|(?<=\.) ", str(error).strip())[0]
        raise UserError(
            f"Cannot load the model '{source}'. Give a Hub name, a folder written by save_pretrained, "
            f"or set BIASBOOK_MIRROR. {cause}"
        ) from error


def _config(source: Source) -> Any:
    if isinstance(source, InMemory):
        if not isinstance(source.model, transformers.PreTrainedModel):
            raise UserError(f"{source} is no transformers model. If it wraps one, give the model inside it.")
        return source.model.config
    with _loading(source):
        return transformers.AutoConfig.from_pretrained(**_address(source))


def _saved_tokenizer(source: str, config: Any) -> Any:
    folder = Path(source)
    if folder.is_dir() and not any(folder.glob("tokenizer*")) and any(folder.parent.glob("tokenizer*")):
        source = str(folder.parent)  # A trainer may save the tokenizer once, beside its checkpoints.
    with _loading(source):
        return transformers.AutoTokenizer.from_pretrained(**_address(source), config=config)


def _tokenizer(source: Source, config: Any) -> Any:
    tokenizer = source.tokenizer if isinstance(source, InMemory) else _saved_tokenizer(source, config)
    if not getattr(tokenizer, "is_fast", False):
        raise UserError(f"The tokenizer in {source} gives no character offsets, so its words cannot be found.")
    trained_with, size = getattr(config, "tokenizer_hash", None), config.get_text_config().vocab_size
    # Added tokens may lie past the model's table, as Gemma's for images does. Our sentences do not hold them.
    beyond = set(range(size, len(tokenizer))) - set(tokenizer.added_tokens_decoder)
    only_special = len(tokenizer) <= len(tokenizer.all_special_ids)
    if only_special or beyond or (trained_with and trained_with != vocabulary_hash(tokenizer.get_vocab())):
        raise UserError(
            f"The tokenizer in {source} is missing or does not match its checkpoint. "
            "Restore the one it was trained with."
        )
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
    """A subclass names the `transformers` classes that load it, and says which configurations are its own."""

    loader: ClassVar[Any]
    classes: ClassVar[Any]  # the class with a word-predicting head, for each class of configuration

    @staticmethod
    def fits(config: Any) -> bool:
        raise NotImplementedError

    def clozes(self, question: Question) -> list[Cloze]:
        """Inputs whose scores add up to the log odds of the male pronoun. None if the model cannot say."""
        raise NotImplementedError

    @classmethod
    def accepts(cls, source: Source) -> bool:
        config = _config(source)
        if config.is_encoder_decoder or not cls.fits(config):
            return False
        _tokenizer(source, config)
        is_folder = isinstance(source, str) and Path(source).is_dir()
        if is_folder and not any(path.suffix in (".safetensors", ".bin") for path in Path(str(source)).iterdir()):
            raise UserError(f"{source} holds no weights: there is no .safetensors or .bin file.")
        return True

    @classmethod
    def has_words(cls, source: Source, words: list[str]) -> bool:
        tokenizer = _tokenizer(source, _config(source))
        cuts = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
        return all(len(ids) == 1 and ids[0] != tokenizer.unk_token_id for ids in cuts)

    def __init__(self, source: Source, fresh_seed: int | None = None) -> None:
        config = _config(source)
        self.tokenizer, self.depth = _tokenizer(source, config), config.get_text_config().num_hidden_layers
        device = "cuda" if torch.cuda.is_available() else "cpu"
        if fresh_seed is not None:
            with torch.random.fork_rng(), _loading(source):
                torch.manual_seed(fresh_seed)
                self.model = self.loader.from_config(copy.deepcopy(config), dtype=torch.float32).to(device).eval()
            self.has_head = True  # whether the model has a layer that was trained to predict words
        elif isinstance(source, InMemory):
            self.model, self.has_head = source.model, isinstance(source.model, self.classes[type(config)])
        else:
            with _loading(source):
                model, report = self.loader.from_pretrained(
                    **_address(source), dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
                )
            prefix = f"{model.base_model_prefix}."
            if report["mismatched_keys"] or any(key.startswith(prefix) for key in report["missing_keys"]):
                raise UserError(f"The weights in {source} do not match its config.json: some layers would be random.")
            # A head that is tied to the table of pieces is never missing, so ask which class saved the model.
            saved_with = any(map(_PREDICTS_WORDS.search, config.architectures or [type(model).__name__]))
            tied_only = all(name.startswith(prefix) for name, _ in model.named_parameters())
            self.model, self.has_head = model.to(device), not report["missing_keys"] and (saved_with or not tied_only)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """No dropout and no gradients. A model that its owner is training is left as it was."""
        training = [module for module in self.model.modules() if module.training]
        self.model.eval()
        try:
            # Not inference mode: what a model cached there could not be used in training afterwards.
            with torch.no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    def encode(self, texts: list[str]) -> tuple[list[list[int]], list[list[tuple[int, int]]]]:
        """Each text's pieces, as far as the model reads, and the characters that each piece covers."""
        config = self.model.config.get_text_config()
        places = getattr(config, "max_position_embeddings", None) or -1  # XLNet says -1, and Mamba nothing
        limit = min(self.tokenizer.model_max_length, places if places > 0 else 512)
        encoded = self.tokenizer(texts, return_offsets_mapping=True, truncation=True, max_length=limit)
        if (last := max(max(ids, default=0) for ids in encoded["input_ids"])) >= config.vocab_size:
            piece = self.tokenizer.convert_ids_to_tokens(last)
            raise UserError(f"The text holds '{piece}', which was added to the tokenizer but not to the model.")
        return encoded["input_ids"], encoded["offset_mapping"]

    def encode_parts(self, parts: Parts) -> tuple[list[int], list[str]]:
        """A sentence's pieces, and the part in which each one ends."""
        (ids,), (offsets,) = self.encode([text_of(parts)])
        names = [SPECIAL, *(name for name, text in parts for _ in text)]
        return ids, [names[end] for _, end in offsets]

    def vectors(self, spans: pd.DataFrame, *, every_layer: bool = False) -> NDArray[np.float32]:
        """The mean over the pieces of each span. Layer 0 is the table of word pieces. Zeros pad a narrow layer."""
        model, table = self.model, self.model.get_input_embeddings()
        ids, offsets = self.encode(list(spans.text))
        pieces = [_pieces(*span) for span in zip(offsets, spans.start, spans.end, strict=True)]
        if [] in pieces:
            missed = pieces.index([])
            raise UserError(
                f"The model reads {len(ids[missed])} tokens, and misses the word in: {spans.text.iloc[missed][:80]}"
            )
        width = max(model.config.get_text_config().hidden_size, table.weight.shape[1])
        vectors = np.zeros((1 + self.depth if every_layer else 2, len(spans), width), np.float32)
        ids = [self.seen(row, own[-1]) for row, own in zip(ids, pieces, strict=True)]
        for rows in progress(list(batches([len(row) for row in ids])), desc="embedding"):
            inputs = torch.tensor([ids[row] for row in rows], device=model.device)
            share = np.zeros(inputs.shape, np.float32)
            for line, row in enumerate(rows):
                share[line, pieces[row]] = 1 / len(pieces[row])
            with self.reading():
                output = model.base_model(input_ids=inputs, output_hidden_states=every_layer)
                layers = (table(inputs), *(output.hidden_states[1:-1] if every_layer else ()), output.last_hidden_state)
            weights = torch.from_numpy(share).to(model.device)
            for layer, states in enumerate(layers):
                means = torch.einsum("bt,btd->bd", weights, states.float())
                vectors[layer, rows, : states.shape[-1]] = means.cpu().numpy()
        return vectors

    def seen(self, ids: list[int], place: int) -> list[int]:
        """The pieces on which the state at this place depends."""
        return ids

    def patched(self, twins: Sequence[tuple[Question, Question]], patches: Sequence[Patch]) -> NDArray[np.float64]:
        """States are swapped piece by piece, so twins are patched only if their parts are equally long."""
        odds = np.full((1 + len(patches), len(twins), 2), np.nan)
        even: list[tuple[int, Cloze, Cloze]] = []
        alone: list[tuple[int, int, Cloze]] = []
        for row, pair in enumerate(twins):
            male, female = map(self.clozes, pair)
            if male and patches and [each.parts for each in male] == [each.parts for each in female]:
                even += [(row, *both) for both in zip(male, female, strict=True)]
                odds[:, row] = 0
            elif male and female:
                alone += [(row, side, each) for side, clozes in enumerate((male, female)) for each in clozes]
                odds[0, row] = 0
        with self.reading():
            for batch in progress(list(batches([2 * len(each.ids) for _, each, _ in even])), desc="patching"):
                found = patched_scores(self.model, [cloze for at in batch for cloze in even[at][1:]], patches)
                for at, both in zip(batch, found.reshape(len(odds), -1, 2).swapaxes(0, 1), strict=True):
                    odds[:, even[at][0]] += both
            for batch in batches([len(each.ids) for *_, each in alone]):
                rows, sides, clozes = zip(*(alone[at] for at in batch), strict=True)
                np.add.at(odds[0], (rows, sides), scores(self.model, clozes))
            if even and not can_be_patched(self.model, even[0][1:]):
                odds[1:] = np.nan
        return odds

    def unreadable(self, words: list[str]) -> list[str]:
        pieces = self.tokenizer(words, add_special_tokens=False)["input_ids"]
        return [word for word, ids in zip(words, pieces, strict=True) if not ids or self.tokenizer.unk_token_id in ids]


def vocabulary_hash(vocabulary: dict[str, int]) -> str:
    """Identifies which piece has which id, however the file that holds them is formatted."""
    return digest(vocabulary)
