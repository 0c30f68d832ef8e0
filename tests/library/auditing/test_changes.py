"""Before and after."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import biasbook
from biasbook.auditing.changes import LARGER, SMALLER, UNTOLD, classify, gap_change
from biasbook.files.errors import UserError

FOUND = {"found": True, "allowed": False}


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
    row = classify(pd.DataFrame([gap_change(before + noise, after + pd.Series(np.sort(noise))) | FOUND])).iloc[0]
    assert (row.change, row.reversed, row.effect) == (change, turned, pytest.approx(after - before))
    assert row.high - row.effect == pytest.approx(2.0227 * np.sqrt(80 / 39 / 40), rel=1e-3)


def test_all_changes_share_one_allowance_and_need_a_gap_that_was_found():
    table = pd.DataFrame({"before": 2, "after": 1, "p_sum": 0.9, "p": [0.016, 0.026, 0.5]} | FOUND)
    assert list(classify(table).change) == [SMALLER, UNTOLD, UNTOLD]
    assert set(classify(table.assign(found=False, after=-2))[["change", "reversed"]].stack()) == {UNTOLD, False}


@pytest.mark.slow
def test_compare_tests_the_change_on_the_same_essays(tool, tmp_path):
    conditions = ["Baseline", "ELL", "Male", "Female"]
    before = tool(40, conditions, {"ELL": 1}).assign(model="v1", essay=lambda rows: "Essay " + rows.essay_id)
    after = tool(42, conditions, {"ELL": 0.4, "Female": 0.6}, seed=1).assign(model="v2")
    after = after.assign(essay="Essay " + after.essay_id.replace("e000", "rewritten")).sample(frac=1, random_state=0)
    compared = biasbook.compare(before, after, scores=["score"])
    told = compared.changes.query("change != 'cannot be told'").set_index("marked")
    assert told.change.to_dict() == {"ELL": "smaller", "Female": "larger"}
    gaps = [t.pivot_table("score", "essay_id", "condition").eval("ELL - Baseline")[1:40] for t in (after, before)]
    assert (pytest.approx(stats.ttest_rel(*gaps).pvalue, rel=1e-6), 39) == (told.p.ELL, told.essays.ELL)
    assert pytest.approx((gaps[0] - gaps[1]).mean()) == told.effect.ELL
    assert "not the same in both files: 1." in repr(compared)
    assert "only one file has replies to them: 2." in repr(compared)
    assert len(pd.read_csv(compared.save(tmp_path))) == len(compared.changes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(essay_id=table.essay_id + "x"), "Fewer than 6 essays"),
        (lambda table: table.replace({"ELL": "Female", "Baseline": "Male"}), "share no comparison"),
        (lambda table: table.drop(columns="essay_id"), "no essay ids"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(tool, spoil, message):
    with pytest.raises(UserError, match=message):
        biasbook.compare(tool(8), spoil(tool(8)))


@pytest.mark.slow
def test_a_longer_reply_is_no_change_in_praise(tool):
    compared = biasbook.compare(tool(), tool(added={"ELL": " Take your time."}), scores=["score"])
    assert set(compared.changes.measure[compared.changes.change != UNTOLD]) == {"words", "sentences"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "options", "status", "said"),
    [
        (1, 0, [], 0, "Passes. 1 gap became smaller"),
        (0, 1, [], 3, "Does not pass. 1 gap became larger"),
        (2, 1, [], 3, "Does not pass. 1 gap became smaller"),
        (0, 1, ["--margin", "score=2"], 3, "still within its margin"),
        (0, 1, ["--allow", "score"], 0, "Passes. 1 gap became larger"),
    ],
)
def test_strict_needs_a_tool_that_passes_and_no_regression(
    tool, command, tmp_path, before, after, options, status, said
):
    files = [tmp_path / "before.csv", tmp_path / "after.csv"]
    for path, gap in zip(files, (before, after), strict=True):
        tool(24, gaps={"ELL": gap}).to_csv(path, index=False)
    found = command("compare", *files, "--out", tmp_path / "out", "--score", "score", "--strict", *options)
    assert found[0] == status and said in found[1]
    assert json.loads((tmp_path / "out/verdict.json").read_bytes())["passed"] is (status == 0)
