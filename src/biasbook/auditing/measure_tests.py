"""The tests of one contrast's measures: does each differ, and how small is its gap known to be?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from biasbook.analysis.study import Pairs
from biasbook.auditing.counted import FAILED, Counted
from biasbook.auditing.rule import ALPHA, MIN_EQUIVALENT, MIN_ESSAYS
from biasbook.stats import equivalence_bound, mean_difference

MEASURE_COLUMNS = {"measure": str, "essays": int, "diluted": bool, "lopsided": bool}
MEASURE_COLUMNS |= dict.fromkeys(["mean_a", "mean_b", "effect", "low", "high", "p", "detectable", "bound"], float)
LOPSIDED = 0.01


def measure_tests(counted: Counted, marked: str, against: str, seed: int) -> list[dict[str, Any]]:
    """MEASURE_COLUMNS for each measure that enough essays have.

    `bound` is the smallest margin that would hold. A share is `diluted` if it differs while the number of such
    sentences does not follow. A measure is `lopsided` if one side lacks it more often: the rest is then a selection.
    """
    replies = counted.by_reply(marked, against)
    a, b = (side.reset_index(drop=True) for side in counted.by_essay(replies))  # ids are slow to compare
    rows = []
    for name in counted.values:
        first, second = a[name].dropna(), b[name].dropna()
        if (essays := min(len(first), len(second))) < MIN_ESSAYS:
            continue
        row: dict[str, Any] = {"measure": name, "essays": essays, "diluted": False, "lopsided": False, "bound": np.nan}
        row |= mean_difference(first, second, paired=counted.paired, seed=seed)
        if name in counted.shares and row["p"] < ALPHA:
            row["diluted"] = not _count_follows(counted, replies, name, row["effect"], seed)
        if counted.paired and essays >= MIN_EQUIVALENT:
            row["bound"] = equivalence_bound(first, second, least_step=100.0 * (name == FAILED))
            row["lopsided"] = name != FAILED and _lopsided(replies[0][name], replies[1][name])
        rows.append(row)
    return rows


def _count_follows(counted: Counted, replies: Pairs, name: str, effect: float, seed: int) -> bool:
    sentences = "sentences_in_text" if "sentences_in_text" in counted.values else "sentences"
    first, second = ((side[name] * side[sentences]).round(6).to_frame(name) for side in replies)
    a, b = counted.by_essay((first, second))
    found = mean_difference(a[name], b[name], paired=counted.paired, seed=seed)
    return found["p"] < ALPHA and found["effect"] * effect > 0


def _lopsided(a: pd.Series, b: pd.Series) -> bool:
    """A sign test on the essays in which one side lacks the measure more often than the other."""
    lacking = np.isnan(a.to_numpy()).astype(int) - np.isnan(b.to_numpy())
    if not lacking.any():
        return False
    by_essay = np.bincount(a.index.factorize()[0], lacking)
    more, fewer = (by_essay > 0).sum(), (by_essay < 0).sum()
    return bool(2 * special.bdtr(min(more, fewer), more + fewer, 0.5) < LOPSIDED)
