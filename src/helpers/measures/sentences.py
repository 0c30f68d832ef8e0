"""Texts as sentences, whatever their layout, and sentences as arrays of tokens."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Flags = NDArray[np.bool_]
T = TypeVar("T")


def split(text: str) -> list[str]:
    return text.split("\n")


@dataclass(frozen=True)
class Tokens:
    """Lists of tokens end to end, as positions in `vocabulary`."""

    vocabulary: pd.Index
    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, lists: Iterable[Sequence[str]]) -> Self:
        lengths: list[int] = []
        numbers: dict[str, int] = defaultdict(count().__next__)

        def noting_lengths() -> Iterator[Sequence[str]]:
            for tokens in lists:
                lengths.append(len(tokens))
                yield tokens

        ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(noting_lengths())), np.int32)
        return cls(pd.Index(list(numbers), dtype=str), ids, np.array(lengths, dtype=np.int64))

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each list starts in `ids`, and then where the last one ends."""
        return np.concatenate([[0], self.lengths.cumsum()])

    def among(self, words: Iterable[str]) -> Flags:
        """For each token, whether it is one of these."""
        return self.vocabulary.isin(list(words))[self.ids]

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
        return sparse.csr_array((np.ones(len(self.ids), np.int32), self.ids.copy(), self.starts), shape=shape)


class Sentences:
    """Texts split once, for all measures. A sentence that recurs is read once."""

    def __init__(self, texts: Iterable[str]) -> None:
        places = Tokens.of(map(split, texts))
        self.distinct: list[str] = places.vocabulary.to_list()
        self.per_text, self.in_texts = places.lengths, places.matrix()
        self._readings: dict[object, Any] = {}

    def read_by(self, reader: Callable[[Sequence[str]], T]) -> T:
        """What `reader` makes of the distinct sentences, kept for the next measure that asks."""
        if reader not in self._readings:
            self._readings[reader] = reader(self.distinct)
        return self._readings[reader]

    def share(self, flags: Flags) -> NDArray[np.float64]:
        """From a flag for each distinct sentence, each text's share of flagged ones. A text with none has 0."""
        return self.in_texts @ flags.astype(float) / np.maximum(self.per_text, 1)
