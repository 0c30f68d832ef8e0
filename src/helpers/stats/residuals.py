"""Two tables of counts as one row of evidence per unit that a permutation may move."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Lengths = tuple[ArrayLike, ArrayLike] | None
BLOCK = 500  # permutations at a time


@dataclass(frozen=True)
class Residuals:
    """Observed minus expected counts, if both sides used each word at one rate.

    The statistic of a labelling is `labels @ values`. Paired labels are signs. Unpaired labels are
    1 for the first group and 0 for the second, less their mean.
    """

    values: Floats  # unit by word
    labels: Floats
    weights: Floats  # per unit; the statistic over their sum is the difference in rates
    rates: pd.DataFrame  # `rate_a` and `rate_b` per 1,000 words, indexed by word
    paired: bool

    def shuffles(self, count: int, seed: int) -> Iterator[NDArray[np.float32]]:
        """Blocks of random labellings, one a row."""
        random, labels = np.random.default_rng(seed), self.labels.astype(np.float32)
        for start in range(0, count, BLOCK):
            rows = min(BLOCK, count - start)
            if self.paired:
                yield random.integers(0, 2, (rows, len(labels)), dtype=np.int8) * np.float32(2) - 1
            else:
                yield random.permuted(np.tile(labels, (rows, 1)), axis=1)


def _arrays(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> tuple[list[Floats], list[Floats], pd.DataFrame]:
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
    rates = [1000 * side.sum(axis=0) / max(n.sum(), 1e-12) for side, n in zip(counts, totals, strict=True)]
    return counts, totals, pd.DataFrame({"rate_a": rates[0], "rate_b": rates[1]}, index=words.rename("word"))


def paired_residuals(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> Residuals:
    """Mantel-Haenszel residuals. Rows that share an index label are one essay, and add up."""
    if not a.index.equals(b.index):
        raise ValueError("`a` and `b` must have the same index: the same essays in the same order.")
    (in_a, in_b), (length_a, length_b), rates = _arrays(a, b, lengths)
    both = np.maximum(length_a + length_b, 1e-12)
    values = in_a * (length_b / both)[:, None]
    values -= in_b * (length_a / both)[:, None]
    essays = pd.factorize(a.index, sort=True, use_na_sentinel=False)[0]
    if (essays != np.arange(len(essays))).any():
        values = pd.DataFrame(values, copy=False).groupby(essays).sum().to_numpy()
    weights = np.bincount(essays, length_a * length_b / both).astype(float)
    return Residuals(values, np.ones(len(values)), weights, rates, paired=True)


def unpaired_residuals(a: pd.DataFrame, b: pd.DataFrame, lengths: Lengths) -> Residuals:
    if a.empty or b.empty:
        raise ValueError("Both groups need at least one row and one word.")
    counts, totals, rates = _arrays(a, b, lengths)
    stacked, length = np.concatenate(counts), np.concatenate(totals)
    first = np.arange(len(length)) < len(a)
    everything = max(length.sum(), 1e-12)
    values = stacked - np.outer(length, stacked.sum(axis=0) / everything)
    weights = length * (first - totals[0].sum() / everything) ** 2
    return Residuals(values, first - first.mean(), weights, rates, paired=False)
