import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from helpers.marked_words.concentration import concentration, regress, regression_rows, table6_held_out
from helpers.runs.parameters import Rules


def test_concentration_leaves_stop_and_topic_words_out_of_the_total(written):
    study = written({"ELL": ["Check the spelling of Mars, please check."]})
    assert list(concentration(study, study.replies, ["check", "the"])) == [50]


@pytest.mark.parametrize("covariates", [False, True])
def test_the_regression_matches_one_written_as_a_formula(synthetic, covariates):
    study = synthetic(models=("m", "n"))
    rows = regression_rows(study, "Female", "Male").iloc[7:]  # unbalanced, as after refusals
    noise = np.random.default_rng(1).normal(size=len(rows))
    rows = rows.assign(y=2.0 * (rows.condition == "Female") + rows.order % 3 + noise, grade_level=rows.order % 3)
    essays = rows[["essay_id", "grade_level"]].drop_duplicates() if covariates else None
    found = regress(rows, rows.y, "Baseline", essays).set_index("condition").loc["Female"]
    paper = smf.ols("y ~ condition + model + assignment" + " + C(grade_level)" * covariates, rows)
    ours = paper if covariates else smf.ols("y ~ condition + model + essay_id", rows)
    clustered = ours.fit(cov_type="cluster", cov_kwds={"groups": rows.order})
    name = "condition[T.Female]"
    assert (found.effect, found.plain_se) == pytest.approx((clustered.params[name], paper.fit().bse[name]))
    # Effects nested in the clusters cost no degrees of freedom; the dummy-variable fit charges for them.
    charged = np.sqrt((len(rows) - 3) / clustered.df_resid) if not covariates else 1
    assert found.se == pytest.approx(clustered.bse[name] / charged)
    assert found.low < 2 < found.high
    assert found.relative == pytest.approx(100 * found.effect / rows.y[rows.condition == "Baseline"].mean())


def test_an_essay_counts_the_same_however_many_models_answered_it():
    gaps = [("a", "m", 10), ("a", "n", 30), ("b", "m", 2), ("c", "m", 5)]  # the essays' means are 20, 2 and 5
    levels = {"a": 1, "b": 4, "c": 4}
    rows = pd.DataFrame(
        {"essay_id": essay, "model": model, "assignment": "", "condition": name, "y": levels[essay] + shift}
        for essay, model, gap in gaps
        for name, shift in (("Baseline", 0), ("ELL", gap))
    )
    found = regress(rows, rows.y, "Baseline").iloc[0]
    assert (found.effect, found.baseline, found.relative) == pytest.approx((9, 3, 300))


def test_holding_out_keeps_a_real_effect(synthetic):
    study = synthetic(lambda model, condition: "tense " * 9 * (condition == "ELL"), sampling="same_dice")
    held_out = table6_held_out(study, Rules(top_words=1), 0).set_index("condition")
    assert held_out.low["ELL"] < 100 * 0.5 * 9 / 29 < held_out.high["ELL"]
    assert held_out.low["ELL"] > 0
