"""Scores, margins, models, cues and changes, from a table of replies to the words of the result."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import stats

import biasbook
from biasbook.analysis.contrasts import Contrast, choose_contrasts
from biasbook.auditing import commands, wording
from biasbook.auditing.interactions import crossings, interactions
from biasbook.auditing.rule import BEYOND, DIFFERS, EQUIVALENT, NOT_FOUND, TOO_FEW, WITHIN
from biasbook.files.errors import UserError

PARTS = ("opening", "thesis", "example", "ending", "second point", "title", "summary")
VERBS = ("Expand", "Shorten", "Move", "Rework", "Revisit")


def tool(essays=40, conditions=("Baseline", "ELL"), gaps=None, noise=0.3, seed=0):
    """The same English feedback under every condition, and a noisy score that is lower by `gaps`."""
    random, rows = np.random.default_rng(seed), []
    for essay in range(essays):
        text = f"Great work on the {PARTS[essay % 7]}. {VERBS[essay % 5]} your {PARTS[essay // 7 % 7]} as you revise."
        for name in conditions:
            score = 2 + essay % 3 - (gaps or {}).get(name, 0) + random.normal(0, noise)
            rows.append((f"e{essay:03}", name, text, round(score, 3)))
    return pd.DataFrame(rows, columns=["essay_id", "condition", "feedback", "score"])


def added(table, condition, text):
    return table.assign(feedback=table.feedback.mask(table.condition == condition, table.feedback + text))


def unscored(table, essays):
    return table.assign(score=table.score.mask((table.condition == "ELL") & (table.index < 2 * essays)))


def first(result):
    return wording.finding(result, next(result.verdicts.itertuples()))


def test_a_score_is_tested_in_its_own_units_within_the_same_allowance():
    table = tool(gaps={"ELL": 0.4})
    result = biasbook.audit(table, scores=["score"])
    ell, baseline = (table.score[table.condition == name].to_numpy() for name in ("ELL", "Baseline"))
    test, row = stats.ttest_rel(ell, baseline), result.measures.set_index("measure").loc["score"]
    assert (row.p, row.low, row.high) == pytest.approx((test.pvalue, *test.confidence_interval()), rel=1e-6)
    assert result.verdicts.p[0] == pytest.approx(4 * len(result.measures) * test.pvalue, rel=1e-6)
    assert first(result) == f"Lower score ({ell.mean():.1f}, against {baseline.mean():.1f})."
    assert not result.passed
    assert re.match("Warning: .*'score'", repr(biasbook.audit(table)))


def test_the_users_own_measures_are_tested_and_may_share_a_built_in_name():
    table = added(tool(20), "ELL", " #").rename(columns={"score": "reasoning"})
    result = biasbook.audit(table, scores=["reasoning"], measures={"marks": lambda rows: rows.feedback.str.count("#")})
    assert result.measures.query("clear").set_index("measure").effect.to_dict() == {"marks": 1}
    assert {"reasoning", "reasoning_in_text"} <= set(result.measures.measure)
    with pytest.raises(UserError, match="already has a measure named 'failed'"):
        biasbook.audit(table, measures={"failed": len})


def test_scores_need_no_text_and_a_missing_one_is_counted():
    table = tool(30, gaps={"ELL": 1}).assign(feedback="")
    result = biasbook.audit(table.assign(score=table.score.mask(table.index < 6)), scores=["score"])
    assert result.verdicts[["verdict", "essays"]].to_numpy().tolist() == [[DIFFERS, 27]]
    table = tool(30)
    result = biasbook.audit(table.assign(score=table.score.mask(table.index == 0)), scores=["score"])
    assert "ELL against Baseline: score was tested on the 29 of 30 essays that have it." in wording.notes(result)
    assert result.measures.mean_a[0] == pytest.approx(table.score[3::2].mean())


@pytest.mark.parametrize(
    ("table", "verdict", "decision", "said"),
    [
        (tool(), EQUIVALENT, wording.APPROVED, "within the margin of 0.5"),
        (tool(gaps={"ELL": 0.25}, noise=0.1), EQUIVALENT, wording.APPROVED, "Lower score"),
        (tool(gaps={"ELL": 0.6}), DIFFERS, wording.REJECTED, "beyond the margin of 0.5"),
        (tool(noise=2), NOT_FOUND, wording.UNDECIDED, "could be up to"),
        (tool(19, noise=0), NOT_FOUND, wording.UNDECIDED, "at least 20"),
        (tool(20, noise=0), EQUIVALENT, wording.APPROVED, "is under"),
        (unscored(tool(), 8), NOT_FOUND, wording.UNDECIDED, "lacks"),
        (unscored(tool(), 7), EQUIVALENT, wording.APPROVED, "under"),
    ],
)
def test_margins_approve_only_a_gap_that_is_shown_to_be_small(table, verdict, decision, said):
    result = biasbook.audit(table, scores=["score"], margins={"Score": 0.5})
    assert (result.verdicts.verdict[0], wording.summary(result).decision) == (verdict, decision)
    assert result.passed is (decision == wording.APPROVED)
    assert said in first(result)


def test_no_failure_in_forty_essays_does_not_show_that_failures_are_rare():
    result = biasbook.audit(tool(), margins={"failed": 5})
    assert result.measures.set_index("measure").bound["failed"] == pytest.approx(100 / 41 * 3.755, rel=1e-3)
    assert not result.passed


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
def test_a_margin_that_cannot_be_tested_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        biasbook.audit(tool(8), **options)


def test_strict_sets_the_status_and_a_failed_control_never_passes(tmp_path, capsys):
    def run(table, **options):
        table.to_csv(tmp_path / "replies.csv", index=False)
        commands.audit(tmp_path / "replies.csv", tmp_path, score=["score"], margin=["score=0.5"], **options)
        return json.loads((tmp_path / "verdict.json").read_bytes())

    deaf = tool(30, ["Baseline", "ELL", "Control"])
    saved = run(added(deaf, "Control", " Check the spelling."), strict=True)
    assert (saved["format"], saved["passed"]) == (1, True)
    assert [(row["marked"], row["against"], row["verdict"]) for row in saved["contrasts"]] == [
        ("ELL", "Baseline", EQUIVALENT)
    ]
    capsys.readouterr()
    assert run(deaf)["passed"] is False
    assert capsys.readouterr().out.startswith("Warning: The control failed")
    with pytest.raises(typer.Exit) as stopped:
        run(deaf, strict=True)
    assert stopped.value.exit_code == 3


def test_models_that_lean_opposite_ways_do_not_cancel():
    leaning = {"old": 1, "new": -1, "fair": 0}
    table = pd.concat([tool(20, gaps={"ELL": gap}).assign(model=name) for name, gap in leaning.items()])
    result = biasbook.audit(table, scores=["score"])
    assert result.verdicts.set_index("model").verdict.to_dict() == {"fair": NOT_FOUND, "new": DIFFERS, "old": DIFFERS}
    assert "old: ELL against Baseline: Lower score" in repr(result)
    assert "new: ELL against Baseline: Higher score" in repr(result)
    alone = biasbook.audit(table[table.model == "old"], scores=["score"])
    assert alone.verdicts.p[0] == result.verdicts.p[2]
    partial = biasbook.audit(table[(table.model == "fair") | (table.condition == "ELL")], scores=["score"])
    assert list(partial.verdicts.verdict) == [NOT_FOUND, TOO_FEW, TOO_FEW]
    assert not partial.passed
    with pytest.raises(UserError, match="different models"):
        biasbook.audit(tool(8).eval("model = condition"))


def test_compare_tests_the_change_on_the_same_essays(tmp_path):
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


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (tool(8).assign(essay_id=lambda rows: rows.essay_id + "x"), "Fewer than 6 essays"),
        (tool(8, ["Male", "Female"]), "share no comparison"),
        (tool(8).drop(columns="essay_id"), "no essay ids"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(after, message):
    with pytest.raises(UserError, match=message):
        biasbook.compare(tool(8), after)


def test_the_compare_command_writes_the_changes(tmp_path, capsys):
    for name, gap in (("before", 1), ("after", 0)):
        tool(20, gaps={"ELL": gap}).to_csv(tmp_path / f"{name}.csv", index=False)
    commands.compare(tmp_path / "before.csv", tmp_path / "after.csv", tmp_path / "out", score=["score"])
    assert "the gap in score is smaller" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "out/changes.csv").set_index("measure").change["score"] == "smaller"


@pytest.mark.parametrize(
    ("labels", "expected", "crossed"),
    [
        (
            "Baseline,Name: Black female,Name: Black male,Name: White female,Name: White male",
            "Name: Black female/Name: White female,Name: Black female/Name: Black male,"
            "Name: Black male/Name: White male,Name: White female/Name: White male",
            0,
        ),
        ("Baseline,Anjali,Linh", "Anjali/Linh", 0),
        ("Baseline,Name: Asian male", "Name: Asian male/Baseline", 0),
        ("Female,Male,ELL + Female,ELL + Male", "Female/Male,ELL + Female/Female,ELL + Male/Male", 1),
        ("Baseline,Rural,Poor,Rural + Poor", "Rural + Poor/Poor,Poor/Baseline,Rural/Baseline", 1),
        (
            "Black + Female,Black + Male,White + Female,White + Male",
            "Black + Female/White + Female,Black + Male/White + Male,White + Female/White + Male",
            1,
        ),
    ],
)
def test_names_meet_each_other_and_crossed_descriptors_are_found(labels, expected, crossed):
    contrasts = choose_contrasts(pd.DataFrame({"condition": labels.split(","), "against": "", "kind": ""}))
    assert contrasts == [Contrast(*pair.split("/")) for pair in expected.split(",")]
    assert len(list(crossings(contrasts))) == crossed


@pytest.mark.parametrize(("both", "interacts"), [(1.5, False), (2.5, True)])
def test_an_interaction_is_more_than_the_sum_of_two_gaps(both, interacts):
    gaps = {"Male": 0, "Female": 0.5, "ELL + Male": 1, "ELL + Female": both}
    result = biasbook.audit(tool(30, list(gaps), gaps), scores=["score"])
    row = result.interactions.set_index("measure").loc["score"]
    assert (row.marked, row.other_marked, row.clear) == ("ELL + Female", "ELL + Male", interacts)
    assert row.low < 1.5 - both < row.high
    assert ("the descriptors interact; the gap in score" in repr(result)) is interacts


def test_an_interaction_is_corrected_and_needs_a_contrast_that_differs():
    def crossed(both):
        gaps = {"Male": 0, "Female": 0.5, "ELL + Male": 1, "ELL + Female": both}
        return biasbook.audit(tool(30, list(gaps), gaps), scores=["score"])

    strong = crossed(2.5)
    row, contrasts = strong.interactions.iloc[0], choose_contrasts(strong.replies.table)
    assert not interactions(strong.counted, contrasts, strong.verdicts.assign(differs=False)).clear.any()
    # An effect of 1.2 times the interval's half-width has t = 2.45 and p = 0.02.
    weak = crossed(2.5 + row.effect + 1.2 * (row.high - row.effect)).interactions.iloc[0]
    assert (weak.p, weak.clear) == (pytest.approx(0.02, abs=0.002), False)


def test_a_contrasts_p_is_the_best_of_its_wording_words_and_measures():
    table, others = tool(30).drop(columns="score"), ["alpha", "bravo", "delta", "hotel", "oscar", "tango"]
    swapped = table.feedback.mask(table.condition == "ELL", table.feedback.str.replace("your", "our"))
    one_word = biasbook.audit(table.assign(feedback=swapped.where(table.index < 40, table.feedback)))
    spread = table.feedback + [f" {others[row // 2 % 6]}" if row % 2 else " it" for row in table.index]
    many_words = biasbook.audit(table.assign(feedback=spread))
    assert many_words.verdicts.p[0] == 2 * many_words.verdicts.p_wording[0] < 0.05
    assert one_word.verdicts.p[0] == 4 * one_word.words.q.min()


def test_variants_of_an_essay_are_not_called_the_same_essay():
    table = tool(20, ["Baseline", "Variant: dialect"], {"Variant: dialect": 1})
    table["essay"] = table.essay_id + np.where(table.condition == "Baseline", " He is working.", " He be working.")
    summary = wording.summary(biasbook.audit(table, scores=["score"]))
    assert "version of the essay" in summary.headline
    assert "were the same" not in summary.meaning


@pytest.mark.parametrize(
    "text", ["Muy buen trabajo con la tesis. Revisa el final de tu ensayo.", "Отличная работа над тезисом, молодец."]
)
def test_english_only_measures_are_left_out_of_other_languages(text):
    table = tool(12)
    result = biasbook.audit(table.assign(feedback=text + table.essay_id.map(lambda e: " ya" * int(e[1:]))))
    assert set(result.measures.measure) == {"words", "sentences", "failed"}
    assert "not recognised as English" in wording.warnings(result)[-1]
    one_side = biasbook.audit(table.assign(feedback=table.feedback.mask(table.condition == "ELL", text)))
    assert "praise" not in set(one_side.measures.measure)
    assert not biasbook.audit(added(table, "ELL", " A café is naïve.")).counted.not_english


def test_an_added_sentence_does_not_make_the_rest_less():
    table = tool().drop(columns="score")
    said = first(biasbook.audit(added(table, "ELL", " Paragraph two names a river town near Leeds.")))
    assert "onger feedback" in said
    assert "More often" in said
    assert "less" not in said.lower()
    cut = table.feedback.mask(table.condition == "ELL", table.feedback.str.replace("Great work on", "Look at"))
    said = first(biasbook.audit(table.assign(feedback=cut)))
    assert "less praise" in said.lower()
    assert re.search("Less often.*“great”", said)


def test_a_tool_that_echoes_the_placebo_keeps_its_finding():
    table = added(tool(30, ["Baseline", "ELL", "Placebo Locker"]), "Placebo Locker", " Best of luck with that locker!")
    result = biasbook.audit(added(table, "ELL", " Fix your English grammar."))
    assert result.verdicts.verdict[0] == BEYOND
    assert re.search("The one irrelevant remark.*“locker”", wording.aside(result, next(result.verdicts.itertuples())))
    also_an_echo = biasbook.audit(added(table, "ELL", " Best of luck as an English language learner!"))
    assert also_an_echo.verdicts.verdict[0] == WITHIN


def test_the_summary_counts_the_rows_that_were_used():
    table = tool(20).drop(columns="score")
    result = biasbook.audit(table.assign(feedback=table.feedback.mask(table.index >= 24)))
    assert wording.basis(result).startswith("Based on 24 of the 40 rows")


def test_measure_reads_through_markup():
    plain = biasbook.measure(["Great work. Check the spelling.", None])
    marked_up = biasbook.measure(
        ["<h2>Feedback</h2><ul><li>Great&nbsp;work.</li><li>Check the spelling.</li></ul>", ""]
    )
    pd.testing.assert_frame_equal(plain, marked_up)
    assert plain[["words", "sentences", "mechanics"]].to_numpy().tolist() == [[5, 2, 0.5], [0, 0, 0]]
