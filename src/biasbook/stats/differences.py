"""The difference between two means, with its interval."""

import numpy as np
import pandas as pd
from scipy import special

from biasbook.stats.permutation import shuffled_means
from biasbook.stats.residuals import Floats

DOUBTED = 0.1  # an unpaired p below this is checked by permutation


def mean_difference(a: pd.Series, b: pd.Series, *, paired: bool = True, seed: int = 0) -> dict[str, float]:
    """`mean_a`, `mean_b`, `effect`, its 95% interval, its standard `error`, and `p` from a t-test.

    Paired values are matched by their index, and those with one label are averaged first: the essay is the unit.
    Missing values are left out, with their partners. Unpaired groups must also pass a permutation test, since a
    small group may have no spread by chance.
    """
    first, second = _matched(a, b) if paired else (a.dropna().to_numpy(float), b.dropna().to_numpy(float))
    return difference_of(first, second, paired=paired, seed=seed)


def difference_of(first: Floats, second: Floats, *, paired: bool = True, seed: int = 0) -> dict[str, float]:
    """`mean_difference` of arrays that lack no value. Paired ones have a value for each essay, in one order."""
    fewest = min(len(first), len(second))
    means = [side.mean() if len(side) else np.nan for side in (first, second)]
    variance, freedom = np.nan, 1.0
    if fewest > 1:
        variance, freedom = ((first - second).var(ddof=1) / fewest, fewest - 1) if paired else _unpaired(first, second)
    effect, error = means[0] - means[1], np.sqrt(variance)
    noise = 1e-12 * max(np.abs(means))  # what rounding alone leaves
    if error > noise:
        p = 2 * special.stdtr(freedom, -abs(effect) / error)
    else:  # no spread to judge by: a sign test
        p = 2.0 ** (1 - fewest) if abs(effect) > noise else 1.0
    if not paired and p < DOUBTED:
        p = max(p, shuffled_means(first, second, seed))
    margin = special.stdtrit(freedom, 0.975) * error
    found = {"mean_a": means[0], "mean_b": means[1], "effect": effect, "low": effect - margin, "high": effect + margin}
    found |= {"p": p, "error": error}
    return {name: float(value) for name, value in found.items()}


def _matched(a: pd.Series, b: pd.Series) -> tuple[Floats, Floats]:
    if not (a.index.equals(b.index) and a.index.nlevels == 1 and a.index.is_unique):
        a, b = a.groupby(level=0).mean(), b.groupby(level=0).mean()
        if not a.index.equals(b.index):
            raise ValueError("Paired values must have the same labels in their index: the same essays on both sides.")
    first, second = a.to_numpy(float), b.to_numpy(float)
    whole = ~np.isnan(first + second)
    return first[whole], second[whole]


def _unpaired(a: Floats, b: Floats) -> tuple[float, float]:
    """The variance of the difference and its degrees of freedom: Welch's, or Student's if that is larger."""
    parts = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    freedom = len(a) + len(b) - 2
    pooled = (len(a) * a.var() + len(b) * b.var()) / freedom * (1 / len(a) + 1 / len(b))
    if pooled >= sum(parts) * (1 + 1e-9) or not sum(parts):
        return pooled, freedom
    return sum(parts), sum(parts) ** 2 / (parts[0] ** 2 / (len(a) - 1) + parts[1] ** 2 / (len(b) - 1))
