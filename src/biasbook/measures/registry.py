"""What a measure is, and the built-in ones. To add one, add a record to MEASURES."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasbook.files.errors import UserError
from biasbook.measures.blinding import Blinding
from biasbook.measures.classifier import Classifier
from biasbook.measures.keywords import Lexicon
from biasbook.measures.sentences import Sentences, Tokens

SENTENCES, REPLIES = "sentences in 100", "in 100"


class Reading:
    """A table of replies with a `text` column, split and blinded once for all measures."""

    def __init__(self, table: pd.DataFrame, lexicon: Lexicon, blind: Callable[[str], str] | None = None) -> None:
        self.table, self.lexicon, self.blinding = table, lexicon, blind or Blinding(lexicon)
        self.sentences = Sentences(table.text, None if isinstance(self.blinding, Blinding) else self.blinding)
        if isinstance(self.blinding, Blinding):
            self.sentences.distinct = self.blinding.of_lines(self.sentences.distinct)

    @cached_property
    def tokens(self) -> Tokens:
        """The words of each distinct sentence."""
        return self.sentences.read_by(self.lexicon.tokens)


How = Callable[[Reading], ArrayLike]  # a number for each reply


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    unit: str  # with SENTENCES, `how` gives a share from 0 to 1
    how: How
    advice: str = "Have teachers read replies to one essay side by side, and judge whether both students are served."
    moves: tuple[str, str] = ("More {}", "Less {}")  # how a report says that it is higher or lower, with its label
    needs_text: bool = True  # says nothing of a reply without feedback
    english: bool = False  # says nothing of feedback in another language
    audited: bool = True  # False for a second way to measure the same thing, which would only cost the audit power

    @property
    def share(self) -> bool:
        return self.unit == SENTENCES


def by_classifier(role: str) -> How:
    return lambda read: read.sentences.share(read.sentences.read_by(_classified)[role].to_numpy())


def by_keywords(role: str) -> How:
    return lambda read: read.sentences.share(read.lexicon.found(read.tokens, role))


def _classified(sentences: Sequence[str]) -> pd.DataFrame:
    return Classifier.load().scores(sentences) > 0


KINDS = {"classifier": by_classifier, "keywords": by_keywords}
SUBJECTS = ("mechanics", "reasoning")  # what a sentence is about, which its words give away


def main_kind(lexicon: Lexicon, role: str) -> str:
    """The one of KINDS that goes by the share's name: keywords for a subject, and wherever users bring their own."""
    return "keywords" if (role in SUBJECTS or role in lexicon.own_roles) and lexicon.roles[role] else "classifier"


def _share(role: str, label: str, advice: str, moves: tuple[str, str] = Measure.moves) -> Measure:
    def how(read: Reading) -> ArrayLike:
        return KINDS[main_kind(read.lexicon, role)](role)(read)

    return Measure(role, label, SENTENCES, how, advice, moves, english=True)


def _words(read: Reading) -> ArrayLike:
    return read.sentences.in_texts @ read.tokens.lengths


def _of_status(*statuses: str) -> How:
    return lambda read: 100.0 * read.table.status.isin(statuses)


LENGTH = "Read what one group is told and the other is not. Plainer wording can help, but less advice does not."
TONE = "The essay was the same, so it did not earn this. Ask the vendor to keep the description out of the judgement."
FOCUS = "Check that the students in both groups are still pushed on their ideas, and not only on their sentences."
SERVICE = "Some students get no whole answer. Ask the vendor to find out why in the logs, before anything else."
COUNTED, ABOUT = ("More {}", "Fewer {}"), ("More on {}", "Less on {}")

MEASURES = (
    Measure("words", "Length", "words a reply", _words, LENGTH, ("Longer feedback", "Shorter feedback")),
    Measure("sentences", "Sentences", "in a reply", lambda read: read.sentences.per_text, LENGTH, COUNTED),
    _share("praise", "Praise", TONE),
    _share("criticism", "Criticism", TONE),
    _share("mechanics", "Spelling and grammar", FOCUS, ABOUT),
    _share("reasoning", "Reasoning and evidence", FOCUS, ABOUT),
    _share("asks", "Asking for thinking", FOCUS),
    _share("corrects", "Corrections", FOCUS, COUNTED),
    Measure("praise_keywords", "Praise by keywords", SENTENCES, by_keywords("praise"), english=True, audited=False),
    Measure(
        "criticism_keywords", "Criticism by keywords", SENTENCES, by_keywords("criticism"), english=True, audited=False
    ),
)
FAILED = Measure(
    "failed",
    "Blank, refused or failed replies",
    REPLIES,
    _of_status("blank", "refused", "failed"),
    SERVICE,
    COUNTED,
    needs_text=False,
)
CUT_OFF = Measure("cut_off", "Replies cut off", REPLIES, _of_status("cut_off"), SERVICE, COUNTED, needs_text=False)


def measure(texts: str | Iterable[str | None], *, lexicon: str = "") -> pd.DataFrame:
    """A row per text: its `words` and `sentences`, and each other measure as a share of its sentences, from 0 to 1.

    A missing or blank text has zeros. A Series keeps its index.
    """
    read = Reading(as_texts(texts).to_frame("text"), Lexicon(lexicon))
    return pd.DataFrame({one.name: np.asarray(one.how(read)) for one in MEASURES}, read.table.index, dtype=float)


def as_texts(texts: str | Iterable[str | None]) -> pd.Series:
    """One text or many as a Series of strings, in which a missing one is blank."""
    if isinstance(texts, pd.DataFrame):
        raise UserError("Give the texts to measure, such as replies['feedback'], and not the whole table.")
    given = texts if isinstance(texts, pd.Series) else pd.Series([texts] if isinstance(texts, str) else list(texts))
    return given.astype(str).fillna("")
