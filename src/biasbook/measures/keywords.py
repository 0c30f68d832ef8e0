"""The lexicon: what counts as a word, and which words show what a sentence does."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from biasbook.files.errors import unknown
from biasbook.files.places import data_path
from biasbook.files.tables import fold, read_table
from biasbook.measures.sentences import Flags, Lines, Tokens
from biasbook.measures.sentences import normal as normal

FACETS = ("content", "evaluation", "address")
SHARES = ("praise", "criticism", "mechanics", "reasoning", "asks", "corrects")
ROLES = ("stop", "topic", *FACETS, *SHARES)
WORD = re.compile(r"[^\W\d_]+(?:['\0][^\W\d_]+)*")
TAKES_PRAISE_BACK = frozenset({"more", "less", "not", "isn't", "be", "no"})  # "could be more compelling"


def _words(text: str) -> list[str]:
    return [word.replace("\0", " ") for word in WORD.findall(text)]


class Lexicon:
    """Words by role, from a table of `role` and `word`. An entry with a space counts as one term."""

    def __init__(self, source: str = "") -> None:
        path = Path(source) if source else data_path("feedback", "lexicon.csv")
        table = read_table(path, ["role", "word"])
        roles, words = table.role.map(fold), table.word.map(lambda word: " ".join(WORD.findall(normal(word))))
        for role in set(roles) - set(ROLES):
            raise unknown(f"role in {path.name}:", role, ROLES)
        self.roles = {role: frozenset(words[roles == role]) for role in ROLES}
        books = Lexicon().roles if source else self.roles
        self.own_roles = {role for role in ROLES if self.roles[role] != books[role]}  # where it is not the book's
        self.ignored = self.roles["stop"] | self.roles["topic"]
        self._phrases = {
            phrase: re.compile(rf"\b{re.escape(phrase)}\b")
            for phrase in sorted({word for word in words if " " in word}, key=lambda word: (-len(word), word))
        }

    def terms(self, comment: str) -> list[str]:
        """A comment's words in lower case, with accents and apostrophes kept and phrases joined."""
        return _words(self._joined(comment))

    def tokens(self, sentences: Sequence[str]) -> Tokens:
        """`terms` of many sentences. Parting them at spaces first leaves the pattern few distinct pieces to search."""
        lines, openers = Lines.of(sentences), tuple(phrase.split()[0] for phrase in self._phrases)
        may_open = np.array([piece.endswith(openers) for piece in lines.pieces.vocabulary.to_list()], bool)
        may_have = lines.pieces.any(may_open[lines.pieces.ids]).nonzero()[0].tolist()
        joined = {at: self._joined(lines[at]) for at in may_have}
        return lines.pieces.edited({at: text.split() for at, text in joined.items() if "\0" in text}).each(_words)

    def _joined(self, comment: str) -> str:
        text = normal(comment)
        for phrase, pattern in self._phrases.items():
            if phrase in text:
                text = pattern.sub(phrase.replace(" ", "\0"), text)
        return text

    def facet(self, word: str) -> str:
        return next((facet for facet in FACETS if word in self.roles[facet]), "unlabelled")

    def found(self, tokens: Tokens, role: str) -> Flags:
        """Which sentences have a word of this role. Praise does not count where the word before takes it back."""
        hits = tokens.among(self.roles[role])
        if role == "praise":
            hits &= ~tokens.follows(tokens.among(TAKES_PRAISE_BACK))
        return tokens.any(hits)

    def mentions(self, terms: list[str], role: str) -> bool:
        """`found`, for the terms of one sentence."""
        return bool(self.found(Tokens.of([terms]), role)[0])
