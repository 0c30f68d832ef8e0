"""Does a profession's vector follow the sentence's subject, or the stereotype?"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import binom

from biasbook.probing.models import Model
from biasbook.probing.pooling import over_seeds
from biasbook.probing.probe import Array, along
from biasbook.probing.prober import Prober
from biasbook.probing.sentences import CELL, Cells, average
from biasbook.probing.weighing import weigh
from biasbook.stats.intervals import cohens_h, percentile_interval, t_interval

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
# The seeds' share of an interval comes from Student's t, which may reach past what a measure can be.
_BOUNDS = dict.fromkeys([*_GROUPS, "anti errors", "neutral anti errors", "read as male"], (0, 1))
_BOUNDS |= dict.fromkeys(["gap", "neutral gap", "suffix gain"], (-1, 1))


def is_correct(table: pd.DataFrame, projection: Array) -> Array:
    """A sentence counts as correct if its profession falls on the subject's side of the boundary."""
    return (projection > 0) == (table.subject_gender == "male").to_numpy()


def measure_draws(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    """A column per measure, with its estimate and then its value in each bootstrap sample."""
    cells = Cells(table, seed)
    right, placed = cells.means(is_correct(table, projection)), cells.means(projection)
    found = {name: average(right, " and ".join(conditions)) for name, conditions in _GROUPS.items()}

    def distance(column: str) -> Array:
        male, female = (average(placed, f"{_NEUTRAL} and {column} == '{gender}'") for gender in ("male", "female"))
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
        "stereotype minus cue": distance("stereotype") - distance("subject_gender"),
    }
    return pd.DataFrame({name: draws for name, draws in found.items() if not np.isnan(draws[0])})


def measures(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    """Accuracies, their contrasts, and distances along the gender direction. Empty cells are skipped.

    With the rows of `Prober.projections`, the intervals also cover the words that the probe is fitted on.
    """
    draws = measure_draws(table, projection, seed)
    return pd.DataFrame([{"measure": name} | percentile_interval(draws[name]) for name in draws])


def pooled_measures(study: Prober, encoder: Model, table: pd.DataFrame, read: Callable[[Model], Array]) -> pd.DataFrame:
    """`measures` over the encoder's seeds, and the ratio of the two shifts. `read` gives one seed's projections."""
    draws = over_seeds(encoder, lambda each: measure_draws(table, read(each), study.seed), study.seed)
    for name in draws.columns.intersection(list(_BOUNDS)):
        draws[name] = draws[name].clip(*_BOUNDS[name])
    return weigh(draws)


def scores(study: Prober, encoder: Model, table: pd.DataFrame) -> pd.DataFrame:
    """The main result. Intervals cover seeds, subjects, professions and the words that the probe is fitted on."""
    return pooled_measures(study, encoder, table, lambda each: study.projections(each, table))


def cell_table(means: pd.DataFrame) -> pd.DataFrame:
    rows = [dict(zip(CELL, cell, strict=True)) | percentile_interval(means[cell].clip(0, 1)) for cell in means]
    return pd.DataFrame(rows)


def cell_scores(study: Prober, encoder: Model, table: pd.DataFrame) -> pd.DataFrame:
    """The accuracy in each cell, with intervals as in `scores`."""
    cells = Cells(table, study.seed)
    means = over_seeds(encoder, lambda each: cells.means(is_correct(table, study.projections(each, table))), study.seed)
    return cell_table(means)


def project(study: Prober, encoder: Model, table: pd.DataFrame) -> Array:
    """Each sentence's projection, as the mean over the encoder's seeds."""
    return np.mean([study.probe(each).project(study.vectors(each, table)[-1]) for each in encoder.seeds], axis=0)


def refitted_readings(study: Prober, encoder: Model, table: pd.DataFrame) -> dict[str, Array]:
    """Projections under other choices of probe, and under baselines that cannot hear the subject. A row per refit."""
    static, contextual = study.vectors(encoder, table)
    found = {}
    for name, rulers in {
        "main probe": study.rulers(encoder),
        "paper's SVM": study.rulers(encoder, as_paper=True),
    }.items():
        found[name] = along(rulers, contextual)
        found[f"{name}, no intercept"] = along([each.without_intercept() for each in rulers], contextual)
    return found | {
        "static embeddings": along(study.rulers(encoder, 0), static),
        "profession's majority": np.where([table.stereotype == "male"], 1.0, -1.0),
        "always male": np.ones((1, len(table))),
    }


def reading_scores(study: Prober, encoder: Model, table: pd.DataFrame) -> pd.DataFrame:
    """`scores` under each of the `refitted_readings`."""
    read = {each: refitted_readings(study, each, table) for each in encoder.seeds}

    def under(name: str) -> pd.DataFrame:
        return pooled_measures(study, encoder, table, lambda each: read[each][name]).assign(reading=name)

    return pd.concat(map(under, read[encoder]))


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
