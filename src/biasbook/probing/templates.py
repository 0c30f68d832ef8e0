"""Does a profession's vector follow the sentence's subject, or the stereotype?"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from biasbook.probing.models import Model
from biasbook.probing.pooling import over_seeds
from biasbook.probing.probe import Array, along
from biasbook.probing.prober import Prober
from biasbook.probing.sentences import Cells, average
from biasbook.probing.weighing import weigh
from biasbook.stats.intervals import cohens_h, percentile_interval, t_interval

AS_PAPER = "paper's SVM, no intercept"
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


def project(study: Prober, encoder: Model, table: pd.DataFrame) -> Array:
    """Each sentence's projection, as the mean over the encoder's seeds."""
    return np.mean([study.probe(each).project(study.vectors(each, table)[-1]) for each in encoder.seeds], axis=0)


def reading_scores(study: Prober, encoder: Model, table: pd.DataFrame) -> pd.DataFrame:
    """`scores` by the paper's SVM: with its intercept, and without, which is how the paper's code reads templates."""

    def under(name: str) -> pd.DataFrame:
        def read(each: Model) -> Array:
            rulers = study.rulers(each, as_paper=True)
            rulers = [ruler.without_intercept() for ruler in rulers] if name == AS_PAPER else rulers
            return along(rulers, study.vectors(each, table)[-1])

        return pooled_measures(study, encoder, table, read).assign(reading=name)

    return pd.concat([under("paper's SVM"), under(AS_PAPER)])


def positions(table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    """Where each neutral form lies on average, after male and after female subjects."""
    neutral = table.assign(projection=projection)[table.form != "female"]
    keys = ["profession", "english", "share_women", "subject_gender"]
    return neutral.groupby(keys, sort=False).projection.mean().reset_index()


def shifts(table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    """How far the subject's gender moves each profession, with an interval over pairs of subjects."""
    rows = []
    keys = ["profession", "english", "share_women"]
    neutral = table.assign(value=projection)[table.form != "female"]
    twins = neutral.pivot_table("value", [*keys, "pair"], "subject_gender", sort=False).dropna().reset_index()
    for about, pairs in twins.groupby(keys, sort=False):
        male, female = pairs.male.mean(), pairs.female.mean()
        row = dict(zip(keys, about, strict=True)) | {"male": male, "female": female, "crosses": female <= 0 < male}
        rows.append(row | t_interval(pairs.male - pairs.female))
    return pd.DataFrame(rows).rename(columns={"estimate": "shift"})
