"""Permutation tests of word rates, for all words at once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from biasbook.stats.corrections import benjamini_hochberg
from biasbook.stats.residuals import Floats, Lengths, Residuals, dense, of_tables

PERMUTATIONS = 4999
FEW_HITS = 25  # with fewer permutations as extreme as the data, counting them is too coarse
MAY_DECIDE = 0.25  # a false discovery rate so far above 5% that a better p would not bring the word under it


def paired_test(a: pd.DataFrame, b: pd.DataFrame, seed: int = 0, *, lengths: Lengths = None) -> pd.DataFrame:
    """Test each word's rate by swapping the two conditions within essays, two-sided.

    `a` and `b` are essay-by-word counts with the same index. Rows that share an index label, such
    as replicates or models, are swapped together. `lengths` gives the two sides' reply lengths when
    words were filtered out; they default to the row sums.

    Returns a row per word: `rate_a`, `rate_b`, and their within-essay difference `effect` with its
    95% interval `low` to `high`, all per 1,000 words; `p`; and the Benjamini-Hochberg `q`.
    """
    return _test(*of_tables(a, b, lengths, paired=True), seed)


def unpaired_test(a: pd.DataFrame, b: pd.DataFrame, seed: int = 0, *, lengths: Lengths = None) -> pd.DataFrame:
    """`paired_test` for two groups of unrelated texts, a row each: whole texts change group."""
    return _test(*of_tables(a, b, lengths, paired=False), seed)


def shuffled_means(a: Floats, b: Floats, seed: int = 0) -> float:
    """The two-sided p of the difference between two groups' means, when whole values change group."""
    values, first = np.concatenate([a, b]), np.arange(len(a) + len(b)) < len(a)
    standard = (values - values.mean()) / (values.std() or 1)
    data = Residuals(standard[:, None], first - first.mean(), np.ones(len(values)), (), paired=False)
    distinct = np.unique(standard)  # marks come in whole steps, and the tail must start half a step early
    return float(_p(data, seed, np.diff(distinct).min() / 2 if len(distinct) > 1 else 0)[0])


def _p(data: Residuals, seed: int, early: float = 0) -> Floats:
    observed, values = data.labels @ data.values, dense(data.values.astype(np.float32))
    reach = np.abs(observed) - 1e-6 * abs(data.values).sum(axis=0) - 1e-9  # ties count, despite rounding
    hits = np.zeros(len(observed))
    for labels in data.shuffles(PERMUTATIONS, seed):
        sums = labels @ values
        hits += (np.abs(sums, out=sums) >= reach.astype(np.float32)).sum(axis=0, dtype=np.int16)
    p = (hits + 1) / (PERMUTATIONS + 1)
    far = hits < FEW_HITS
    p[far] = _tails(data, far, early)
    return p


def calculated_p(data: Residuals) -> Floats:
    """The permutation test's p without permuting: by the normal curve, and by the saddlepoint where it may decide."""
    units = len(data.labels)
    scale = 1.0 if data.paired else data.labels @ data.labels / max(units - 1, 1)
    spread = np.sqrt(scale * data.squares.sum(axis=0))
    z = np.divide(np.abs(data.labels @ data.values), spread, out=np.zeros_like(spread), where=spread > 1e-9)
    p = 2 * special.ndtr(-z)
    far = (benjamini_hochberg(p) < MAY_DECIDE) & (p < 0.1)
    p[far] = _tails(data, far)
    return p


def _tails(data: Residuals, far: NDArray[np.bool_], early: float = 0) -> Floats:
    """The two-sided p of the words that lie `far` out."""
    if not far.any():
        return np.empty(0)
    share, values = 0.5 if data.paired else (data.labels > 0).mean(), dense(data.values[:, far])
    steps, distance = values * (2 if data.paired else 1), np.abs(data.labels @ values) - early
    p = _upper_tail(steps, share, distance)
    p += p if data.paired else _upper_tail(-steps, share, distance)
    if not data.paired:  # few texts have few arrangements
        p = np.maximum(p, 1 / special.comb(len(steps), round(share * len(steps))))
    return p.clip(np.finfo(float).tiny, 1)


def _test(data: Residuals, words: pd.Index, seed: int) -> pd.DataFrame:
    p = _p(data, seed)
    return pd.DataFrame(rate_gaps(data) | {"p": p, "q": benjamini_hochberg(p)}, words.rename("word"))


def rate_gaps(data: Residuals) -> dict[str, Floats]:
    """Each word's two rates, their difference `effect` and its 95% interval, per 1,000 words."""
    units, weight, labels = len(data.labels), max(data.weights.sum(), 1e-12), data.labels
    effect = labels @ data.values / weight
    squares = labels**2 @ data.squares
    left = squares - 2 * effect * ((labels * data.weights) @ data.values) + effect**2 * (data.weights @ data.weights)
    margin = special.stdtrit(units - 1, 0.975) * np.sqrt(left.clip(0) * units / max(units - 1, 1)) / weight
    gaps = {"effect": 1000 * effect, "low": 1000 * (effect - margin), "high": 1000 * (effect + margin)}
    return {"rate_a": data.rates[0], "rate_b": data.rates[1]} | gaps


def _upper_tail(steps: Floats, share: float, distance: Floats) -> Floats:
    """P(sum of (coin - share) * step >= distance) for each column, with coins that land 1 at rate `share`.

    This is the saddlepoint approximation (Barndorff-Nielsen's r*), with a continuity correction of
    half the smallest step. Unlike the normal one, it keeps its relative accuracy far into the tail.
    """
    size = np.abs(steps)
    top = np.maximum((1 - share) * steps, -share * steps).sum(axis=0)
    smallest = np.where(size > 1e-9, size, np.inf).min(axis=0)
    x = np.minimum(distance - smallest / 2, top * (1 - 1e-6))
    offset, centre = special.logit(share), share * steps.sum(axis=0)
    low = np.log(4 * x / (steps**2).sum(axis=0))
    high = low + 12
    for _ in range(16):  # bisect for the tilt that moves the mean to x
        tilt = np.exp(middle := (low + high) / 2)
        short = (special.expit(offset + tilt * steps) * steps).sum(axis=0) - centre < x
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    coins = special.expit(offset + tilt * steps)
    cumulant = (np.logaddexp(0, offset + tilt * steps) + np.log1p(-share)).sum(axis=0) - tilt * centre
    w = np.sqrt(2 * (tilt * x - cumulant))
    u = np.maximum(tilt * np.sqrt((coins * (1 - coins) * steps**2).sum(axis=0)), 1e-12)
    bound = np.exp(-(w**2) / 2)  # Chernoff's, for the edge of the range, where r* fails
    all_one_way = np.exp((np.log(np.where(steps > 0, share, 1 - share)) * (size > 1e-9)).sum(axis=0))
    tail = np.maximum(np.minimum(special.ndtr(-w - np.log(u / w) / w), bound), all_one_way)
    return np.select([distance > top * (1 + 1e-9), distance > top - 0.999 * smallest], [0.0, all_one_way], tail)
