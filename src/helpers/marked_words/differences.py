"""The size of each contrast on measures that a teacher would name. Verdicts come from `helpers.audit`."""

from itertools import combinations

import numpy as np
import pandas as pd

from biasbook.analysis.study import Study
from biasbook.stats import holm, mean_difference


def _all_contrasts(study: Study) -> list[tuple[str, str, str]]:
    """Placebos meet the baseline and each other, since contrasts come in both forms."""
    listed = [(kind, *pair) for kind in ("study", "placebo", "control") for pair in study.contrasts(kind)]
    placebos = [marked for marked, _ in study.contrasts("placebo")]
    return listed + [("placebo", *pair) for pair in combinations(placebos, 2)]


def differences(study: Study) -> pd.DataFrame:
    """Marked minus comparison on each measure, within essays. `p_holm` is per kind and measure."""
    rows = []
    for kind, marked, against in _all_contrasts(study):
        a, b = map(study.measures, study.pairs(marked, against))
        for measure in a.columns:
            found = mean_difference(a[measure], b[measure])
            rows.append({"kind": kind, "marked": marked, "against": against, "measure": measure} | found)
    table = pd.DataFrame(rows)
    return table.assign(p_holm=table.groupby(["kind", "measure"]).p.transform(holm))


def clears(rows: pd.DataFrame, bar: "pd.Series[float] | float") -> "pd.Series[bool]":
    """Whether each whole interval, from `low` to `high`, lies further from zero than the bar."""
    return (rows.low > bar) | (rows.high < -bar)


def passing(measures: pd.DataFrame) -> pd.DataFrame:
    """The rows of an audit's `measures` that the book may state: `beyond` the placebos or, without any, `clear`."""
    return measures[measures.beyond | (measures.clear & measures.largest_placebo.isna())]


def with_verdicts(table: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """`differences`, and whether each `passes` in an audit's `measures`, in the same direction."""

    def keys(rows: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([rows.marked, rows.against, rows.measure, np.sign(rows.effect)])

    return table.assign(passes=keys(table).isin(keys(passing(measures))))
