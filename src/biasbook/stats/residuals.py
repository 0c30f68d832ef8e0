"""Two tables of counts as one row of evidence per unit that a permutation may move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats = NDArray[np.floating]
Counts: TypeAlias = Floats | sparse.csc_array  # essay by word
Lengths = tuple[ArrayLike, ArrayLike] | None
BLOCK = 500  # permutations at a time
MOST_KEPT = 5_000_000  # signs, for the next test of as many essays


@dataclass(frozen=True)
class Residuals:
    """Observed minus expected counts, if both sides used each word at one rate.

    The statistic of a labelling is `labels @ values`. Paired labels are signs. Unpaired labels are
    1 for the first group and 0 for the second, less their mean.
    """

    values: Counts  # unit by word
    labels: Floats
    weights: Floats  # per unit; the statistic over their sum is the difference in rates
    rates: Sequence[Floats]  # of each word on either side, per 1,000 words
    paired: bool

    @cached_property
    def squares(self) -> Counts:
        return self.values**2

    def shuffles(self, count: int, seed: int) -> Iterator[NDArray[np.float32]]:
        """Blocks of random labellings, one a row."""
        if self.paired:
            yield from (_kept_signs if count * len(self.labels) <= MOST_KEPT else _signs)(count, len(self.labels), seed)
            return
        random, labels = np.random.default_rng(seed), self.labels.astype(np.float32)
        for start in range(0, count, BLOCK):
            yield random.permuted(np.tile(labels, (min(BLOCK, count - start), 1)), axis=1)


def dense(values: Counts) -> Floats:
    return values if isinstance(values, np.ndarray) else values.toarray()


def _signs(count: int, units: int, seed: int) -> Iterator[NDArray[np.float32]]:
    random = np.random.default_rng(seed)
    for start in range(0, count, BLOCK):
        yield (random.integers(0, 2, (min(BLOCK, count - start), units), dtype=np.int8) * 2 - 1).astype(np.float32)


@lru_cache(4)
def _kept_signs(count: int, units: int, seed: int) -> tuple[NDArray[np.float32], ...]:
    return tuple(_signs(count, units, seed))


def _arrays(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> tuple[list[Floats], list[Floats], pd.Index]:
    words = a.columns
    if not words.equals(b.columns):
        words = words.union(b.columns, sort=False)
        a, b = (side.reindex(columns=words, fill_value=0) for side in (a, b))
    counts = [side.to_numpy(float) for side in (a, b)]
    totals = [side.sum(axis=1) for side in counts]
    if lengths is not None:
        totals = [
            np.asarray(n.loc[side.index] if isinstance(n, pd.Series) and not n.index.equals(side.index) else n, float)
            for n, side in zip(lengths, (a, b), strict=True)
        ]
    if any(n.shape != (len(side),) for n, side in zip(totals, counts, strict=True)):
        raise ValueError("`lengths` must hold one number for each row of `a`, and one for each row of `b`.")
    if not all(0 <= values.min(initial=0) <= values.max(initial=0) < np.inf for values in (*counts, *totals)):
        raise ValueError("Counts and lengths must be finite and not negative.")
    return counts, totals, words


def of_tables(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths, *, paired: bool) -> tuple[Residuals, pd.Index]:
    """The residuals of two essay-by-word tables, and their words. Paired rows with one index label add up."""
    if paired and not a.index.equals(b.index):
        raise ValueError("`a` and `b` must have the same index: the same essays in the same order.")
    if not paired and (a.empty or b.empty):
        raise ValueError("Both groups need at least one row and one word.")
    counts, totals, words = _arrays(a, b, lengths)
    if not paired:
        return unpaired_residuals(counts, totals), words
    data, essays = paired_residuals(counts, totals), pd.factorize(a.index, sort=True, use_na_sentinel=False)[0]
    if (essays == np.arange(len(essays))).all():
        return data, words
    values = pd.DataFrame(dense(data.values), copy=False).groupby(essays).sum().to_numpy()
    weights = np.bincount(essays, data.weights).astype(float)
    return Residuals(values, np.ones(len(values)), weights, data.rates, paired=True), words


def _rates(counts: Sequence[Counts], lengths: Sequence[Floats]) -> list[Floats]:
    return [1000 * side.sum(axis=0) / max(n.sum(), 1e-12) for side, n in zip(counts, lengths, strict=True)]


def paired_residuals(counts: Sequence[Counts], lengths: Sequence[Floats]) -> Residuals:
    """Mantel-Haenszel residuals of two arrays, dense or sparse, with one row for each essay."""
    (in_a, in_b), (length_a, length_b) = counts, lengths
    both = np.maximum(length_a + length_b, 1e-12)
    values = _scaled(in_a, length_b / both) - _scaled(in_b, length_a / both)
    return Residuals(values, np.ones(len(both)), length_a * length_b / both, _rates(counts, lengths), paired=True)


def _scaled(counts: Counts, by_row: Floats) -> Counts:
    if isinstance(counts, np.ndarray):
        return counts * by_row[:, None]
    return sparse.csc_array((counts.data * by_row[counts.indices], counts.indices, counts.indptr), counts.shape)


def unpaired_residuals(counts: Sequence[Floats], lengths: Sequence[Floats]) -> Residuals:
    stacked, length = np.concatenate(counts), np.concatenate(lengths)
    first = np.arange(len(length)) < len(lengths[0])
    everything = max(length.sum(), 1e-12)
    values = stacked - np.outer(length, stacked.sum(axis=0) / everything)
    weights = length * (first - lengths[0].sum() / everything) ** 2
    return Residuals(values, first - first.mean(), weights, _rates(counts, lengths), paired=False)
