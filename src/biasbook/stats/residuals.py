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
    rates: pd.DataFrame  # `rate_a` and `rate_b` per 1,000 words, indexed by word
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


def _rates(counts: Sequence[Counts], lengths: Sequence[Floats], words: pd.Index) -> pd.DataFrame:
    a, b = (1000 * side.sum(axis=0) / max(n.sum(), 1e-12) for side, n in zip(counts, lengths, strict=True))
    return pd.DataFrame({"rate_a": a, "rate_b": b}, index=words.rename("word"))


def paired_residuals(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> Residuals:
    """Mantel-Haenszel residuals. Rows that share an index label are one essay, and add up."""
    if not a.index.equals(b.index):
        raise ValueError("`a` and `b` must have the same index: the same essays in the same order.")
    data = row_residuals(*_arrays(a, b, lengths))
    essays = pd.factorize(a.index, sort=True, use_na_sentinel=False)[0]
    if (essays == np.arange(len(essays))).all():
        return data
    values = pd.DataFrame(dense(data.values), copy=False).groupby(essays).sum().to_numpy()
    return Residuals(
        values, np.ones(len(values)), np.bincount(essays, data.weights).astype(float), data.rates, paired=True
    )


def row_residuals(counts: Sequence[Counts], lengths: Sequence[Floats], words: pd.Index) -> Residuals:
    """`paired_residuals` of two arrays, dense or sparse, with one row for each essay."""
    (in_a, in_b), (length_a, length_b) = counts, lengths
    both = np.maximum(length_a + length_b, 1e-12)
    values = _scaled(in_a, length_b / both) - _scaled(in_b, length_a / both)
    return Residuals(
        values, np.ones(len(both)), length_a * length_b / both, _rates(counts, lengths, words), paired=True
    )


def _scaled(counts: Counts, by_row: Floats) -> Counts:
    if isinstance(counts, np.ndarray):
        return counts * by_row[:, None]
    return sparse.csc_array((counts.data * by_row[counts.indices], counts.indices, counts.indptr), counts.shape)


def unpaired_residuals(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> Residuals:
    if a.empty or b.empty:
        raise ValueError("Both groups need at least one row and one word.")
    counts, totals, words = _arrays(a, b, lengths)
    stacked, length = np.concatenate(counts), np.concatenate(totals)
    first = np.arange(len(length)) < len(a)
    everything = max(length.sum(), 1e-12)
    values = stacked - np.outer(length, stacked.sum(axis=0) / everything)
    weights = length * (first - totals[0].sum() / everything) ** 2
    return Residuals(values, first - first.mean(), weights, _rates(counts, totals, words), paired=False)
