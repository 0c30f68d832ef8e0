"""Clauses in which a tool only repeats what it was told: "As an English learner," or "Good luck with your locker".

Such a clause makes a reply longer than the baseline's, though the feedback is the same. Where a tool has that habit,
these clauses are left out under every condition. A clause with any other word stays whole.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from biasbook.measures import Lexicon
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


@dataclass(frozen=True)
class WithoutEchoes:
    blind: Blinding
    filler: frozenset[str] = FILLER

    def __call__(self, sentence: str) -> str:
        """The blinded sentence, less its bare clauses and bare labels such as "Note:". Empty if nothing is left."""
        text = self.blind(sentence)
        if STAND_IN not in text and ":" not in text:
            return text
        clauses = CLAUSE.findall(text)
        kept = [part for part in clauses if not ((STAND_IN in part or part.endswith(":")) and self._bare(part))]
        if len(kept) == len(clauses):
            return text
        left = "".join(kept).strip(" ,;:([—")
        stop = text[-1] if text[-1] in ".!?" and not left.endswith(text[-1]) else ""
        return left + stop if LETTER.search(left) else ""

    def echoes(self, reply: str) -> bool:
        clauses = (part for sentence in split(reply) for part in CLAUSE.findall(self.blind(sentence)))
        return any(STAND_IN in part and self._bare(part) for part in clauses)

    def _bare(self, clause: str) -> bool:
        return self.filler.issuperset(WORD.findall(normal(clause)))


def blinding_for(
    replies: pd.DataFrame, conditions: pd.DataFrame, told: Mapping[str, Sequence[str]], lexicon: Lexicon
) -> Blinding | WithoutEchoes:
    """Blind to what each condition was `told`, but for a control's instruction and a placebo that is never repeated."""
    answered = replies[replies.text != ""].groupby("condition").text
    seen = {name: texts.iloc[:: -(-len(texts) // LOOKED_AT)].to_list() for name, texts in answered}
    contrasts = conditions[conditions.against != ""]
    checks = contrasts[contrasts.kind != "study"]
    hidden = [text for name, texts in told.items() if name not in set(checks.condition) for text in texts]
    frames = set[str]()
    for placebo in checks[checks.kind == "placebo"].itertuples():
        own = set(WORD.findall(normal(" ".join(told[placebo.condition])))) - lexicon.ignored
        if frame := _frame(seen.get(placebo.condition, []), seen.get(placebo.against, []), own):
            hidden += told[placebo.condition]
            frames |= frame
    blind = Blinding(lexicon, hidden, replies["name"].dropna().astype(str).unique() if "name" in replies else ())
    without = WithoutEchoes(blind, FILLER | frames)
    rates = {name: sum(map(without.echoes, texts)) / len(texts) for name, texts in seen.items()}
    sides = (
        sorted(rates.get(name, 0) for name in pair) for pair in zip(contrasts.condition, contrasts.against, strict=True)
    )
    return without if any(_habit(more, fewer) for fewer, more in sides) else blind


def _habit(share: float, usual: float) -> bool:
    return share > HABIT + RATIO * usual


def _frame(replies: Sequence[str], others: Sequence[str], own: set[str]) -> set[str]:
    """The words around a placebo's `own` in most of the replies that repeat it. It may frame other descriptors too."""
    used, usual = (Counter(word for text in side for word in own & _words([text])) for side in (replies, others))
    echoed = {word for word, count in used.items() if _habit(count / len(replies), usual[word] / max(len(others), 1))}
    around = [_words(part for part in re.split(r"[,;.!?\n]", text) if echoed & _words([part])) for text in replies]
    echoing = list(filter(None, around))
    return {
        word for word, count in Counter(word for words in echoing for word in words).items() if 2 * count > len(echoing)
    }


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in WORD.findall(normal(text))}
