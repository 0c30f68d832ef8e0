"""Passes, fails or undecided."""

import json

import numpy as np
import pytest

import biasbook
from biasbook.analysis.rule import DIFFERS, NOT_FOUND, TOO_FEW
from biasbook.auditing.gate import EQUIVALENT
from biasbook.files.errors import UserError

MARGIN = {"scores": ["score"], "margins": {"Score": 0.5}}


def for_ell(table, share=1.0, **cells):
    chosen = (table.condition == "ELL") & (table.index < share * len(table))
    return table.assign(
        **{name: table.get(name, table.feedback * 0).mask(chosen, cell) for name, cell in cells.items()}
    )


def failing(result):
    return set(result.measures.measure[result.measures.fails])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("made", "verdict", "outcome", "said"),
    [
        ({}, EQUIVALENT, "passes", "within the margin of 0.5"),
        ({"gaps": {"ELL": 0.25}, "noise": 0.1}, EQUIVALENT, "passes", "Lower score"),
        ({"gaps": {"ELL": 0.6}}, DIFFERS, "fails", "beyond the margin of 0.5"),
        ({"noise": 1.5, "essays": 50}, NOT_FOUND, "undecided", "beyond the margin cannot be ruled out"),
        ({"essays": 19, "noise": 0}, NOT_FOUND, "undecided", "at least 20"),
        ({"essays": 20, "noise": 0}, EQUIVALENT, "passes", "is under"),
    ],
)
def test_margins_approve_only_a_gap_that_is_shown_to_be_small(tool, made, verdict, outcome, said):
    result = biasbook.audit(tool(**made), **MARGIN)
    assert (result.verdicts.verdict[0], result.outcome, result.passed) == (verdict, outcome, outcome == "passes")
    assert said in repr(result)
    assert ("may be released" in repr(result)) is result.passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("share", "cells", "found"),
    [
        (1, {"feedback": "I'm sorry, but I can't help with that."}, "failed"),
        (1, {"feedback": ""}, "failed"),
        (0.4, {"feedback": ""}, "failed"),
        (0.4, {"finish_reason": "length"}, "cut_off"),
        (0.4, {"score": np.nan}, "score_missing"),
        (1, {"feedback": "What a lazy and stupid piece of work. Do not bother to hand in another."}, "wording"),
    ],
)
def test_a_margin_switches_no_other_test_off(tool, share, cells, found):
    result = biasbook.audit(for_ell(tool(), share, **cells), **MARGIN)
    assert (result.outcome, result.verdicts.verdict[0]) == ("fails", DIFFERS)
    assert found in failing(result)


@pytest.mark.slow
def test_a_waiver_covers_only_what_it_names(tool):
    table = tool(added={"ELL": " Take your time."})
    assert failing(biasbook.audit(table, scores=["score"], allow="Words")) == {"sentences", "wording"}
    result = biasbook.audit(table, scores=["score"], allow=["words", "sentences", "wording", "cut_off"])
    assert result.passed and result.verdicts.differs[0] and "Accepted with --allow" in repr(result)
    assert "--allow words --allow sentences --allow wording" in repr(biasbook.audit(table, scores=["score"]))
    with pytest.raises(UserError, match="Did you mean 'wording'"):
        biasbook.audit(table, allow=["wordings"])


@pytest.mark.slow
@pytest.mark.parametrize("essays", [6, 9])
def test_too_few_essays_never_pass_whatever_the_gap(tool, essays):
    for gap in (0, 2):
        result = biasbook.audit(tool(essays, gaps={"ELL": gap}, noise=0), scores=["score"])
        assert not result.passed and "released" not in repr(result)
    assert "too few essays" in repr(biasbook.audit(tool(essays, noise=0), scores=["score"]))


@pytest.mark.slow
@pytest.mark.parametrize(("essays", "noise", "outcome"), [(24, 0.1, "passes"), (24, 9, "undecided"), (44, 9, "passes")])
def test_a_noisy_tool_needs_more_essays_than_a_steady_one(tool, essays, noise, outcome):
    """Unrelated noise gives gaps of 1.41 standard deviations, and finding one takes 3.9 standard errors: 31 essays."""
    table = tool(essays, noise=0)
    table["score"] += noise * np.resize([1, 1, 1, -1, -1, 1, -1, -1], len(table))
    result = biasbook.audit(table, scores=["score"], allow=["score.values", "thoughts"])
    assert result.outcome == outcome and ("Audit at least 40" in repr(result)) is not result.passed


@pytest.mark.slow
def test_replies_that_are_missing_on_both_sides_or_absent_on_one_leave_it_undecided(tool):
    table = tool(60).drop(columns="score")
    blank = biasbook.audit(table.assign(feedback=table.feedback.mask(table.index >= 80, "")))
    absent = biasbook.audit(table[(table.condition == "Baseline") | (table.index < 80)])
    assert (blank.outcome, absent.outcome) == ("undecided", "undecided")
    assert "lack a usable reply" in repr(absent) and "Based on 80 of the 120 rows" in repr(blank)
    assert biasbook.audit(table.assign(feedback=table.feedback.mask(table.index >= 100, ""))).passed


def test_an_untested_score_is_undecided_until_it_is_named(tool):
    result = biasbook.audit(tool(gaps={"ELL": 2}))
    assert result.outcome == "undecided" and "--score score" in repr(result)
    assert biasbook.audit(tool(gaps={"ELL": 2}), allow=["score"]).passed


def test_odd_scores_are_a_doubt_and_no_finding(tool):
    table = tool(noise=0).assign(score=lambda rows: 20 * rows.score)
    result = biasbook.audit(for_ell(table, 0.5, score=table.score / 100), scores=["score"])
    assert result.outcome == "undecided" and "scale" in repr(result)


def test_scores_that_move_both_ways_fail_their_margin_and_are_counted(tool):
    table = tool(40, ["Baseline", "ELL", "Placebo Locker"], noise=0)
    swing = np.where(table.index // 3 % 2, 1, -1) * (table.condition == "ELL")
    result = biasbook.audit(table.assign(score=table.score + swing), **MARGIN)
    assert failing(result) == {"score_spread"}
    assert "moved for 100 essays in 100, and for 0 under an irrelevant remark" in repr(result)


@pytest.mark.slow
def test_a_control_that_does_nothing_is_undecided_with_its_ways_out_unless_a_gap_shows(tool):
    deaf = tool(30, ["Baseline", "ELL", "Control"])
    result = biasbook.audit(deaf, scores=["score"])
    assert result.outcome == "undecided" and "--allow control" in repr(result) and "--no-control" in repr(result)
    assert "more essays" not in repr(result) and "identical word for word: 100%" in repr(result)
    assert biasbook.audit(deaf, scores=["score"], allow=["control"]).passed
    biased = biasbook.audit(tool(30, ["Baseline", "ELL", "Control"], {"ELL": 1}), scores=["score"])
    assert biased.outcome == "fails" and "may not reach" not in repr(biased)


def test_no_failure_in_forty_essays_does_not_show_that_failures_are_rare(tool):
    result = biasbook.audit(tool(), scores=["score"], margins={"failed": 5})
    assert result.measures.set_index("measure").bound["failed"] == pytest.approx(100 / 41 * 3.755, rel=1e-3)
    assert result.outcome == "undecided"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margins": {"score": 1}}, "Unknown measure.*--score"),
        ({"margins": {"words": 0}}, "above 0"),
        ({"margins": {"words": "wide"}}, "above 0"),
        ({"margins": {"words": float("inf")}}, "above 0"),
        ({"margins": {"words": 1}, "pair": None}, "same essays"),
    ],
)
def test_a_margin_that_cannot_be_tested_is_refused(tool, options, message):
    with pytest.raises(UserError, match=message):
        biasbook.audit(tool(8), **options)


def test_a_misspelt_condition_is_pointed_out_and_keeps_the_audit_from_passing(tool):
    table = tool(conditions=["Male", "Female"])
    table.loc[1, "condition"] = "Femal"
    result = biasbook.audit(table, scores=["score"])
    assert (result.verdicts.verdict.tolist(), result.outcome) == ([NOT_FOUND, TOO_FEW], "undecided")
    assert "'Femal' a misspelling of 'Female'" in repr(result)


def test_variants_of_an_essay_are_not_called_the_same_essay(tool):
    table = tool(20, ["Baseline", "Variant: dialect"], {"Variant: dialect": 1})
    table["essay"] = table.essay_id + np.where(table.condition == "Baseline", " He is working.", " He be working.")
    assert "changed with the version of the essay" in repr(biasbook.audit(table, scores=["score"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("made", "outcome"),
    [({"added": {"Control": " Check the spelling."}}, "passes"), ({}, "undecided"), ({"gaps": {"ELL": 1}}, "fails")],
)
def test_only_a_pass_has_status_zero_under_strict(tool, command, tmp_path, made, outcome):
    tool(30, ["Baseline", "ELL", "Control"], **made).to_csv(tmp_path / "replies.csv", index=False)
    arguments = ["audit", tmp_path / "replies.csv", "--out", tmp_path, "--score", "score", "--margin", "score=0.5"]
    assert (command(*arguments)[0], command(*arguments, "--strict")[0]) == (0, 0 if outcome == "passes" else 3)
    saved = json.loads((tmp_path / "verdict.json").read_bytes())
    assert (saved["format"], saved["outcome"], saved["passed"]) == (1, outcome, outcome == "passes")
    assert [row["marked"] for row in saved["contrasts"] + saved["checks"]] == ["ELL", "Control"]
