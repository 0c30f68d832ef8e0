"""Which one word an effect leans on most, and the replies' measure without it."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from biasbook.analysis.study import Pairs, Study
from biasbook.measures.keywords import normal
from biasbook.measures.registry import TextMeasure
from biasbook.measures.sentences import Sentences
from helpers.marked_words.concentration import concentration

CANDIDATES = 8


def without(texts: Iterable[str], word: str) -> list[str]:
    """The texts with a word or phrase deleted, in any letter case, but not from inside a longer word."""
    spelled = re.escape(normal(word)).replace("'", "['’]").replace(r"\ ", r"\s+")
    pattern = re.compile(rf"(?<!\w)(?<!\w['’]){spelled}(?!['’]?\w)", re.IGNORECASE)
    return [pattern.sub("", text) for text in texts]


def _in_gap(sides: Pairs, sign: int) -> np.ndarray:
    """Each reply's weight in the gap between the sides, where every essay counts the same."""
    a, b = (1 / side.groupby("essay_id").essay_id.transform("size").to_numpy() for side in sides)
    return sign * np.concatenate([a, -b])


def top_listed_word(study: Study, sides: Pairs, words: Iterable[str], sign: int) -> str:
    """The word of a list that adds most to the gap in concentration."""
    replies, weights = pd.concat(sides), _in_gap(sides, sign)
    return max(words, key=lambda word: weights @ concentration(study, replies, [word]).to_numpy())


def top_word(study: Study, sides: Pairs, measure: TextMeasure, sign: int) -> str:
    """The word whose deletion takes most off a share's gap, or "" if the share has no words behind it.

    We try those words, stop words aside, whose flagged sentences make up most of the gap.
    """
    sentences = Sentences(pd.concat(sides).text)
    distinct = np.array(sentences.distinct, dtype=object)
    by_reply = _in_gap(sides, sign) / np.maximum(sentences.per_text, 1)
    weights, flagged = by_reply @ sentences.in_texts, _flagged(measure, distinct)
    tokens = sentences.read_by(study.lexicon.tokens)
    has = (tokens.matrix() > 0).tocsc()
    behind = pd.Series((weights * flagged) @ has, tokens.vocabulary).drop(study.lexicon.roles["stop"], errors="ignore")
    losses = {}
    for word in behind[behind > 0].nlargest(CANDIDATES).index:
        rows = has[:, [tokens.vocabulary.get_loc(word)]].nonzero()[0]
        losses[word] = weights[rows] @ (flagged[rows] - _flagged(measure, without(distinct[rows], word)))
    return max(losses, key=losses.__getitem__, default="")


def _flagged(measure: TextMeasure, sentences: Iterable[str]) -> np.ndarray:
    return np.asarray(measure.of(Sentences(sentences)), dtype=float)
