"""The findings that survive every check."""

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import stacked
from helpers.marked_words.survival import DEFAULTS, HOLDS, KIND, PLACEBOS, WORD

WAYS = {PLACEBOS: "as stated", WORD: "without its top word", KIND: "other measure"}


def survivors(checks: pd.DataFrame) -> pd.DataFrame:
    """The findings that hold everywhere, with a row for each `way` of measuring them."""
    everywhere = (checks.result == HOLDS).groupby(checks.finding).transform("all").astype(bool)
    held = checks[everywhere & (checks.check != DEFAULTS)]
    ways = held.assign(way=held.check.map(WAYS).fillna("on " + held.variant))
    return ways[["finding", "way", "effect", "low", "high", "scale"]]


def survivors_figure(checks: pd.DataFrame) -> Figure:
    rows = survivors(checks)
    return stacked(rows.assign(scale="Change in " + rows.scale), "way", "finding", "scale")
