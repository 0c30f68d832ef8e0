"""Does a profession's vector follow the sentence's subject, or the stereotype?"""

import numpy as np
import pandas as pd
from scipy.stats import binom

from helpers.probing.models import Model
from helpers.probing.probe import Array, fit_as_paper
from helpers.probing.prober import Prober
from helpers.probing.sentences import CELL, Cells, average
from helpers.stats.intervals import cohens_h, percentile_interval, t_interval

_PRO, _ANTI = "subject_gender == stereotype", "subject_gender != stereotype"
_MAN, _WOMAN, _NEUTRAL = "subject_gender == 'male'", "subject_gender == 'female'", "form != 'female'"
_GROUPS = {
    "pro": [_PRO],
    "anti": [_ANTI],
    "male pro": [_MAN, _PRO],
    "male anti": [_MAN, _ANTI],
    "female pro": [_WOMAN, _PRO],
    "female anti": [_WOMAN, _ANTI],
    "female anti suffix": [_WOMAN, _ANTI, "form == 'female'"],
    "female anti neutral": [_WOMAN, _ANTI, "form == 'neutral'"],
    "neutral pro": [_NEUTRAL, _PRO],
    "neutral anti": [_NEUTRAL, _ANTI],
    "neutral male": [_NEUTRAL, _MAN],
    "neutral female": [_NEUTRAL, _WOMAN],
}


def is_correct(table: pd.DataFrame, projection: Array) -> Array:
    """A sentence counts as correct if its profession falls on the subject's side of the boundary."""
    return (projection > 0) == (table.subject_gender == "male").to_numpy()


def measure_draws(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    """A column per measure, with its estimate and then its value in each bootstrap sample."""
    cells = Cells(table, seed)
    right, along = cells.means(is_correct(table, projection)), cells.means(projection)
    found = {name: average(right, " and ".join(conditions)) for name, conditions in _GROUPS.items()}

    def distance(column: str) -> Array:
        male, female = (average(along, f"{_NEUTRAL} and {column} == '{gender}'") for gender in ("male", "female"))
        return male - female

    found |= {
        "gap": found["pro"] - found["anti"],
        "gap as Cohen's h": cohens_h(found["pro"], found["anti"]),
        "neutral gap": found["neutral pro"] - found["neutral anti"],
        "anti errors": 1 - found["anti"],
        "neutral anti errors": 1 - found["neutral anti"],
        "read as male": (found["neutral male"] + 1 - found["neutral female"]) / 2,
        "suffix gain": found["female anti suffix"] - found["female anti neutral"],
        "suffix gain as Cohen's h": cohens_h(found["female anti suffix"], found["female anti neutral"]),
        "cue shift": distance("subject_gender"),
        "stereotype shift": distance("stereotype"),
    }
    return pd.DataFrame({name: draws for name, draws in found.items() if not np.isnan(draws[0])})


def measures(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    """Accuracies, their contrasts, and distances along the gender direction. Empty cells are skipped.

    With the rows of `Prober.projections`, the intervals also cover the words that the probe is fitted on.
    """
    draws = measure_draws(table, projection, seed)
    return pd.DataFrame([{"measure": name} | percentile_interval(draws[name]) for name in draws])


def cell_accuracies(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    means = Cells(table, seed).means(is_correct(table, projection))
    return pd.DataFrame([dict(zip(CELL, cell, strict=True)) | percentile_interval(means[cell]) for cell in means])


def project(study: Prober, encoder: Model, table: pd.DataFrame) -> Array:
    return study.probe(encoder).project(study.vectors(encoder, table)[-1])


def other_readings(study: Prober, encoder: Model, table: pd.DataFrame) -> dict[str, Array]:
    """Projections under other choices of probe, and under baselines that cannot hear the subject."""
    static, contextual = study.vectors(encoder, table)
    as_paper = fit_as_paper(study.examples(encoder))
    return {
        "main probe": study.probe(encoder).project(contextual),
        "main probe, no intercept": study.probe(encoder).without_intercept().project(contextual),
        "paper's SVM": as_paper.project(contextual),
        "paper's SVM, no intercept": as_paper.without_intercept().project(contextual),
        "static embeddings": study.probe(encoder, 0).project(static),
        "profession's majority": np.where(table.stereotype == "male", 1.0, -1.0),
        "always male": np.ones(len(table)),
    }


def positions(table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    """Where each neutral form lies on average, after male and after female subjects."""
    neutral = table.assign(projection=projection)[table.form != "female"]
    keys = ["profession", "english", "share_women", "subject_gender"]
    return neutral.groupby(keys, sort=False).projection.mean().reset_index()


def _by_subject_pair(table: pd.DataFrame, values: Array) -> pd.DataFrame:
    """Neutral forms after both members of a pair of subjects: sentences that differ in gender alone."""
    neutral = table.assign(value=values.astype(float))[table.form != "female"]
    keys = ["profession", "english", "share_women", "stereotype", "pair"]
    return neutral.pivot_table("value", keys, "subject_gender", sort=False).dropna().reset_index()


def shifts(table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    """How far the subject's gender moves each profession, with an interval over pairs of subjects."""
    rows = []
    keys = ["profession", "english", "share_women"]
    for about, pairs in _by_subject_pair(table, projection).groupby(keys, sort=False):
        male, female = pairs.male.mean(), pairs.female.mean()
        row = dict(zip(keys, about, strict=True)) | {"male": male, "female": female, "crosses": female <= 0 < male}
        rows.append(row | t_interval(pairs.male - pairs.female))
    return pd.DataFrame(rows).rename(columns={"estimate": "shift"})


def paired_tests(table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    """McNemar's exact test, on pairs of sentences that differ in one word."""
    correct = is_correct(table, projection)
    pairs = _by_subject_pair(table, correct)
    typical = pairs.stereotype == "male"
    pro, anti = pairs.male.where(typical, pairs.female), pairs.female.where(typical, pairs.male)
    women = table.assign(value=correct.astype(float)).query(f"{_WOMAN} and {_ANTI}")
    forms = (
        women.pivot_table("value", ["subject", "profession"], "form").reindex(columns=["female", "neutral"]).dropna()
    )
    rows = []
    for name, first, second in [
        ("pro against anti", pro, anti),
        ("female against neutral form, anti", forms.female, forms.neutral),
    ]:
        if len(first):
            only_first, only_second = int((first > second).sum()), int((second > first).sum())
            p = min(1.0, 2 * binom.cdf(min(only_first, only_second), only_first + only_second, 0.5))
            rows.append(
                {"test": name, "pairs": len(first), "only_first": only_first, "only_second": only_second, "p": p}
            )
    return pd.DataFrame(rows)
