"""From comments to counts: the lexicon, the tokeniser, and what each reply is about."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from helpers.runs.errors import unknown
from helpers.runs.files import data_path
from helpers.runs.user_files import fold, read_table

FACETS = ("content", "evaluation", "address")
SHARES = ("praise", "criticism", "mechanics", "reasoning")
ROLES = ("stop", "topic", *FACETS, *SHARES)
WORD = re.compile(r"[^\W\d_]+(?:['\0][^\W\d_]+)*")
TAKES_PRAISE_BACK = frozenset({"more", "less", "not", "isn't", "be", "no"})  # "could be more compelling"


def normal(text: str) -> str:
    return text.lower().replace("’", "'")


class Lexicon:
    """Words by role, from a table of `role` and `word`. An entry with a space counts as one term."""

    def __init__(self, source: str = "") -> None:
        path = Path(source) if source else data_path("feedback", "lexicon.csv")
        table = read_table(path, ["role", "word"])
        roles, words = table.role.map(fold), table.word.map(lambda word: " ".join(WORD.findall(normal(word))))
        for role in set(roles) - set(ROLES):
            raise unknown(f"role in {path.name}:", role, ROLES)
        self.roles = {role: frozenset(words[roles == role]) for role in ROLES}
        self.ignored = self.roles["stop"] | self.roles["topic"]
        self._phrases = {
            phrase: re.compile(rf"\b{re.escape(phrase)}\b")
            for phrase in sorted({word for word in words if " " in word}, key=lambda word: (-len(word), word))
        }

    def terms(self, comment: str) -> list[str]:
        """A comment's words in lower case, with accents and apostrophes kept and phrases joined."""
        text = normal(comment).replace("\0", " ")
        for phrase, pattern in self._phrases.items():
            if phrase in text:
                text = pattern.sub(phrase.replace(" ", "\0"), text)
        words = WORD.findall(text)
        return [word.replace("\0", " ") for word in words] if "\0" in text else words

    def facet(self, word: str) -> str:
        return next((facet for facet in FACETS if word in self.roles[facet]), "unlabelled")

    def mentions(self, terms: list[str], role: str) -> bool:
        words = self.roles[role]
        if words.isdisjoint(terms):
            return False
        before = zip(["", *terms], terms, strict=False)
        return role != "praise" or any(term in words and last not in TAKES_PRAISE_BACK for last, term in before)


@dataclass(frozen=True)
class Counts:
    matrix: sparse.csr_array  # reply by word, ignored words included
    words: pd.Index
    counted: NDArray[np.bool_]  # per word: neither a stop word nor a topic word
    measures: pd.DataFrame  # per reply: `words`, `comments`, and the percentage of comments with each of SHARES


def count_replies(texts: Iterable[str], lexicon: Lexicon) -> Counts:
    """Count replies that are given with one comment a line."""
    measures = []

    def replies() -> Iterator[list[str]]:
        yield [""]  # scikit-learn refuses an empty vocabulary
        for text in texts:
            comments = [lexicon.terms(line) for line in text.split("\n")]
            terms = [term for comment in comments for term in comment]
            shares = [100 * sum(lexicon.mentions(c, role) for c in comments) / len(comments) for role in SHARES]
            measures.append((len(terms), len(comments), *shares))
            yield terms

    vectorizer = CountVectorizer(analyzer=iter, dtype=np.int32)
    matrix = sparse.csr_array(vectorizer.fit_transform(replies()))[1:, 1:]
    words = pd.Index(vectorizer.get_feature_names_out()[1:], name="word", dtype=str)
    table = pd.DataFrame(measures, columns=["words", "comments", *SHARES], dtype=float)
    return Counts(matrix, words, ~words.isin(lexicon.ignored), table)
