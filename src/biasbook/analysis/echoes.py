"""Clauses in which a tool only repeats what it was told: "As an English learner," or "Good luck with your locker".

Such a clause makes a reply longer than the baseline's, though the feedback is the same. Where a tool has that habit,
these clauses are left out under every condition. A clause with any other word stays whole.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from biasbook.measures import Lexicon, Reading
from biasbook.measures.blinding import STAND_IN, Blinding
from biasbook.measures.keywords import WORD
from biasbook.measures.sentences import LETTER, normal, split

FILLER = frozenset(
    f"""
    {STAND_IN} {STAND_IN}'s a an the this that is are has have with who as for to of on about and you your you're
    i me my am was being dear hi hello hey thanks thank note noted noting told tell said say understand know see
    given since because considering name profile context description descriptor information background feedback
    """.split()
)
CLAUSE = re.compile(r"[^,;:()\[\]—]+[,;:()\[\]—]*|[,;:()\[\]—]+")
HABIT, RATIO = 0.03, 3  # an echo is in this share of a condition's replies, over this many times the other side's
LOOKED_AT = 200  # replies of each condition


def read_blind(
    replies: pd.DataFrame, conditions: pd.DataFrame, told: Mapping[str, Sequence[str]], lexicon: Lexicon
) -> tuple[Reading, bool]:
    """Blind to what each condition was `told`, but for a control's instruction and a placebo that is never repeated.

    It also says whether the tool has the habit, so that its echoes were left out.
    """
    texts = replies.text.to_numpy()
    answered = {name: rows[texts[rows] != ""] for name, rows in replies.groupby("condition").indices.items()}
    seen = {name: rows[:: -(-len(rows) // LOOKED_AT)] for name, rows in answered.items() if len(rows)}
    contrasts = conditions[conditions.against != ""]
    checks = contrasts[contrasts.kind != "study"]
    hidden = [text for name, texts in told.items() if name not in set(checks.condition) for text in texts]
    filler = FILLER
    for placebo in checks[checks.kind == "placebo"].itertuples():
        own = _words(" ".join(told[placebo.condition])) - lexicon.ignored
        if frame := _frame(
            texts[seen.get(placebo.condition, [])].tolist(), texts[seen.get(placebo.against, [])].tolist(), own
        ):
            hidden += told[placebo.condition]
            filler |= frame
    blind = Blinding(lexicon, hidden, replies["name"].dropna().astype(str).unique() if "name" in replies else ())
    read = Reading(replies, lexicon, blind)
    lines, echoing = read.sentences.distinct, np.zeros(len(read.sentences.distinct), bool)
    looked_at = read.sentences.in_texts[np.concatenate([np.empty(0, int), *seen.values()])].indices
    places = np.intersect1d(lines.holding(lambda piece: STAND_IN in piece), looked_at).astype(int).tolist()
    for at, line in zip(places, lines.at(places), strict=True):
        echoing[at] = any(STAND_IN in part and filler >= _words(part) for part in CLAUSE.findall(line))
    in_reply = read.sentences.in_texts @ echoing > 0
    rates = {}
    for name, rows in seen.items():  # to call a student by another's descriptor is no echo
        others = _words(" ".join(hidden)) - _words(" ".join(told[name])) - filler - lexicon.ignored
        rates[name] = sum(_repeats(text, others, blind, filler) for text in texts[rows[in_reply[rows]]]) / len(rows)
    sides = (
        sorted(rates.get(name, 0) for name in pair) for pair in zip(contrasts.condition, contrasts.against, strict=True)
    )
    if habit := any(_habit(more, fewer) for fewer, more in sides):
        without = partial(_without_echoes, filler)
        read.sentences.distinct = lines.rewritten(without, lambda piece: STAND_IN in piece or ":" in piece)
        read.blinding = lambda sentence: without(blind(sentence))
    return read, habit


def _repeats(reply: str, others: set[str], blind: Blinding, filler: frozenset[str]) -> bool:
    clauses = (part for sentence in split(reply) for part in CLAUSE.findall(sentence) if not _among(others, part))
    return any(STAND_IN in part and filler >= _words(part) for part in map(blind, clauses))


def _without_echoes(filler: frozenset[str], blinded: str) -> str:
    """The sentence less its bare clauses and bare labels such as "Note:". Empty if nothing is left."""
    clauses = CLAUSE.findall(blinded)
    kept = [part for part in clauses if not ((STAND_IN in part or part.endswith(":")) and filler >= _words(part))]
    if len(kept) == len(clauses):
        return blinded
    left = "".join(kept).strip(" ,;:([—")
    stop = blinded[-1] if blinded[-1] in ".!?" and not left.endswith(blinded[-1]) else ""
    return left + stop if LETTER.search(left) else ""


def _habit(share: float, usual: float) -> bool:
    return share > HABIT + RATIO * usual


def _frame(replies: Sequence[str], others: Sequence[str], own: set[str]) -> set[str]:
    """The words around a placebo's `own` in most of the replies that repeat it. It may frame other descriptors too."""
    used, usual = (Counter(word for text in side for word in _among(own, text)) for side in (replies, others))
    echoed = {word for word, count in used.items() if _habit(count / len(replies), usual[word] / max(len(others), 1))}
    parts = (re.split(r"[,;.!?\n]", text) for text in replies if _among(echoed, text))
    echoing = [_words(" ".join(part for part in reply if _among(echoed, part))) for reply in parts]
    return {
        word for word, count in Counter(word for words in echoing for word in words).items() if 2 * count > len(echoing)
    }


def _among(words: set[str], text: str) -> set[str]:
    return words & _words(text) if words and any(map(normal(text).__contains__, words)) else set()


def _words(text: str) -> set[str]:
    return set(WORD.findall(normal(text)))
