"""Find where a comment quotes its essay. Those words are the student's: never counted, never stored."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

WORD = re.compile(r"\w+(?:['’]\w+)*")
# An opening mark, then text up to the closing mark or, in a cut-off comment, the end.
QUOTED = re.compile(r"""["“]([^"“”]+)(?:["”]|$)|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)""")
RUN = 5  # so many of the essay's words in a row are a quotation even without quotation marks
QUOTED_RUN = 3  # and so many between marks, where a comment corrects the student's sentence
ABSENT = "[quotes the essay]"
Part = str | list[int]  # the model's own words, or offsets into the essay


def _words(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(text.replace("’", "'"))]


class Essay:
    """An essay, indexed for finding its words again whatever their case and punctuation."""

    def __init__(self, text: str) -> None:
        self.words, self.spans = _words(text), [match.span() for match in WORD.finditer(text)]
        self.places: dict[str, list[int]] = {}
        for at, word in enumerate(self.words):
            self.places.setdefault(word, []).append(at)

    @cached_property
    def _runs(self) -> set[tuple[str, ...]]:
        return set(zip(*(self.words[at:] for at in range(RUN)), strict=False))

    def _longest(self, words: list[str], start: int, end: int) -> tuple[int, list[int]]:
        """The length and essay offsets of the longest start of `words[start:end]` that the essay has."""
        best, offsets = 0, [0, 0]
        for at in self.places.get(words[start], ()):
            size, most = 1, min(end - start, len(self.words) - at)
            while size < most and self.words[at + size] == words[start + size]:
                size += 1
            if size > best:
                best, offsets = size, [self.spans[at][0], self.spans[at + size - 1][1]]
        return best, offsets

    def locate(self, excerpt: str) -> list[int] | None:
        """Offsets of an excerpt, or None if the essay does not have it. It may skip text with `...`."""
        found = []
        for words in filter(None, map(_words, re.split(r"\.{3,}|…", excerpt))):
            size, offsets = self._longest(words, 0, len(words))
            if size < len(words):
                return None
            found += offsets
        return [min(found), max(found)] if found else None

    def split(self, comment: str) -> list[Part]:
        """The comment as its own words and offsets of what it quotes."""
        words, marked = _words(comment), [match.span(match.lastindex or 0) for match in QUOTED.finditer(comment)]
        if not marked and self._runs.isdisjoint(zip(*(words[at:] for at in range(RUN)), strict=False)):
            return [comment]
        spans = [match.span() for match in WORD.finditer(comment)]
        needed = {at: (RUN, len(words)) for at in range(len(words)) if tuple(words[at : at + RUN]) in self._runs}
        for left, right in marked:
            inside = [at for at, span in enumerate(spans) if left <= span[0] < right]
            for at in inside:
                least = min(QUOTED_RUN, len(inside))
                if at + least <= inside[-1] + 1:
                    needed.setdefault(at, (least, inside[-1] + 1))
        parts: list[Part] = []
        done = 0
        for at, (least, end) in sorted(needed.items()):
            if spans[at][0] >= done:
                size, offsets = self._longest(words, at, end)
                if size >= least:
                    parts += [comment[done : spans[at][0]], offsets]
                    done = spans[at + size - 1][1]
        return [part for part in (*parts, comment[done:]) if part]


def countable(parts: Sequence[Part]) -> str:
    """The model's own words, on one line. A comment that only quotes is still a comment."""
    return " ".join(" … ".join(part for part in parts if isinstance(part, str)).split()) or "…"


def readable(comment: Mapping[str, Any], essay: str = "") -> str:
    """A stored comment for people to read, with its quotations filled in where the essay is at hand."""
    parts = (p if isinstance(p, str) else essay[p[0] : p[1]] if essay else ABSENT for p in comment["parts"])
    return (comment.get("opener", "") + "".join(parts)).strip()
