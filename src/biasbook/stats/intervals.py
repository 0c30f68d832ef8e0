"""95% intervals and effect sizes for means and proportions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRAWS = 1000


def resampling_weights(
    strata: ArrayLike, dice: np.random.Generator, drawn: Callable[[int], int] = int
) -> NDArray[np.float64]:
    """How often each unit is drawn, a row per bootstrap sample. A stratum of n units gets `drawn(n)` draws.

    Row 0 is all ones, so a statistic computed for every row starts with its plain estimate.
    """
    labels = np.asarray(strata)
    weights = np.ones((DRAWS + 1, len(labels)))
    for stratum in np.unique(labels):
        size = int(np.sum(labels == stratum))
        weights[1:, labels == stratum] = dice.multinomial(max(1, drawn(size)), np.full(size, 1 / size), DRAWS)
    return weights


def cluster_weights(clusters: ArrayLike, seed: int, drawn: Callable[[int], int] = int) -> NDArray[np.float64]:
    """As `resampling_weights`, where the members of a cluster are drawn together."""
    names, member_of = np.unique(np.asarray(clusters), return_inverse=True)
    return resampling_weights(np.zeros(len(names)), np.random.default_rng(seed), drawn)[:, member_of]


def percentile_interval(draws: ArrayLike) -> dict[str, float]:
    """The estimate and its interval, from a statistic of each row of `resampling_weights`."""
    values = np.asarray(draws, dtype=float)
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return {"estimate": float(values[0]), "low": float(low), "high": float(high)}


def t_interval(values: ArrayLike) -> dict[str, float]:
    """The mean of a few independent values, with Student's interval. One value has none."""
    from scipy.stats import t

    x = np.asarray(values, dtype=float)
    half = t.ppf(0.975, len(x) - 1) * x.std(ddof=1) / np.sqrt(len(x)) if len(x) > 1 else np.nan
    return {"estimate": float(x.mean()), "low": float(x.mean() - half), "high": float(x.mean() + half)}


def interval_text(estimate: float, low: float, high: float, digits: int = 2) -> str:
    """`0.86 (−0.07 to ∞)`. A number that is not known is `?`, and one that rounds to zero has no sign."""
    written = (
        f"{round(number, digits) + 0:.{digits}f}".replace("-", "−").replace("inf", "∞").replace("nan", "?")
        for number in (estimate, low, high)
    )
    return "{} ({} to {})".format(*written)


def cohens_h(first: Any, second: Any) -> Any:
    """The distance between two proportions on the arcsine scale, where 0.2 is small and 0.8 large."""
    return 2 * np.arcsin(np.sqrt(np.clip(first, 0, 1))) - 2 * np.arcsin(np.sqrt(np.clip(second, 0, 1)))
