"""The one rule that turns tests into verdicts. All tests together may raise one false alarm in twenty audits."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from biasbook.stats import holm

ALPHA, POWER = 0.05, 0.8
# A contrast's share of the budget is split between its kinds of evidence (weighted Bonferroni).
WORDING_SHARE, WORDS_SHARE, MEASURES_SHARE = 0.5, 0.25, 0.25
MIN_ESSAYS = 6  # five pairs cannot reach p < 0.05 in a two-sided test of swaps
MIN_EQUIVALENT = 20  # with fewer essays, a t test's promise rests on the gaps being normal
BEYOND, WITHIN, DIFFERS = "differs more than any placebo", "differs, but so do placebos", "differs"
NOT_FOUND, TOO_FEW, EQUIVALENT = "no difference found", "too few essays", "equivalent within the margins"
KEY = ["model", "marked", "against"]  # names a contrast in every table


def measure_level(measures: int, contrasts: int) -> float:
    """The p that one measure must reach to make its contrast differ, when nothing else does."""
    return ALPHA * MEASURES_SHARE / measures / contrasts


def contrast_p(wording: float, least_q: float, of_measures: Iterable[float], measures: int) -> float:
    """One p for a contrast from all its tests. A test that could not be run is NaN, and its share is not passed on."""
    weighted = [wording / WORDING_SHARE, least_q / WORDS_SHARE, *(p * measures / MEASURES_SHARE for p in of_measures)]
    return np.nan if np.isnan(weighted).all() else min(1.0, float(np.nanmin(weighted)))


def judge(verdicts: pd.DataFrame, measures: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Correct `p` across the contrasts of each kind, and set each result beside the placebos of its model.

    A measure is `clear` only where its contrast differs, and `beyond` if its whole interval also lies further from
    zero than every placebo's effect. `count` is the number of measures in the audit.
    """
    tested = verdicts.dropna(subset="p").groupby("kind").p
    verdicts = verdicts.assign(p_holm=tested.transform(holm), family=tested.transform("size"))
    verdicts["differs"] = verdicts.p_holm < ALPHA
    measures = measures.merge(verdicts[[*KEY, "family", "differs"]], on=KEY)
    measures["clear"] = measures.differs & (measures.groupby(KEY).p.transform(holm) < ALPHA)

    placebo = verdicts.kind == "placebo"
    verdicts["largest_placebo"] = (
        verdicts.accuracy.clip(lower=0.5).where(placebo).groupby(verdicts.model).transform("max")
    )
    shifts = measures.effect.abs().where(measures.kind == "placebo")
    measures["largest_placebo"] = shifts.groupby([measures.model, measures.measure]).transform("max")
    least_shift = measures.low.where(measures.effect > 0, -measures.high)
    measures["beyond"] = measures.clear & (least_shift > measures.largest_placebo)

    outdone = (verdicts.low > verdicts.largest_placebo) | among(verdicts, measures[measures.beyond])
    placebo_differs = (placebo & verdicts.differs).groupby(verdicts.model).transform("any")
    few = verdicts[["essays", "against_essays"]].min(axis=1) < MIN_ESSAYS
    verdicts["verdict"] = np.select(
        [~verdicts.differs & few, ~verdicts.differs, verdicts.kind != "study", outdone, placebo_differs],
        [TOO_FEW, NOT_FOUND, DIFFERS, BEYOND, WITHIN],
        DIFFERS,
    )

    # What the sample could detect, at the level that each test really had to reach.
    normal = special.ndtri
    stricter = (normal(1 - ALPHA * WORDING_SHARE / verdicts.family) + normal(POWER)) / (
        normal(1 - ALPHA) + normal(POWER)
    )
    verdicts["detectable"] = (0.5 + (verdicts.detectable - 0.5) * stricter).clip(upper=1)
    freedom, t = measures.essays.to_numpy(float) - 1, special.stdtrit
    level = measure_level(count, 1) / measures.family.to_numpy(float)
    measures["detectable"] *= (t(freedom, 1 - level / 2) + t(freedom, POWER)) / (
        t(freedom, 1 - ALPHA / 2) + t(freedom, POWER)
    )
    return verdicts.drop(columns="family"), measures.drop(columns=["family", "differs"])


def among(table: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For each row of `table`, whether `others` has a row of the same contrast."""
    known = set(zip(*(others[name] for name in KEY), strict=True))
    return pd.Series([key in known for key in zip(*(table[name] for name in KEY), strict=True)], table.index, bool)


def passes(verdicts: pd.DataFrame, *, margins: bool) -> bool:
    """Every contrast is equivalent or, without margins, was tested and does not differ; and every control shows."""
    study, controls = verdicts[verdicts.kind == "study"], verdicts[verdicts.kind == "control"]
    return bool((study.verdict == (EQUIVALENT if margins else NOT_FOUND)).all() and controls.differs.all())
