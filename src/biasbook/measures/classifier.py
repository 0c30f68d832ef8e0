"""A small convolutional network that says what a sentence of feedback does. `scripts/train_classifier.py` trains it.

Each word is the mean of its pieces' vectors. Filters read every three words in a row, and a sentence's scores are
weighted sums of each filter's largest and mean response.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import BertWordPieceTokenizer

from biasbook.files.places import data_path
from biasbook.measures.keywords import SHARES
from biasbook.measures.sentences import Lines, Tokens, normal

Array = NDArray[np.float32]
TOKEN = re.compile(r"""[^\W\d_]+(?:'[^\W\d_]+)*|[?!,:;"“”‘'…]""")  # no digits, dashes or stars: those are layout
QUOTES = dict.fromkeys("“”‘'", '"')
FIRST, LAST = "[CLS]", "[SEP]"  # stand before a sentence and after it
MOST_WORDS, MOST_IN_A_WORD = 120, 10  # the rest of a longer sentence, or of a run without spaces, is not read
AT_ONCE = 1024  # tokens, so that the filters' responses stay in the processor's cache


def tokenise(sentences: Iterable[str]) -> Tokens:
    lines = Lines.of(sentences)
    too_long = (lines.pieces.lengths > MOST_WORDS).nonzero()[0].tolist()
    cut_short = (lines[at].split()[:MOST_WORDS] for at in too_long)
    return lines.pieces.edited(too_long, cut_short).each(_tokens).framed(FIRST, LAST)


def _tokens(word: str) -> list[str]:
    word = normal(word).replace("can't", "cannot").replace("cannot", "can not").replace("n't", " not")
    return TOKEN.findall(word)[:MOST_IN_A_WORD]


def cutter_for(pieces: Sequence[str]) -> BertWordPieceTokenizer:
    return BertWordPieceTokenizer({piece: at for at, piece in enumerate(pieces)})


def piece_means(words: Sequence[str], cutter: BertWordPieceTokenizer) -> sparse.csr_array:
    """Word by piece: the weights that average each word's pieces."""
    spelled = (QUOTES.get(word, word) for word in words)
    cut = [[at] if (at := cutter.token_to_id(word)) else cutter.encode(word).ids[1:-1] for word in spelled]
    lengths = np.array([len(ids) for ids in cut], dtype=int)
    shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    columns = np.array([at for ids in cut for at in ids], dtype=int)
    return sparse.csr_array((shares, columns, np.r_[0, lengths.cumsum()]), shape=(len(words), cutter.get_vocab_size()))


def batches(tokens: Tokens) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int32]]]:
    """Batches of sentences of one length: their numbers, and their token ids by place and sentence."""
    for length in np.unique(tokens.lengths[tokens.lengths > 2]):
        rows, places = (tokens.lengths == length).nonzero()[0], np.arange(length)[:, None]
        for batch in np.array_split(rows, 1 + len(rows) * length // AT_ONCE):
            yield batch, tokens.ids[tokens.starts[batch] + places]


@dataclass(frozen=True, eq=False)
class Classifier:
    cutter: BertWordPieceTokenizer
    vectors: Array  # piece by dimension
    filters: Array  # three words' dimensions by filter
    filter_bias: Array
    weights: Array  # the filters' largest responses and then their means, by SHARES
    bias: Array  # set so that a score above 0 means yes

    @staticmethod
    def path() -> Path:
        return data_path("feedback", "classifier", "weights.npz")

    @classmethod
    @cache
    def load(cls) -> Self:
        with np.load(cls.path()) as file:
            pieces = file["pieces"].tobytes().decode().split("\n")
            layers = (file[name] for name in ("filters", "filter_bias", "weights", "bias"))
            return cls(cutter_for(pieces), file["vectors"] * file["scale"], *layers)

    def scores(self, sentences: Sequence[str]) -> pd.DataFrame:
        """A row per sentence and a column for each of SHARES. A sentence without words has minus infinity."""
        tokens = tokenise(sentences)
        vectors = piece_means(tokens.vocabulary.to_list(), self.cutter) @ self.vectors
        # What each word adds to a filter's response, as the first, second and third of three.
        first, second, third = (vectors @ part for part in np.split(self.filters, 3))
        first += self.filter_bias
        of_largest, of_mean = np.split(self.weights, 2)
        scores = np.full((len(sentences), len(SHARES)), -np.inf)
        for rows, ids in batches(tokens):
            responses = first.take(ids[:-2], axis=0)
            responses += second.take(ids[1:-1], axis=0)
            responses += third.take(ids[2:], axis=0)
            np.maximum(responses, np.zeros_like(responses[0]), out=responses)  # quicker than with a plain 0
            means = np.full(len(responses), 1 / len(responses), np.float32) @ responses.reshape(len(responses), -1)
            scores[rows] = responses.max(axis=0) @ of_largest + means.reshape(len(rows), -1) @ of_mean + self.bias
        return pd.DataFrame(scores, columns=SHARES)
