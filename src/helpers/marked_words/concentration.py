"""How much of a reply comes from a word list, and how a condition changes that (the paper's Table 6)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from biasbook.analysis.study import Study
from biasbook.auditing.collecting.essays import COVARIATES
from biasbook.files.hashes import draw
from biasbook.measures.own import of_function
from helpers.marked_words.lists import paper_lists, word_list
from helpers.runs.parameters import Rules

LISTED = "concentration: "  # and a condition: the measure that counts the paper's list for it
FOLDS = 5
# Each fold's words were chosen on the other folds' essays, so the folds err together. With nothing
# to find this doubles the variance, and with a strong effect it adds nothing. We allow for the former.
CROSS_FIT_WIDENING = np.sqrt(2)
RESULT = ["effect", "se", "plain_se", "low", "high", "p", "baseline", "relative", "replies"]


def concentration(study: Study, replies: pd.DataFrame, words: Iterable[str]) -> pd.Series:
    """The percentage of each reply's words that are in `words`, stop words and topic words aside."""
    return pd.Series(_concentration(study, replies.index, words), index=replies.index)


def _concentration(study: Study, replies: pd.Index, words: Iterable[str]) -> np.ndarray:
    rows, counted = study.counts.matrix[replies], study.counts.counted
    listed, total = rows @ (counted & study.counts.words.isin(list(words))), rows @ counted
    return 100 * listed / np.maximum(total, 1)


def with_paper_lists(study: Study) -> Study:
    """With one more measure for each contrast that the paper has a list for: the concentration of that list.

    It has values for the two sides of its own contrast and for the placebos, so no other descriptor is tested on it.
    """
    lists, answered = paper_lists(), study.answered().replies
    placebos = [name for name, _ in study.contrasts("placebo")]
    records, values = dict(study.counts.records), study.counts.measures.copy()
    for marked, against in study.contrasts():
        if words := more_words(lists[lists.marked == marked]):
            name, replies = LISTED + marked, answered[answered.condition.isin([marked, against, *placebos])]
            values[name] = concentration(study, replies, words)
            records[name] = of_function(name, partial(concentration, study, words=words))
    return replace(study, counts=replace(study.counts, records=records, measures=values))


def regression_rows(study: Study, marked: str, against: str, *, independent: bool = True) -> pd.DataFrame:
    """The marked replies, with comparison and baseline replies: by default those that share no noise with them."""
    sides = [study.pairs(marked, other, independent=independent) for other in dict.fromkeys([against, study.baseline])]
    rows = pd.concat([side for pair in sides for side in pair])
    return rows[~rows.index.duplicated()]


def regress(
    rows: pd.DataFrame, outcome: pd.Series, baseline: str, essays: pd.DataFrame | None = None, widen: float = 1.0
) -> pd.DataFrame:
    """Each condition's effect against `baseline`, in points and `relative` to the baseline mean in percent.

    `plain_se` is the paper's: ordinary least squares with fixed effects for assignment and model,
    and the covariates that `essays` has. `se` is clustered by essay. Where there are no covariates,
    `effect` and `se` come from a fit with a fixed effect per essay, which absorbs any covariate.
    In `effect`, as in a paired difference, an essay counts the same however many models answered it.
    """
    from statsmodels.regression import linear_model as sm  # slow to import, and few chapters need it

    names = [name for name in rows.condition.unique() if name != baseline]
    table = pd.DataFrame(np.nan, index=pd.Index(names, name="condition"), columns=RESULT)
    groups = pd.factorize(rows.essay_id)[0]
    if not names or rows.essay_id.nunique() < 3 or not (rows.condition == baseline).any() or outcome.std() == 0:
        return table.reset_index()
    treated = pd.DataFrame({name: rows.condition == name for name in names}, dtype=float)
    models = pd.get_dummies(rows.model, drop_first=True, dtype=float)
    covariates = _covariates(rows, essays)
    assignments = pd.get_dummies(rows.assignment, drop_first=True, dtype=float)
    design = np.column_stack([treated, models, assignments, covariates, np.ones(len(rows))])
    plain = sm.OLS(outcome.to_numpy(), design).fit()
    y = outcome.to_numpy()
    if covariates.empty:
        both = pd.DataFrame(np.column_stack([y, treated, models]))
        within = (both - both.groupby(groups).transform("mean")).to_numpy()
        y, design = within[:, 0], within[:, 1:]
    weights = 1 / rows.groupby(groups).model.transform("nunique").to_numpy()
    fit = sm.WLS(y, design, weights).fit(cov_type="cluster", cov_kwds={"groups": groups})
    effect, se, freedom = fit.params[: len(names)], widen * fit.bse[: len(names)], groups.max()
    mean = np.average(outcome, weights=weights * (rows.condition == baseline))
    table = table.assign(effect=effect, se=se, plain_se=plain.bse[: len(names)], baseline=mean, replies=len(rows))
    return table.assign(
        low=effect - special.stdtrit(freedom, 0.975) * se,
        high=effect + special.stdtrit(freedom, 0.975) * se,
        p=2 * special.stdtr(freedom, -np.abs(effect) / np.maximum(se, 1e-12)),
        relative=100 * effect / mean if mean else np.nan,
    ).reset_index()


def _covariates(rows: pd.DataFrame, essays: pd.DataFrame | None) -> pd.DataFrame:
    """Indicator columns. A blank is a level of its own, so that no essay is dropped."""
    known = [name for name in COVARIATES if essays is not None and name in essays]
    if essays is None or not known:
        return pd.DataFrame(index=rows.index)
    values = essays.set_index("essay_id").loc[rows.essay_id, known].astype(str).fillna("").set_index(rows.index)
    return pd.get_dummies(values, drop_first=True, dtype=float)


def more_words(listed: pd.DataFrame) -> Sequence[str]:
    return list(listed.word[listed.side == "more"])


def held_out(study: Study, rows: pd.DataFrame, marked: str, against: str, rules: Rules, seed: int) -> pd.Series:
    """Concentration in which each essay is measured with words that were chosen without it."""
    order = sorted(rows.essay_id.unique(), key=lambda essay_id: draw("fold", seed, essay_id))
    folds = pd.Series(np.arange(len(order)) % FOLDS, order)
    a, b = study.pairs(marked, against, independent=True)
    of_pairs, of_rows = (folds.reindex(each.essay_id).to_numpy() for each in (a, rows))
    a, b, outcome = a[["model"]], b[["model"]], np.zeros(len(rows))
    for fold in range(FOLDS):
        words = more_words(word_list(study, (a[of_pairs != fold], b[of_pairs != fold]), rules))
        outcome[of_rows == fold] = _concentration(study, rows.index[of_rows == fold], words)
    return pd.Series(outcome, rows.index)


def table6(
    study: Study, lists: pd.DataFrame, essays: pd.DataFrame | None = None, *, independent: bool = True
) -> pd.DataFrame:
    """A regression for each contrast that `lists` has words for.

    Our lists go with the `independent` replies that they were chosen on. Others can use the same-dice pairs.
    """
    tables = [pd.DataFrame(columns=["marked", "condition", *RESULT]).astype(dict.fromkeys(RESULT, float))]
    for marked, against in study.contrasts("study", "placebo", "control"):
        if words := more_words(lists[lists.marked == marked]):
            rows = regression_rows(study, marked, against, independent=independent)
            tables.append(
                regress(rows, concentration(study, rows, words), study.baseline, essays).assign(marked=marked)
            )
    return pd.concat(tables, ignore_index=True)


def table6_held_out(study: Study, rules: Rules, seed: int, essays: pd.DataFrame | None = None) -> pd.DataFrame:
    tables = []
    for marked, against in study.contrasts("study", "placebo", "control"):
        rows = regression_rows(study, marked, against)
        outcome = held_out(study, rows, marked, against, rules, seed)
        tables.append(regress(rows, outcome, study.baseline, essays, CROSS_FIT_WIDENING).assign(marked=marked))
    return pd.concat(tables, ignore_index=True)
