"""The size of each contrast on measures that a teacher would name. Verdicts come from `helpers.audit`."""

from itertools import combinations

import pandas as pd

from helpers.marked_words.study import Study
from helpers.stats import holm, mean_difference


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


def with_verdicts(table: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """`differences` with `clear` and `beyond` from an audit's `measures`: if so for a model that leans alike."""
    keys = ["marked", "against", "measure", "higher"]
    flags = measures.assign(higher=measures.effect > 0).groupby(keys)[["clear", "beyond"]].any()
    found = flags.reindex(pd.MultiIndex.from_frame(table.assign(higher=table.effect > 0)[keys]), fill_value=False)
    return table.join(found.set_axis(table.index))
