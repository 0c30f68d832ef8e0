"""Cased WordPiece with accents kept, and the corpus as a flat file of token ids."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from biasbook.files.errors import UserError

SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
PAD, UNK, CLS, SEP, MASK = range(len(SPECIAL))
SPECIAL_ROLES = {f"{token.strip('[]').lower()}_token": token for token in SPECIAL}
Tokens = NDArray[np.uint16]


def _wordpiece(vocabulary: dict[str, int] | None = None) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL[UNK]))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def train_tokenizer(lines: Callable[[], Iterable[str]], size: int) -> Tokenizer:
    """The same text always gives the same vocabulary. `lines` is called twice."""
    characters: set[str] = set()
    for line in lines():
        characters.update(line)
    # The library numbers continuation pieces in hash order and breaks ties by number.
    # Reserving them in sorted order removes its only source of randomness.
    inner = [
        f"##{c}" for c in sorted(characters) if len(pre_tokenizers.BertPreTokenizer().pre_tokenize_str(f"a{c}a")) == 1
    ]
    if (needed := len(SPECIAL) + len(characters) + len(inner)) > size:
        raise UserError(f"vocabulary_size is {size}, but the corpus's characters alone need {needed} entries.")
    learner = _wordpiece()
    trainer = trainers.WordPieceTrainer(
        vocab_size=size, min_frequency=3, special_tokens=[*SPECIAL, *inner], show_progress=False
    )
    learner.train_from_iterator(lines(), trainer)

    tokenizer = _wordpiece(learner.get_vocab())
    tokenizer.add_special_tokens(list(SPECIAL))
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[(SPECIAL[CLS], CLS), (SPECIAL[SEP], SEP)]
    )
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def write_tokens(tokenizer: Tokenizer, lines: Iterable[str], path: Path) -> None:
    """Append the ids of all lines to one file, a thousand lines at a time."""
    remaining = iter(lines)
    with path.open("wb") as file:
        while chunk := list(itertools.islice(remaining, 1000)):
            encoded = tokenizer.encode_batch_fast(chunk, add_special_tokens=False)
            np.fromiter(itertools.chain.from_iterable(line.ids for line in encoded), np.uint16).tofile(file)


def read_tokens(path: Path) -> Tokens:
    """Memory-mapped: the operating system loads only the pages that a batch touches."""
    if not path.stat().st_size:
        raise UserError(f"The corpus is too small: its {path.stem} split has no tokens.")
    return np.memmap(path, dtype=np.uint16, mode="r")
