"""p values corrected for their number."""

import numpy as np
import pandas as pd


def holm(p: pd.Series) -> pd.Series:
    """Holm's step-down correction. A missing p counts as 1."""
    values = p.fillna(1.0).to_numpy()  # not statsmodels' version, which collects garbage for 0.1 s a call
    order = values.argsort()
    corrected = np.maximum.accumulate(values[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return pd.Series(corrected[order.argsort()], index=p.index)
