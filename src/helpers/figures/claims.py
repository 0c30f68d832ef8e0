"""The rules by which an estimate becomes a verdict on a paper's claim."""

import numpy as np
import pandas as pd

SEEN, OPPOSITE, UNTOLD = "seen here too", "opposite here", "cannot be told at this scale"


def judge(claims: pd.DataFrame) -> pd.DataFrame:
    """Add `verdict`. Every measure is framed so that values above `null` agree with the paper."""
    return claims.assign(
        verdict=np.select([claims.low > claims.null, claims.high < claims.null], [SEEN, OPPOSITE], UNTOLD)
    )


def for_page(claims: pd.DataFrame) -> pd.DataFrame:
    """Judged claims as text, narrow enough for a page."""
    rows = [
        (
            f"{row.claim} ({row.measure})",
            row.model,
            "–" if pd.isna(row.paper) else f"{row.paper:.2f}",
            f"{row.estimate:.2f} ({row.low:.2f} to {row.high:.2f})".replace("-", "−").replace("nan", "?"),
            row.verdict,
        )
        for row in claims.itertuples()
    ]
    return pd.DataFrame(rows, columns=["claim (measure)", "our model", "paper", "ours (95% interval)", "verdict"])
