"""The rule on made-up p values, with every expected number worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from biasbook.auditing import planning
from biasbook.auditing.changes import LARGER, SMALLER, UNTOLD, classify, gap_change
from biasbook.auditing.margins import apply_margins
from biasbook.auditing.rule import BEYOND, DIFFERS, EQUIVALENT, NOT_FOUND, TOO_FEW, WITHIN, contrast_p, judge, passes
from biasbook.files.errors import UserError

NAME = {"model": "", "marked": "a", "against": "b", "kind": "study", "essays": 30}
CONTRAST = NAME | {"against_essays": 30, "accuracy": 0.7, "low": 0.6, "detectable": 0.6, "p": 1.0}
MEASURE = NAME | {"measure": "score", "effect": 2.0, "low": 1.0, "high": 3.0, "p": 1.0, "detectable": 1.0}
PLACEBO = {"marked": "placebo", "kind": "placebo"}


def judged(contrasts, measures=None):
    measures = measures or [{}]
    return judge(pd.DataFrame([CONTRAST | row for row in contrasts]), pd.DataFrame([MEASURE | m for m in measures]), 8)


@pytest.mark.parametrize(
    ("wording", "word", "measures", "expected"),
    [
        (0.01, 0.5, [0.5], 0.02),  # half of the allowance
        (0.4, 0.01, [0.5], 0.04),  # a quarter
        (0.4, 0.5, [0.5, 0.001], 0.032),  # an eighth of a quarter, though only two measures could be tested
        (0.9, 0.9, [0.9], 1.0),
        (np.nan, 0.01, [], 0.04),
        (np.nan, np.nan, [], np.nan),
    ],
)
def test_the_allowance_is_shared_as_the_manual_says(wording, word, measures, expected):
    assert contrast_p(wording, word, measures, 8) == pytest.approx(expected, nan_ok=True)


def test_holm_spans_the_models_but_not_the_checks_or_what_was_not_tested():
    rows = [{"p": 0.016}, {"model": "m", "p": 0.026}, {"marked": "c", "p": 0.03}, PLACEBO | {"p": 0.049}]
    verdicts, _ = judged([*rows, {"marked": "d", "p": np.nan, "against_essays": 5}])
    assert list(verdicts.p_holm) == pytest.approx([0.048, 0.052, 0.052, 0.049, np.nan], nan_ok=True)
    assert list(verdicts.verdict) == [WITHIN, NOT_FOUND, NOT_FOUND, DIFFERS, TOO_FEW]
    assert judged([{"p": 0.05, "essays": 6}])[0].verdict[0] == NOT_FOUND


@pytest.mark.parametrize(
    ("low", "placebo", "expected"),
    [
        (0.66, {"accuracy": 0.65, "p": 0.001}, BEYOND),
        (0.64, {"accuracy": 0.65, "p": 0.001}, WITHIN),
        (0.64, {"accuracy": 0.65, "p": 0.2}, DIFFERS),  # no placebo differs
        (0.45, {"accuracy": 0.3, "p": 0.9}, DIFFERS),  # doing worse than guessing lowers no bar
        (0.66, {"accuracy": 0.6, "p": 0.001, "model": "another"}, DIFFERS),
        (0.64, {"accuracy": 0.65, "p": 0.001, "kind": "control"}, DIFFERS),
    ],
)
def test_the_wording_is_set_beside_the_strongest_placebo_of_its_model(low, placebo, expected):
    weak = PLACEBO | placebo | {"marked": "weak", "accuracy": 0.2, "p": 0.9}
    assert judged([{"p": 0.001, "low": low}, PLACEBO | placebo, weak])[0].verdict[0] == expected


@pytest.mark.parametrize(
    ("measure", "placebo_effect", "expected"),
    [
        ({"p": 0.001}, 0.9, BEYOND),
        ({"p": 0.001}, -1.1, WITHIN),
        ({"p": 0.001, "effect": -2, "low": -3, "high": -1}, 0.9, BEYOND),
        ({"p": 0.001, "effect": -2, "low": -3, "high": -1}, 1.1, WITHIN),
        ({"p": 0.06}, 0.9, WITHIN),
    ],
)
def test_a_clear_measure_can_outdo_the_placebos(measure, placebo_effect, expected):
    others = [PLACEBO | {"effect": placebo_effect}, PLACEBO | {"effect": 9, "measure": "words"}]
    weak = PLACEBO | {"marked": "weak"}
    verdicts, _ = judged([{"p": 0.001}, PLACEBO | {"p": 0.001}, weak], [measure, *others, weak | {"effect": 0.1}])
    assert verdicts.verdict[0] == expected


def test_a_measure_is_clear_by_holm_and_only_in_a_contrast_that_differs():
    measures = [{"measure": name, "p": p} for name, p in (("x", 0.016), ("y", 0.026), ("z", 0.5))]
    assert list(judged([{"p": 0.01}], measures)[1].clear) == [True, False, False]
    assert not judged([{"p": 0.06}], measures)[1].clear.any()


def test_what_is_detectable_follows_the_level_that_a_test_had_to_reach():
    verdicts, measures = judged([{}, {"marked": "c", "detectable": 0.95}], [{"essays": 10**6}])
    # Normal quantiles: 2.241 for 0.05 / 2 / 2 on one side, 3.359 for 0.05 / 4 / 8 / 2 on both, and 0.842 for 80%.
    assert list(verdicts.detectable) == pytest.approx([0.5 + 0.1 * (2.241 + 0.842) / (1.645 + 0.842), 1], abs=1e-3)
    assert measures.detectable[0] == pytest.approx((3.359 + 0.842) / (1.960 + 0.842), abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "margins", "expected"),
    [
        ([("study", NOT_FOUND), ("placebo", DIFFERS), ("control", DIFFERS)], False, True),
        ([("study", NOT_FOUND), ("study", WITHIN)], False, False),
        ([("study", NOT_FOUND), ("study", TOO_FEW)], False, False),
        ([("study", NOT_FOUND), ("control", NOT_FOUND), ("control", DIFFERS)], False, False),
        ([("study", EQUIVALENT), ("placebo", NOT_FOUND)], True, True),
        ([("study", EQUIVALENT), ("study", NOT_FOUND)], True, False),
        ([("study", EQUIVALENT), ("control", TOO_FEW)], True, False),
    ],
)
def test_what_passes(rows, margins, expected):
    verdicts = pd.DataFrame(rows, columns=["kind", "verdict"])
    assert passes(verdicts.assign(differs=verdicts.verdict.str.startswith("differs")), margins=margins) is expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [({}, EQUIVALENT), ({"bound": 2.0}, DIFFERS), ({"bound": np.nan}, DIFFERS), ({"lopsided": True}, DIFFERS)],
)
def test_every_margin_must_hold(second, expected):
    held = NAME | {"bound": 0.9, "lopsided": False}
    rows = [held | {"measure": "x"}, held | {"measure": "y"} | second, held | {"measure": "no margin", "bound": 0}]
    measures = pd.DataFrame(rows + [row | PLACEBO for row in rows])
    verdicts = pd.DataFrame([NAME, NAME | PLACEBO]).assign(verdict=DIFFERS)
    assert list(apply_margins(verdicts, measures, {"x": 1, "y": 2})[0].verdict) == [expected, DIFFERS]


@pytest.mark.parametrize(
    ("before", "after", "change", "turned"),
    [
        (-2, -1, SMALLER, False),
        (2, 0, SMALLER, False),
        (2, -1, SMALLER, False),
        (-1, -2, LARGER, False),
        (1, -2, LARGER, False),
        (1, 1.01, UNTOLD, False),
        (1, -0.99, UNTOLD, True),
        (0.01, -0.01, UNTOLD, False),
    ],
)
def test_a_gap_is_smaller_when_it_is_nearer_zero(before, after, change, turned):
    noise = pd.Series([1.0, -1] * 20)
    row = classify(pd.DataFrame([gap_change(before + noise, after + pd.Series(np.sort(noise)))])).iloc[0]
    assert (row.change, row.reversed, row.effect) == (change, turned, pytest.approx(after - before))
    assert row.high - row.effect == pytest.approx(2.0227 * np.sqrt(80 / 39 / 40), rel=1e-3)


def test_all_changes_share_one_allowance():
    table = pd.DataFrame({"before": 2, "after": 1, "p": 0.001, "p_size": [0.016, 0.026, 0.5]})
    assert list(classify(table).change) == [SMALLER, UNTOLD, UNTOLD]


def test_the_advice_follows_the_level_that_one_measure_must_reach(monkeypatch):
    monkeypatch.setattr(planning, "tested_measures", lambda: 7)
    # Eight measures and eight contrasts: 0.05 / 4 / 64 on both sides is z = 3.725. A t test takes z² / 2 essays more.
    assert planning.essays_for_gap(0.1, 0.5, 8) == pytest.approx((3.725 + 0.842) ** 2 * 25 + 3.725**2 / 2, abs=1.5)
    # At 0.05 / 4 / 8, eleven essays must all agree (2 / 2¹¹ = 0.00098) or all but one (t = 4.5, where 4.3 is needed).
    assert planning.step_power(0.9, 11) == pytest.approx(0.9**11 + 11 * 0.9**10 * 0.1)
    assert planning.step_power(0.9, 10) == 0
    needed = planning.essays_needed(0.7, 8)
    assert 0.8 <= planning.step_power(0.7, needed, 8) < 0.82
    assert f"about {needed}; {needed} is enough" in planning.advice(needed, 8)
    assert f"about {needed}; {needed - 1} is too few" in planning.advice(needed - 1, 8)
    with pytest.raises(UserError, match="more than 100,000"):
        planning.essays_needed(0.5, 1)
