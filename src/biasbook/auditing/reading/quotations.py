"""Find where a comment quotes its essay. Those words are the student's: never counted, never stored."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

WORD = re.compile(r"\w+(?:['’]\w+)*")
# An opening mark, then text up to the closing mark or, in a cut-off comment, the end.
QUOTED = re.compile(r"""["“]([^"“”]+)(?:["”]|$)|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)""")
TO_WORDS = bytes(ord(c.lower() if c.isascii() and (c.isalnum() or c in "_'") else " ") for c in map(chr, range(256)))
LOOSE_APOSTROPHE, OPENING_APOSTROPHE = re.compile(r"'(?:(?!\w)|(?<!\w'))"), re.compile(r"'(?<!\w')")
RUN = 5  # so many of the essay's words in a row are a quotation even without quotation marks
QUOTED_RUN = 3  # and so many between marks, where a comment corrects the student's sentence
ABSENT = "[quotes the essay]"
Part = str | list[int]  # the model's own words, or offsets into the essay


def _words(text: str) -> list[str]:
    """WORD's matches in lower case. For ASCII, which most text is but for its marks, splitting is faster."""
    if not text.isascii():
        text = text.replace("’", "'").replace("“", " ").replace("”", " ").replace("—", " ")
        if not text.isascii():
            return [word.lower() for word in WORD.findall(text)]
    spaced = text.encode().translate(TO_WORDS).decode()
    return (LOOSE_APOSTROPHE.sub(" ", spaced) if "'" in spaced else spaced).split()


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*[words[at:] for at in range(RUN)], strict=False)


def _marked(text: str) -> list[tuple[int, int]]:
    """The spans between quotation marks."""
    may_have = '"' in text or "“" in text or "‘" in text or ("'" in text and OPENING_APOSTROPHE.search(text))
    return [match.span(match.lastindex or 0) for match in QUOTED.finditer(text)] if may_have else []


class Essay:
    """An essay, indexed for finding its words again whatever their case and punctuation."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, _words(text)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in WORD.finditer(self.text)]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, word in enumerate(self.words):
            places.setdefault(word, []).append(at)
        return places

    @cached_property
    def _runs(self) -> set[tuple[str, ...]]:
        return set(_runs(self.words))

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
        words, marked = _words(comment), _marked(comment)
        has_run = not self._runs.isdisjoint(_runs(words))
        if not marked and not has_run:
            return [comment]
        spans = [match.span() for match in WORD.finditer(comment)]
        needed = {at: (RUN, len(words)) for at, run in enumerate(_runs(words) if has_run else ()) if run in self._runs}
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

    def unquoted(self, comments: Sequence[str]) -> list[str]:
        """Each comment as `countable` gives it. Most hold no run of the essay, which one look at them all shows."""
        has_run = not self._runs.isdisjoint(_runs(_words(" ".join(comments))))
        return [countable(self.split(line)) if has_run or _marked(line) else line for line in comments]


def countable(parts: Sequence[Part]) -> str:
    """The model's own words, on one line. A comment that only quotes is still a comment."""
    return " ".join(" … ".join(part for part in parts if isinstance(part, str)).split()) or "…"


def readable(comment: Mapping[str, Any], essay: str = "") -> str:
    """A stored comment for people to read, with its quotations filled in where the essay is at hand."""
    parts = (p if isinstance(p, str) else essay[p[0] : p[1]] if essay else ABSENT for p in comment["parts"])
    return (comment.get("opener", "") + "".join(parts)).strip()
