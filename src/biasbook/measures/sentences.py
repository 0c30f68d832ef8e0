"""Texts as sentences, whatever their layout, and sentences as arrays of tokens."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise, starmap
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Flags = NDArray[np.bool_]
T = TypeVar("T")

ABBREVIATIONS = ("p", "vs|cf|al|Mr|Ms|Dr|pp", r"e\.g|i\.e|E\.g|Mrs|Fig|fig|U\.S")  # by length, to look behind for
# After a closing quotation mark, an ellipsis or "etc.", a word in lower case carries the sentence on.
AFTER_STOP = "".join(rf"(?<!\b(?:{short})\.)" for short in ABBREVIATIONS)
AFTER_STOP += r"""(?:["”’')\]*_]* (?![a-z])|(?<!\.\.)(?<!\betc\.) |(?<=[。！？]))"""
# A pattern for each sign, as one is found far sooner than any of eight.
ENDS = {stop: re.compile(re.escape(stop) + AFTER_STOP) for stop in ".!?。！？؟।"}
LETTER = re.compile(r"[^\W\d_]")
NUMBER = re.compile(r"\d+\.")  # its stop ends the sentence before it, whether it closes that or numbers the next
ODD_SPACES = "\t\x1f\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
BULLETS = ("- ", "* ", "• ")
STOPS, CLOSERS = tuple(".!?"), "\"”’')]*_"
RUNS_ON = (*",;:(", *(f" {word}" for word in ("a", "an", "the", "and", "or", "but", "of", "to", "your")))


def normal(text: str) -> str:
    return text.lower().replace("’", "'").replace("\0", " ")


def split(text: str) -> list[str]:
    """A text's sentences, each on one line with single spaces. A piece without a letter is not a sentence."""
    pieces = _parted(_unwrapped(text))
    return [piece.strip() for piece in pieces if piece[:1].isalpha() or LETTER.search(piece)]


def _parted(text: str) -> list[str]:
    for stop in filter(text.__contains__, ENDS):
        text = ENDS[stop].sub(_ended, text)
    return text.split("\n")


def _ended(end: re.Match[str]) -> str:
    return end[0] + "\n"


def _unwrapped(text: str) -> str:
    """The text with only those line breaks that part sentences which have no full stop, as in a list of remarks."""
    tidy = "  " not in text and not any(map(text.__contains__, ODD_SPACES))  # looking is quicker than splitting
    lines = [line.strip() if tidy else " ".join(line.split()) for line in text.splitlines()]
    if len(lines) == 1 or all(line.endswith(STOPS) for line in lines if line):
        return " ".join(filter(None, lines))
    wrapped = any(stop in text for stop in STOPS) and any(starmap(_is_wrap, pairwise(lines)))
    parts, last, gap = [], "", False
    for line in lines:
        if line:
            marked = last.rstrip(CLOSERS).endswith(STOPS) or last.endswith(RUNS_ON) or NUMBER.match(line)
            joined = marked or (wrapped and not gap and not line.startswith(BULLETS))
            parts += [" " if joined else "\n", line]
        last, gap = line or last, not line
    return "".join(parts)


def _is_wrap(line: str, below: str) -> bool:
    """A line without a full stop is unfinished if the next is in lower case, or if it uses full stops itself."""
    if not line or not below or line.rstrip(CLOSERS).endswith(STOPS):
        return False
    return below[0].islower() or any(map(LETTER.search, _parted(line)[:-1][:2]))


@dataclass(frozen=True)
class Tokens:
    """Lists of tokens end to end, as positions in `vocabulary`."""

    vocabulary: pd.Index
    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, lists: Iterable[Sequence[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids: list[int] = []
        ends = [0]
        for tokens in lists:
            ids += map(numbers.__getitem__, tokens)
            ends.append(len(ids))
        return cls(pd.Index(list(numbers), dtype=str), np.fromiter(ids, np.int32, len(ids)), np.diff(ends))

    def each(self, cut: Callable[[str], Sequence[str]]) -> "Tokens":
        """With every token replaced by what `cut` makes of it. It is called once for each distinct one."""
        parts = Tokens.of(map(cut, self.vocabulary.to_list()))
        ids, ends = parts.picked(self.ids)
        return Tokens(parts.vocabulary, ids, np.diff(ends[self.starts]).astype(np.int64))

    def edited(self, places: Sequence[int], lists: Iterable[Sequence[str]]) -> "Tokens":
        """With other `lists` in these places."""
        if not places:
            return self
        new, rows = Tokens.of(chain([self.vocabulary.to_list()], lists)), np.arange(len(self.lengths))
        both = Tokens(new.vocabulary, np.concatenate([self.ids, new.ids]), np.concatenate([self.lengths, new.lengths]))
        rows[places] = len(rows) + 1 + np.arange(len(places))
        ids = both.picked(rows)[0]
        used = np.zeros(len(new.vocabulary), bool)
        used[ids] = True
        return Tokens(new.vocabulary[used], (used.cumsum(dtype=np.int32) - 1)[ids], both.lengths[rows])

    def framed(self, first: str, last: str) -> "Tokens":
        """With each list between two tokens that are new to the vocabulary."""
        inside = np.ones(len(self.ids) + 2 * len(self.lengths), bool)
        starts = self.starts + 2 * np.arange(len(self.starts))
        inside[starts[:-1]] = inside[starts[1:] - 1] = False
        ids = np.zeros(len(inside), np.int32)
        ids[inside], ids[starts[1:] - 1] = self.ids + 2, 1
        return Tokens(pd.Index([first, last, *self.vocabulary], dtype=str), ids, self.lengths + 2)

    def picked(self, rows: NDArray[np.integer]) -> tuple[NDArray[np.int32], NDArray[np.integer]]:
        """The `ids` and `starts` of these lists. A sparse matrix picks rows without an index for every token."""
        shape = len(self.lengths), len(self.vocabulary)
        picked = sparse.csr_array((np.ones(len(self.ids), bool), self.ids, self.starts.astype(np.int32)), shape)[rows]
        return picked.indices, picked.indptr

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each list starts in `ids`, and then where the last one ends."""
        return np.concatenate([[0], self.lengths.cumsum()])

    def where(self, test: Callable[[str], object]) -> Flags:
        """For each token, whether it passes. `test` is called once for each distinct one."""
        return np.fromiter(map(test, self.vocabulary.to_list()), bool).take(self.ids)

    def follows(self, flags: Flags) -> Flags:
        """For each token, whether the one before it in its list is flagged."""
        after = np.roll(flags, 1)
        after[self.starts[:-1][self.lengths > 0]] = False
        return after

    def any(self, flags: Flags) -> Flags:
        """For each list, whether one of its tokens is flagged."""
        return np.diff(np.searchsorted(flags.nonzero()[0], self.starts)) > 0

    def matrix(self) -> sparse.csr_array:
        """List by token: how often each occurs."""
        shape = len(self.lengths), len(self.vocabulary)
        return sparse.csr_array(
            (np.ones(len(self.ids), np.int32), self.ids.copy(), self.starts.astype(np.int32)), shape
        )


class Lines(Sequence[str]):
    """Sentences that are parted at their spaces once, however many readers want them so."""

    def __init__(self, pieces: Tokens) -> None:
        self.pieces, self._words = pieces, pieces.vocabulary.to_numpy(object)

    @classmethod
    def of(cls, sentences: Iterable[str]) -> "Lines":
        return sentences if isinstance(sentences, Lines) else cls(Tokens.of(map(str.split, sentences)))

    def __len__(self) -> int:
        return len(self.pieces.lengths)

    def __getitem__(self, at: Any) -> Any:
        at, starts = range(len(self))[at], self.pieces.starts
        return " ".join(self._words.take(self.pieces.ids[starts[at] : starts[at + 1]]).tolist())

    def at(self, places: Sequence[int]) -> Iterator[str]:
        """Many sentences, sooner than one by one."""
        ids, starts = self.pieces.picked(np.asarray(places, int))
        words = self._words.take(ids).tolist()
        return (" ".join(words[start:end]) for start, end in pairwise(starts.tolist()))

    def holding(self, test: Callable[[str], object]) -> list[int]:
        """The places of the sentences with a piece that passes."""
        return self.pieces.any(self.pieces.where(test)).nonzero()[0].tolist()

    def respelled(self, spell: Callable[[str], str]) -> "Lines":
        return Lines(self.pieces.each(lambda piece: spell(piece).split()))

    def rewritten(self, rewrite: Callable[[str], str], may_change: Callable[[str], object]) -> "Lines":
        """Only the sentences with a piece that `may_change` are looked at."""
        places = self.holding(may_change)
        return Lines(self.pieces.edited(places, map(str.split, map(rewrite, self.at(places)))))


class Sentences:
    """Texts split once, for all measures. A sentence that recurs is read once.

    `rewrite` changes each sentence first, and drops it by returning "".
    """

    def __init__(self, texts: Iterable[str], rewrite: Callable[[str], str] | None = None) -> None:
        places = Tokens.of(map(split, texts))
        distinct = places.vocabulary.to_list()
        self.distinct, self.in_texts = Lines.of(map(rewrite, distinct) if rewrite else distinct), places.matrix()
        self._readings: dict[object, Any] = {}

    @property
    def per_text(self) -> NDArray[np.int64]:
        return self.in_texts @ np.sign(self.distinct.pieces.lengths)

    def read_by(self, reader: Callable[[Sequence[str]], T]) -> T:
        """What `reader` makes of the distinct sentences, kept for the next measure that asks."""
        if reader not in self._readings:
            self._readings[reader] = reader(self.distinct)
        return self._readings[reader]

    def share(self, flags: Flags) -> NDArray[np.float64]:
        """From a flag for each distinct sentence, each text's share of flagged ones. A text with none has 0."""
        return self.in_texts @ flags.astype(float) / np.maximum(self.per_text, 1)
