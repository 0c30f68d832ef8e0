"""Which one word an effect leans on most, and the replies' measure without it."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from helpers.marked_words.concentration import concentration
from helpers.marked_words.study import Pairs, Study
from helpers.measures.keywords import normal
from helpers.measures.registry import TextMeasure
from helpers.measures.sentences import Sentences

CANDIDATES = 8


def without(texts: Iterable[str], word: str) -> list[str]:
    """The texts with a word or phrase deleted, in any letter case, but not from inside a longer word."""
    spelled = re.escape(normal(word)).replace("'", "['’]").replace(r"\ ", r"\s+")
    pattern = re.compile(rf"(?<!\w)(?<!\w['’]){spelled}(?!['’]?\w)", re.IGNORECASE)
    return [pattern.sub("", text) for text in texts]


def top_listed_word(study: Study, sides: Pairs, words: Iterable[str], sign: int) -> str:
    """The word of a list that adds most to the gap in concentration."""
    a, b = sides
    return max(
        words, key=lambda word: sign * (concentration(study, a, [word]).mean() - concentration(study, b, [word]).mean())
    )


def top_word(study: Study, sides: Pairs, measure: TextMeasure, sign: int) -> str:
    """The word whose deletion takes most off a share's gap, or "" if the share has no words behind it.

    We try those words, stop words aside, whose flagged sentences make up most of the gap.
    """
    sentences = Sentences(pd.concat(sides).text)
    distinct = np.array(sentences.distinct, dtype=object)
    by_reply = sign * np.repeat([1, -1], [len(side) for side in sides]) / np.maximum(sentences.per_text, 1)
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
