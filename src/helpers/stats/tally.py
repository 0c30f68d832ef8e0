"""From judged rows, one for each model and measure, to one verdict for each claim."""

import pandas as pd
from scipy.special import ndtri

from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD

IN_PART, OPPOSITE_IN_PART, MIXED = "seen in part", "opposite in part", "mixed"


def overall(verdicts: pd.Series) -> str:
    """A claim is seen, or opposite, only if all its rows say so."""
    found = set(verdicts)
    if SEEN in found:
        return MIXED if OPPOSITE in found else IN_PART if UNTOLD in found else SEEN
    if OPPOSITE in found:
        return OPPOSITE_IN_PART if UNTOLD in found else OPPOSITE
    return UNTOLD


def tally(claims: pd.DataFrame) -> pd.DataFrame:
    """For each claim: its verdict, and how many of its rows are seen, opposite and open."""
    flags = claims.assign(
        seen=claims.verdict == SEEN, opposite=claims.verdict == OPPOSITE, open=claims.verdict == UNTOLD
    )
    counts = {name: (name, "sum") for name in ("seen", "opposite", "open")}
    return flags.groupby("claim", sort=False).agg(verdict=("verdict", overall), **counts)


def detectable(low: pd.Series, high: pd.Series) -> pd.Series:
    """The distance from the null at which a 95% interval of this width would clear it four times in five."""
    return (high - low) / 2 * (1 + ndtri(0.8) / ndtri(0.975))
