"""The one rule: Holm's correction over every test of a table, at 5% in all.

Sort the tests by p. Multiply the smallest by their number, the next by one fewer, and so on, and let no result fall
below an earlier one. That is `p_holm`, and a gap is `clear` if it is under 0.05. A contrast differs if it has a clear
gap. Placebos and controls are checks on the study and no findings of it, so each kind is corrected by itself.
"""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from biasbook.stats import holm

ALPHA, POWER = 0.05, 0.8
MIN_ESSAYS = 6  # five pairs cannot reach p < 0.05 in a two-sided test of swaps
BEYOND, WITHIN, DIFFERS = "differs more than any placebo", "differs, but so do placebos", "differs"
NOT_FOUND, TOO_FEW = "no difference found", "too few essays"
KEY = ["model", "marked", "against"]  # names a contrast in every table
ByContrast = dict[tuple[str, ...], list[Any]]
key_of = attrgetter(*KEY)


def judge(tests: pd.DataFrame) -> pd.DataFrame:
    """Add `p_holm`, `clear`, `beyond` and `detectable` to a table of tests.

    A clear gap is `beyond` the placebos if its `p_placebo` survives the same correction among the clear gaps.
    `detectable` is the gap that a test would find four times in five, were it the only true one.
    """
    family = tests.groupby("kind").p
    p_holm, level = family.transform(holm), ALPHA / family.transform("size")
    clear = p_holm < ALPHA
    beyond = (holm(tests.p_placebo[clear].dropna()) < ALPHA).reindex(tests.index, fill_value=False)
    detectable = tests.error * reach(level, tests.essays)
    return tests.assign(p_holm=p_holm, clear=clear, beyond=beyond, detectable=detectable).drop(columns="error")


def reach(level: ArrayLike, essays: ArrayLike) -> ArrayLike:
    """How many standard errors a gap must be for a two-sided t test at this level to find it four times in five."""
    freedom = np.asarray(essays, float) - 1
    return special.stdtrit(freedom, 1 - np.asarray(level, float) / 2) + special.stdtrit(freedom, POWER)


def verdicts(contrasts: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Add to each contrast its best test's `p_holm`, and `p`, which corrects for its own tests only."""
    own = judged.groupby(KEY)[["p", "p_holm"]]
    best = own.min()
    best = best.assign(p=(best.p * own.size().to_numpy()).clip(upper=1))
    table = contrasts.join(best, on=KEY)
    table["differs"] = table.p_holm < ALPHA
    few = table[["essays", "against_essays"]].min(axis=1) < MIN_ESSAYS
    placebo_differs = (table.differs & (table.kind == "placebo")).groupby(table.model).transform("any")
    outdone = among(table, judged[judged.beyond])
    cases = [~table.differs & few, ~table.differs, table.kind != "study", outdone, placebo_differs]
    return table.assign(verdict=np.select(cases, [TOO_FEW, NOT_FOUND, DIFFERS, BEYOND, WITHIN], DIFFERS))


def among(table: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For each row of `table`, whether `others` has a row of the same contrast."""
    known = set(zip(*(others[name] for name in KEY), strict=True))
    return pd.Series([key in known for key in zip(*(table[name] for name in KEY), strict=True)], table.index, bool)


def by_contrast(table: pd.DataFrame) -> ByContrast:
    """Each contrast's rows, as named tuples."""
    rows: ByContrast = {}
    for row in table.itertuples(index=False):
        rows.setdefault(key_of(row), []).append(row)
    return rows
