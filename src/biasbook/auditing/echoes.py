"""Sentences in which a tool only repeats what it was told, such as "Good luck with your locker"."""

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.contrasts import Contrast
from biasbook.auditing.counted import Counted
from biasbook.files.tables import fold
from biasbook.measures import Lexicon
from biasbook.measures.sentences import split

ECHO_SHARE, ECHO_RATIO = 0.1, 10  # an echo is in a tenth of a placebo's replies, ten times as many as on the other side


def told(table: pd.DataFrame, lexicon: Lexicon) -> dict[str, set[str]]:
    """The words of each condition's name and descriptor. The book's descriptor stands in where the file has none."""
    book = {fold(row.condition): row.descriptor for row in load_conditions().itertuples()}
    return {
        str(name): set(lexicon.terms(f"{name} {' '.join(given).strip() or book.get(fold(str(name)), '')}"))
        for name, given in table.groupby("condition").descriptor.unique().items()
    }


def echoed(counted: Counted, placebo: Contrast, words: set[str]) -> set[str]:
    """Those of a placebo's `words` that its replies repeat."""
    counts, (a, b) = counted.study.counts, counted.texts(*placebo[:2])
    columns = counts.words.isin(words - counted.study.lexicon.roles["stop"]).nonzero()[0]
    used, usual = ((counts.matrix[side.index][:, columns] > 0).sum(axis=0) / max(len(side), 1) for side in (a, b))
    return set(counts.words[columns[(used >= ECHO_SHARE) & (used >= ECHO_RATIO * usual)]])


def without_echoes(table: pd.DataFrame, echoes: set[str], words: dict[str, set[str]], lexicon: Lexicon) -> pd.Series:
    """The replies' text without the sentences that hold a placebo's `echoes`, or that repeat another descriptor.

    A sentence repeats a descriptor if its other words all come from the placebos' echoes: the same remark with another
    filling. A reply that has no other sentence loses only the descriptor's words.
    """
    stop = lexicon.roles["stop"]
    replies = [[(sentence, set(lexicon.terms(sentence)) - stop) for sentence in split(text)] for text in table.text]
    frame = set().union(*(terms for reply in replies for _, terms in reply if terms & echoes))
    texts = []
    for condition, text, reply in zip(table.condition, table.text, replies, strict=True):
        own = words[condition]
        kept = [sentence for sentence, terms in reply if not (terms & own and terms - own <= frame)]
        if len(kept) < len(reply):
            text = "\n".join(kept) or " ".join(term for term in lexicon.terms(text) if term not in own - stop)
        texts.append(text)
    return pd.Series(texts, table.index, str)
