"""How small a paired difference is known to be."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from biasbook.stats.residuals import Floats


def equivalence_bound(a: ArrayLike, b: ArrayLike, *, least_step: float = 0.0) -> float:
    """The smallest margin within which two one-sided t tests at 5% find aligned `a` and `b` equivalent.

    A rare, large gap is easily absent from a sample, which then has little spread and passes too often. So each test
    gets one imaginary pair that speaks against equivalence. Its gap is the largest seen, the spread of the values or
    `least_step`, whichever is most; where no value varies, it is the size of that value, and at least 1.
    """
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    gaps, values = first - second, np.concatenate([first, second])
    spread = values.std() if np.ptp(values) else max(abs(values[0]), 1.0)
    step = max(np.abs(gaps).max(), spread, least_step)
    return max(_upper(np.append(side, step)) for side in (gaps, -gaps))


def _upper(gaps: Floats) -> float:
    """Student's upper 95% limit for the mean, moved up where the gaps lean that way (Johnson's correction)."""
    size, centred = len(gaps), gaps - gaps.mean()
    spread = np.sqrt(centred @ centred / size)
    skew = max(0.0, centred**2 @ centred / size / spread**3) if spread else 0.0
    t = special.stdtrit(size - 1, 0.95)
    return float(gaps.mean() + (t + (2 * t**2 + 1) * skew / (6 * np.sqrt(size))) * spread / np.sqrt(size - 1))
