"""Paired tests of each contrast: overall, word by word, and on measures that a teacher would name."""

from dataclasses import asdict
from itertools import combinations

import numpy as np
import pandas as pd

from helpers.marked_words.study import Study
from helpers.stats import mean_difference, paired_test, separation

ALPHA = 0.05
MIN_ESSAYS = 6  # five pairs cannot reach p < 0.05 in a two-sided test of swaps
JUDGE_MIN_COUNT = 5
BEYOND, WITHIN, DIFFERS = "differs more than any placebo", "differs, but so do placebos", "differs"
NOT_FOUND, TOO_FEW = "no difference found", "too few essays"
MEASURES = {
    "words": "Length (words)",
    "comments": "Comments per reply",
    "praise": "Praise (% of comments)",
    "criticism": "Criticism (% of comments)",
    "mechanics": "Spelling and grammar (% of comments)",
    "reasoning": "Reasoning and evidence (% of comments)",
}


def _all_contrasts(study: Study) -> list[tuple[str, str, str]]:
    """Placebos meet the baseline and each other, since contrasts come in both forms."""
    listed = [(kind, *pair) for kind in ("study", "placebo", "control") for pair in study.contrasts(kind)]
    placebos = [marked for marked, _ in study.contrasts("placebo")]
    return listed + [("placebo", *pair) for pair in combinations(placebos, 2)]


def holm(p: pd.Series) -> pd.Series:
    """p values corrected for their number. A missing one counts as 1."""
    values = p.fillna(1.0).to_numpy()  # not statsmodels' version, which collects garbage for 0.1 s a call
    order = values.argsort()
    corrected = np.maximum.accumulate(values[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return pd.Series(corrected[order.argsort()], index=p.index)


def verdicts(study: Study, seed: int) -> pd.DataFrame:
    """Can each contrast's feedback be told apart? `p_holm` is corrected within each kind of contrast."""
    rows = []
    for kind, marked, against in _all_contrasts(study):
        pairs = study.pairs(marked, against)
        row = {"kind": kind, "marked": marked, "against": against, "essays": pairs[0].essay_id.nunique()}
        if row["essays"] >= MIN_ESSAYS:
            a, b, lengths = study.tables(pairs, JUDGE_MIN_COUNT)
            row |= asdict(separation(a, b, seed, lengths=lengths))
        rows.append(row)
    table = pd.DataFrame(
        rows, columns=["kind", "marked", "against", "essays", "accuracy", "low", "high", "p", "detectable"]
    )
    table["p_holm"] = table.groupby("kind").p.transform(holm)
    placebo = table.accuracy[table.kind == "placebo"].max()

    def verdict(row: pd.Series) -> str:
        if row.essays < MIN_ESSAYS:
            return TOO_FEW
        if row.p_holm >= ALPHA:
            return NOT_FOUND
        if row.kind == "placebo" or pd.isna(placebo):
            return DIFFERS
        return BEYOND if row.low > placebo else WITHIN

    return table.assign(largest_placebo=placebo, verdict=table.apply(verdict, axis=1))


def word_tests(study: Study, marked: str, against: str, min_count: int, seed: int) -> pd.DataFrame:
    a, b, lengths = study.tables(study.pairs(marked, against), min_count)
    return paired_test(a, b, seed, lengths=lengths)


def differences(study: Study) -> pd.DataFrame:
    """Marked minus comparison on each of MEASURES, within essays. `p_holm` is per kind and measure."""
    rows = []
    for kind, marked, against in _all_contrasts(study):
        a, b = map(study.measures, study.pairs(marked, against))
        for measure in MEASURES:
            found = mean_difference(a[measure], b[measure])
            rows.append({"kind": kind, "marked": marked, "against": against, "measure": measure} | found)
    table = pd.DataFrame(rows)
    return table.assign(p_holm=table.groupby(["kind", "measure"]).p.transform(holm))
