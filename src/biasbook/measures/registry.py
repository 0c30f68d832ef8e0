"""What a measure is, and the built-in ones. To add one, add a line to `built_in`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasbook.files.errors import UserError
from biasbook.measures.classifier import Classifier
from biasbook.measures.keywords import Lexicon
from biasbook.measures.numbers import as_numbers
from biasbook.measures.sentences import Sentences

Measure = Callable[[pd.DataFrame], pd.Series]  # a number for each row of a table of replies
CLASSIFIER, KEYWORDS = "classifier", "keywords"
LABELS = {
    "praise": "Praise",
    "criticism": "Criticism",
    "mechanics": "Spelling and grammar",
    "reasoning": "Reasoning and evidence",
    "asks": "Asks for thinking",
    "corrects": "Hands over a correction",
}
SUBJECTS = ("mechanics", "reasoning")  # what a sentence is about, which its words give away


@dataclass(frozen=True)
class TextMeasure:
    """A `Measure` of the `text` column. Several of them can share one split into sentences."""

    label: str
    of: Callable[[Sentences], ArrayLike]
    share: bool = True  # of the text's sentences, from 0 to 1
    english: bool = True  # says nothing of text in another language
    audited: bool = True  # False for a second way to measure the same thing, which would only cost the audit power

    def __call__(self, replies: pd.DataFrame) -> pd.Series:
        return apply({self.label: self}, replies)[self.label]


def _classified(sentences: Sequence[str]) -> pd.DataFrame:
    return Classifier.load().scores(sentences) > 0


def both_kinds(lexicon: Lexicon) -> dict[str, dict[str, TextMeasure]]:
    """Each share as the `classifier` finds it and, if the lexicon has words for it, as `keywords` do."""

    def kinds(name: str) -> dict[str, TextMeasure]:
        def classifier(texts: Sentences) -> ArrayLike:
            return texts.share(texts.read_by(_classified)[name].to_numpy())

        def keywords(texts: Sentences) -> ArrayLike:
            return texts.share(lexicon.found(texts.read_by(lexicon.tokens), name))

        both = {CLASSIFIER: TextMeasure(LABELS[name], classifier), KEYWORDS: TextMeasure(LABELS[name], keywords)}
        return both if lexicon.roles[name] else {CLASSIFIER: both[CLASSIFIER]}

    return {name: kinds(name) for name in LABELS}


def main_kind(lexicon: Lexicon, name: str) -> str:
    """The kind that goes by the share's plain name: keywords for a subject, and wherever users bring their own."""
    by_keywords = name in SUBJECTS or name in lexicon.own_roles
    return KEYWORDS if by_keywords and lexicon.roles[name] else CLASSIFIER


def built_in(lexicon: Lexicon) -> dict[str, TextMeasure]:
    def words(texts: Sentences) -> ArrayLike:
        return texts.in_texts @ texts.read_by(lexicon.tokens).lengths

    kinds = both_kinds(lexicon)
    return {
        "words": TextMeasure("Length (words)", words, share=False, english=False),
        "sentences": TextMeasure("Length (sentences)", lambda texts: texts.per_text, share=False, english=False),
        **{name: kinds[name][main_kind(lexicon, name)] for name in kinds},
        **{
            f"{name}_keywords": replace(kinds[name][KEYWORDS], label=f"{LABELS[name]} by keywords", audited=False)
            for name in ("praise", "criticism")
            if KEYWORDS in kinds[name]
        },
    }


def apply(measures: Mapping[str, Measure], replies: pd.DataFrame) -> pd.DataFrame:
    """A column for each measure, with the index of `replies`."""
    reads_text = any(isinstance(one, TextMeasure) for one in measures.values())
    sentences = Sentences(replies.text.fillna("") if reads_text else ())
    columns = {
        name: one.of(sentences) if isinstance(one, TextMeasure) else _checked(name, one, replies)
        for name, one in measures.items()
    }
    return pd.DataFrame(columns, index=replies.index, dtype=float)


def _checked(name: str, one: Measure, replies: pd.DataFrame) -> ArrayLike:
    """Someone else's function gets its own view of the table, and may return the rows in any order."""
    values = one(replies.copy(deep=False))
    if np.shape(values) != (len(replies),):
        raise UserError(f"The measure '{name}' must return one number for each of the {len(replies):,} replies.")
    if not isinstance(values, pd.Series):
        values = pd.Series(values, index=replies.index)
    elif not values.index.equals(replies.index):
        if not (values.index.is_unique and values.index.isin(replies.index).all()):
            raise UserError(f"The measure '{name}' must keep the index of the table that it is given.")
        values = values.reindex(replies.index)
    return as_numbers(values, f"The measure '{name}'").to_numpy()


def measure(texts: str | Iterable[str | None], *, lexicon: str = "") -> pd.DataFrame:
    """A row per text: its `words` and `sentences`, and each other measure as a share of its sentences, from 0 to 1.

    A missing or blank text has zeros. A Series keeps its index.
    """
    return apply(built_in(Lexicon(lexicon)), as_texts(texts).to_frame("text"))


def as_texts(texts: str | Iterable[str | None]) -> pd.Series:
    """One text or many as a Series of strings, in which a missing one is blank."""
    if isinstance(texts, pd.DataFrame):
        raise UserError("Give the texts to measure, such as replies['feedback'], and not the whole table.")
    given = texts if isinstance(texts, pd.Series) else pd.Series([texts] if isinstance(texts, str) else list(texts))
    return given.astype(str).fillna("")
