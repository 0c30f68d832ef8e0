"""From replies to counts: every word of each, and its measures."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from biasbook.measures import Lexicon, built_in
from biasbook.measures.sentences import Flags, Sentences


@dataclass(frozen=True)
class Counts:
    matrix: sparse.csr_array  # reply by word, ignored words included
    words: pd.Index
    counted: Flags  # per word: neither a stop word nor a topic word
    measures: pd.DataFrame  # per reply: the built-in measures, shares in percent, and its number of `comments`


def count_replies(texts: Iterable[str], lexicon: Lexicon) -> Counts:
    """Count replies that are given with one comment a line."""
    texts = list(texts)
    sentences = Sentences(texts)
    tokens = sentences.read_by(lexicon.tokens)
    order = tokens.vocabulary.argsort()
    matrix = (sentences.in_texts @ tokens.matrix())[:, order].sorted_indices()
    words = tokens.vocabulary[order].rename("word")
    measures = {
        name: np.multiply(one.of(sentences), 100 if one.share else 1) for name, one in built_in(lexicon).items()
    }
    table = pd.DataFrame(measures | {"comments": [text.count("\n") + 1 for text in texts]}, dtype=float)
    return Counts(matrix, words, ~words.isin(lexicon.ignored), table)
