"""The lexicon: what counts as a word, and which words show what a sentence does."""

import re
from collections.abc import Sequence
from pathlib import Path

from biasbook.files.errors import unknown
from biasbook.files.places import data_path
from biasbook.files.tables import fold, kept_until_edited, read_table
from biasbook.measures.sentences import Flags, Lines, Tokens
from biasbook.measures.sentences import normal as normal

FACETS = ("content", "evaluation", "address")
SHARES = ("praise", "criticism", "mechanics", "reasoning", "asks", "corrects")
ROLES = ("stop", "topic", *FACETS, *SHARES)
WORD = re.compile(r"[^\W\d_]+(?:['\0][^\W\d_]+)*")
TAKES_PRAISE_BACK = frozenset({"more", "less", "not", "isn't", "be", "no"})  # "could be more compelling"


def _roles_in(path: Path) -> dict[str, frozenset[str]]:
    table = read_table(path, ["role", "word"])
    roles, words = table.role.map(fold), table.word.map(lambda word: " ".join(WORD.findall(normal(word))))
    for role in set(roles) - set(ROLES):
        raise unknown(f"role in {path.name}:", role, ROLES)
    return {role: frozenset(words[roles == role]) for role in ROLES}


_books_roles = kept_until_edited(_roles_in)


class Lexicon:
    """Words by role, from a table of `role` and `word`. An entry with a space counts as one term."""

    def __init__(self, source: str = "") -> None:
        books = _books_roles(data_path("feedback", "lexicon.csv"))
        self.roles = _roles_in(Path(source)) if source else dict(books)
        self.own_roles = {role for role in ROLES if self.roles[role] != books[role]}  # where it is not the book's
        self.ignored = self.roles["stop"] | self.roles["topic"]
        phrases = {word for words in self.roles.values() for word in words if " " in word}
        self._phrases = {
            phrase: re.compile(rf"\b{re.escape(phrase)}\b")
            for phrase in sorted(phrases, key=lambda word: (-len(word), word))
        }

    def terms(self, comment: str) -> list[str]:
        """A comment's words in lower case, with accents and apostrophes kept and phrases joined."""
        text = normal(comment)
        for phrase, pattern in self._phrases.items():
            if phrase in text:
                text = pattern.sub(phrase.replace(" ", "\0"), text)
        return [word.replace("\0", " ") for word in WORD.findall(text)]

    def tokens(self, sentences: Sequence[str]) -> Tokens:
        """`terms` of many sentences. Parting them at spaces first leaves the pattern few distinct pieces to search."""
        lines = Lines.of(sentences)
        pieces, (firsts, seconds) = lines.pieces, (tuple(one.split()[at] for one in self._phrases) for at in (0, 1))
        opened = pieces.follows(pieces.where(lambda piece: normal(piece).endswith(firsts)))
        places = (
            pieces.any(opened & pieces.where(lambda piece: normal(piece).startswith(seconds))).nonzero()[0].tolist()
        )
        return pieces.each(lambda piece: WORD.findall(normal(piece))).edited(places, map(self.terms, lines.at(places)))

    def facet(self, word: str) -> str:
        return next((facet for facet in FACETS if word in self.roles[facet]), "unlabelled")

    def found(self, tokens: Tokens, role: str) -> Flags:
        """Which sentences have a word of this role. Praise does not count where the word before takes it back."""
        hits = tokens.where(self.roles[role].__contains__)
        if role == "praise":
            hits &= ~tokens.follows(tokens.where(TAKES_PRAISE_BACK.__contains__))
        return tokens.any(hits)
