"""The findings that survive every check."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import series
from helpers.marked_words.survival import DEFAULTS, HOLDS, KIND, PLACEBOS, WORD

WAYS = {PLACEBOS: "as stated", WORD: "without its top word", KIND: "other measure"}


def survivors(checks: pd.DataFrame) -> pd.DataFrame:
    """The findings that hold everywhere, with a row for each `way` of measuring them."""
    everywhere = (checks.result == HOLDS).groupby(checks.finding).transform("all").astype(bool)
    held = checks[everywhere & (checks.check != DEFAULTS)]
    return held.assign(way=held.check.map(WAYS).fillna(held.variant))[["finding", "way", "effect", "low", "high"]]


def survivors_figure(checks: pd.DataFrame) -> Figure:
    rows = survivors(checks)
    if rows.finding.nunique() == 1:  # then the ways can have the rows
        return series(rows, "way", "finding", "Marked minus comparison")
    labels = ["\n".join(fill(part, 20) for part in finding.split(": ")) for finding in rows.finding]
    return series(rows.assign(finding=labels), "finding", "way", "Marked minus comparison")
