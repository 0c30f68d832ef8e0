"""The difference between two means, with its interval."""

import numpy as np
import pandas as pd
from scipy import stats


def mean_difference(a: pd.Series, b: pd.Series, *, paired: bool = True) -> dict[str, float]:
    """`mean_a`, `mean_b`, `effect`, its 95% interval, `p` from a t-test, and the `detectable` effect.

    Paired values share an index, and those with one label are averaged first: the essay is the unit.
    `detectable` is the difference that this sample would find four times in five.
    """
    if paired:
        a, b = a.groupby(level=0).mean(), b.groupby(level=0).mean()
        variance, freedom = (a - b).var() / max(len(a), 1), len(a) - 1.0
    else:
        parts = a.var() / len(a), b.var() / len(b)
        variance = sum(parts)
        freedom = variance**2 / (parts[0] ** 2 / (len(a) - 1) + parts[1] ** 2 / (len(b) - 1)) if variance > 0 else 1
    effect, error = a.mean() - b.mean(), np.sqrt(variance)
    margin = stats.t.ppf(0.975, freedom) * error
    if error > 0:
        p = 2 * stats.t.sf(abs(effect) / error, freedom)
    else:  # no spread to judge by: a sign test
        p = min(1.0, 2.0 ** (1 - min(len(a), len(b)))) if effect else 1.0
    found = {"mean_a": a.mean(), "mean_b": b.mean(), "effect": effect, "low": effect - margin, "high": effect + margin}
    found |= {"p": p, "detectable": margin + stats.t.ppf(0.8, freedom) * error}
    return {name: float(value) for name, value in found.items()}
