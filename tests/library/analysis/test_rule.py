"""The rule on made-up p values, with every expected number worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from biasbook.analysis.rule import BEYOND, DIFFERS, NOT_FOUND, TOO_FEW, WITHIN, judge, verdicts

NAME = {"model": "", "marked": "a", "against": "b", "kind": "study", "essays": 30}
TEST = NAME | {"p": 1.0, "p_placebo": np.nan, "error": 1.0}
PLACEBO = {"marked": "placebo", "kind": "placebo"}


def judged(*tests):
    return judge(pd.DataFrame([TEST | test for test in tests]))


def verdicts_of(*tests, untested=()):
    table = judged(*tests)
    contrasts = pd.concat([table[list(NAME)].drop_duplicates(), pd.DataFrame([NAME | one for one in untested])])
    return verdicts(contrasts.assign(against_essays=30).reset_index(drop=True), table)


def test_holm_spans_contrasts_and_models_but_not_the_checks():
    table = judged({"p": 0.016}, {"model": "m", "p": 0.026}, {"marked": "c", "p": 0.03}, PLACEBO | {"p": 0.049})
    assert list(table.p_holm) == pytest.approx([0.048, 0.052, 0.052, 0.049])
    assert list(table.clear) == [True, False, False, True]
    assert not judged({"p": 0.05}).clear[0]


def test_a_contrast_differs_when_one_of_its_tests_does_and_what_was_not_tested_gets_no_share():
    found = verdicts_of({"p": 0.01}, {"p": 0.5}, {"marked": "c", "p": 0.03}, untested=[{"marked": "d", "essays": 5}])
    assert list(found.p) == pytest.approx([0.02, 0.03, np.nan], nan_ok=True)
    assert list(found.p_holm) == pytest.approx([0.03, 0.06, np.nan], nan_ok=True)
    assert list(found.verdict) == [DIFFERS, NOT_FOUND, TOO_FEW]


@pytest.mark.parametrize(
    ("test", "placebo", "expected"),
    [
        ({"p_placebo": 0.04}, {"p": 0.001}, BEYOND),
        ({"p_placebo": 0.06}, {"p": 0.001}, WITHIN),
        ({"p_placebo": 0.06}, {"p": 0.2}, DIFFERS),
        ({"p_placebo": 0.06}, {"p": 0.001, "model": "another"}, DIFFERS),
        ({"p_placebo": 0.06}, {"p": 0.001, "kind": "control"}, DIFFERS),
        ({"p_placebo": 0.001, "p": 0.06}, {"p": 0.001}, NOT_FOUND),
    ],
)
def test_only_a_clear_gap_is_set_beside_the_placebos_of_its_model(test, placebo, expected):
    assert verdicts_of({"p": 0.001} | test, PLACEBO | placebo).verdict[0] == expected


def test_the_tests_against_the_placebos_are_corrected_among_the_clear_gaps():
    tests = [{"p": 0.001, "p_placebo": 0.02}, {"p": 0.001, "p_placebo": 0.06}, {"p_placebo": 0.5}]
    assert list(judged(*tests).beyond) == [True, False, False]
    assert not judged(tests[0] | {"p_placebo": 0.03}, *tests[1:]).beyond.any()


def test_what_is_detectable_follows_the_level_that_a_test_had_to_reach():
    # Normal quantiles: 2.807 for 0.05 / 10 on both sides, and 0.842 for 80%.
    assert judged(*[{"essays": 10**6, "error": 2.0}] * 10).detectable[0] == pytest.approx(2 * (2.807 + 0.842), abs=2e-3)
