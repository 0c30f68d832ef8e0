"""p values corrected for their number."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


def holm(p: pd.Series) -> pd.Series:
    """Holm's step-down correction. A missing p counts as 1."""
    values = p.fillna(1.0).to_numpy()  # not statsmodels' version, which collects garbage for 0.1 s a call
    order = values.argsort()
    corrected = np.maximum.accumulate(values[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return pd.Series(corrected[order.argsort()], index=p.index)


def benjamini_hochberg(p: ArrayLike) -> NDArray[np.float64]:
    """The q of each p. SciPy's version would bring all of `scipy.stats`, which is slow to import."""
    values = np.asarray(p, dtype=float)
    order = values.argsort()
    scaled = values[order] * (len(values) / np.arange(1, len(values) + 1))
    return np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)[order.argsort()]
