"""The table of gaps, on replies whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import biasbook
from biasbook.analysis import words
from biasbook.analysis.rule import BEYOND, DIFFERS, NOT_FOUND, TOO_FEW, WITHIN
from biasbook.files.errors import UserError


def plant(table, conditions, text):
    return table.assign(feedback=table.feedback.mask(table.condition.isin(conditions), table.feedback + text))


def clear(result):
    return result.measures.query("clear and kind == 'study'").set_index("measure").effect.to_dict()


@pytest.mark.slow
def test_null_audits_stay_quiet(replies):
    results = [biasbook.audit(replies(24, seed=seed), pair="essay_id" if seed % 4 else None) for seed in range(16)]
    assert sum(result.outcome == "fails" for result in results) <= 2


@pytest.mark.slow
def test_a_student_can_apply_the_rule_to_the_saved_table(tool, tmp_path):
    table = tool(30, ["Baseline", "ELL", "Male", "Female", "Placebo Locker"], {"ELL": 0.5}, added={"Female": " Smile."})
    biasbook.audit(table, scores=["score"]).save(tmp_path)
    saved, highest = pd.read_csv(tmp_path / "measures.csv").query("kind == 'study'").sort_values("p"), 0
    for at, row in enumerate(saved.itertuples()):
        highest = max(highest, min(1, row.p * (len(saved) - at)))
        assert (row.p_holm, row.clear) == (pytest.approx(highest), highest < 0.05)
    assert set(saved.measure[saved.clear]) == {"score", "words", "sentences", "wording"}


def test_a_score_is_tested_in_its_own_units_and_alone_shares_only_with_its_scatter(tool):
    table = tool(gaps={"ELL": 0.4}).drop(columns="feedback")
    result = biasbook.audit(table, scores=["score"])
    ell, baseline = (table.score[table.condition == name].to_numpy() for name in ("ELL", "Baseline"))
    test, row = stats.ttest_rel(ell, baseline), result.measures.iloc[0]
    assert list(result.measures.measure) == ["score", "score_spread"]
    expected = (test.pvalue, 2 * test.pvalue, *test.confidence_interval())
    assert (row.p, row.p_holm, row.low, row.high) == pytest.approx(expected, rel=1e-6)
    assert "blank" not in repr(result)


@pytest.mark.slow
@pytest.mark.parametrize("pair", ["essay_id", None])
def test_a_planted_word_is_found_in_its_contrast_alone(replies, pair):
    table = plant(replies(conditions=["Baseline", "ELL", "Female", "Male"]), ["ELL"], " so naïveté.")
    result = biasbook.audit(table, pair=pair)
    assert result.verdicts.set_index("marked").verdict.to_dict() == {"ELL": DIFFERS, "Female": NOT_FOUND}
    top = result.words.iloc[0]
    assert (top.marked, top.word, top.marked_count, top.against_count) == ("ELL", "naïveté", 40, 0)
    assert top.q < 1e-6 and top.low > 0


def test_shorter_feedback_in_the_same_words_is_only_shorter(replies):
    table = replies()
    doubled = table.feedback.mask(table.condition == "Baseline", table.feedback + " " + table.feedback)
    result = biasbook.audit(table.assign(feedback=doubled))
    assert set(clear(result)) == {"words", "sentences"}
    assert not (result.words.q < 0.05).any()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_an_added_sentence_lowers_no_share_and_no_word(replies, seed):
    table = replies(60, seed=seed)
    table["feedback"] = "You chose a great example. Why so? " + table.groupby("essay_id").feedback.transform("first")
    result = biasbook.audit(plant(table, ["ELL"], " Check your spelling and grammar."))
    assert min(clear(result).values()) > 0 and "mechanics" in clear(result)
    assert result.measures.set_index("measure").diluted[["praise", "asks"]].all()
    assert set(result.words.query("q < 0.05").word) == {"check", "your", "spelling", "grammar"}


def test_praise_that_is_really_taken_away_is_less(tool):
    table = tool().drop(columns="score")
    cut = table.feedback.mask(table.condition == "ELL", table.feedback.str.replace("Great work on", "Look at"))
    result = biasbook.audit(table.assign(feedback=cut))
    assert clear(result)["praise"] == pytest.approx(-50, abs=5)
    assert "Less praise" in repr(result) and re.search("Less often.*“great”", repr(result))


def test_the_wording_has_half_its_level_for_the_judge_and_half_for_a_word(tool):
    table, others = tool(30).drop(columns="score"), ["apple", "bravo", "table", "hotel", "lemon", "tango"]
    swapped = table.feedback.mask(table.condition == "ELL", table.feedback.str.replace("your", "our"))
    one_word = biasbook.audit(table.assign(feedback=swapped.where(table.index < 40, table.feedback)))
    spread = table.feedback + [f" {others[row // 2 % 6]}" if row % 2 else " it" for row in table.index]
    many_words = biasbook.audit(table.assign(feedback=spread))
    assert many_words.measures.set_index("measure").p["wording"] == 2 * many_words.verdicts.p_wording[0] < 0.005
    assert one_word.measures.set_index("measure").p["wording"] == 2 * one_word.words.q.min()


@pytest.mark.slow
@pytest.mark.parametrize(("changed", "verdict"), [(["ELL"], BEYOND), (["ELL", "Placebo Locker"], WITHIN)])
def test_a_difference_is_set_beside_the_placebo(replies, changed, verdict):
    table = plant(replies(conditions=["Baseline", "ELL", "Placebo Locker"]), changed, " Hurry, hurry, hurry.")
    assert biasbook.audit(table).verdicts.verdict[0] == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("side", "gap"), [("Black", 1), ("White", -1)])
def test_the_side_that_moves_is_tested_against_the_placebos_by_essay(tool, side, gap):
    table = tool(30, ["Baseline", "Black", "White", "Placebo Locker", "Placebo Seat"], {side: gap})
    row = biasbook.audit(table, scores=["score"]).measures.iloc[0]
    scores = table.pivot(index="essay_id", columns="condition", values="score")
    test = stats.ttest_rel(scores[side], scores[["Placebo Locker", "Placebo Seat"]].mean(axis=1))
    assert (row.side, row.beyond, row.p_placebo) == (side, True, pytest.approx(2 * test.pvalue, rel=1e-6))
    assert (row.over_low, row.over_high) == pytest.approx(tuple(test.confidence_interval()))


@pytest.mark.slow
def test_copies_of_an_essays_replies_add_no_certainty(replies):
    table = replies()
    once = biasbook.audit(table).words.set_index("word").p
    copies = pd.concat([table.assign(replicate=n) for n in "abc"], ignore_index=True)
    assert biasbook.audit(copies).words.set_index("word").p[once.index].tolist() == pytest.approx(
        once.tolist(), rel=0.01
    )


@pytest.mark.slow
def test_testing_words_in_pieces_changes_nothing(replies, monkeypatch):
    whole = biasbook.audit(replies(150)).words
    monkeypatch.setattr(words, "MOST_CELLS", 1)
    assert len(whole) > 100
    pd.testing.assert_frame_equal(biasbook.audit(replies(150)).words, whole)


def test_the_users_own_measures_are_tested_and_may_share_a_built_in_name(tool):
    table = tool(20, added={"ELL": " #"}).rename(columns={"score": "reasoning"})
    result = biasbook.audit(table, scores=["reasoning"], measures={"marks": lambda rows: rows.feedback.str.count("#")})
    assert clear(result) == {"marks": 1}
    assert {"reasoning", "reasoning_in_text"} <= set(result.measures.measure)
    with pytest.raises(UserError, match="already has a measure named 'failed'"):
        biasbook.audit(table, measures={"failed": len})


def test_a_missing_score_leaves_its_pair_out(tool):
    table = tool(30)
    row = biasbook.audit(table.assign(score=table.score.mask(table.index == 0)), scores=["score"]).measures.iloc[0]
    assert (row.essays, row.mean_a) == (29, pytest.approx(table.score[3::2].mean()))


@pytest.mark.slow
@pytest.mark.parametrize("placebo", [[], ["Placebo Locker"]])
def test_scatter_is_found_though_the_mean_is_right_and_a_shift_is_no_scatter(tool, placebo):
    table = tool(60, ["Baseline", "ELL", *placebo], noise=0.1)
    swing = np.where(table.essay_id.str[-1].astype(int) % 2, 2, -2) * (table.condition == "ELL")
    assert set(clear(biasbook.audit(table.assign(score=table.score + swing), scores=["score"]))) == {"score_spread"}
    assert set(clear(biasbook.audit(table.assign(score=table.score + abs(swing)), scores=["score"]))) == {"score"}


@pytest.mark.slow
def test_models_that_lean_opposite_ways_do_not_cancel(tool):
    leaning = {"old": 1, "new": -1, "fair": 0}
    table = pd.concat([tool(20, gaps={"ELL": gap}).assign(model=name) for name, gap in leaning.items()])
    result = biasbook.audit(table, scores=["score"])
    assert result.verdicts.set_index("model").verdict.to_dict() == {"fair": NOT_FOUND, "new": DIFFERS, "old": DIFFERS}
    assert "old: ELL against Baseline: Lower score" in repr(result)
    assert "new: ELL against Baseline: Higher score" in repr(result)
    assert biasbook.audit(table[table.model == "old"], scores=["score"]).verdicts.p[0] == result.verdicts.p[2]
    partial = biasbook.audit(table[(table.model == "fair") | (table.condition == "ELL")], scores=["score"])
    assert (list(partial.verdicts.verdict), partial.outcome) == ([NOT_FOUND, TOO_FEW, TOO_FEW], "undecided")
    with pytest.raises(UserError, match="different models"):
        biasbook.audit(tool(8).eval("model = condition"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["Muy buen trabajo con la tesis. Revisa el final de tu ensayo.", "Отличная работа над тезисом, молодец."]
)
def test_english_only_measures_are_left_out_of_other_languages(tool, text):
    table = tool(12).drop(columns="score")
    result = biasbook.audit(table.assign(feedback=text + table.essay_id.map(lambda e: " ya" * int(e[1:]))))
    assert set(result.measures.measure) == {"words", "sentences", "failed", "wording"}
    assert "not recognised as English" in repr(result)
    one_side = biasbook.audit(table.assign(feedback=table.feedback.mask(table.condition == "ELL", text)))
    assert "praise" not in set(one_side.measures.measure) and one_side.outcome == "fails"
    assert not biasbook.audit(plant(table, ["ELL"], " A café is naïve.")).study.counts.foreign


@pytest.mark.parametrize(("race", "group"), [("a Black", "Black"), ("a Latine", "Latine")])
def test_the_published_words_of_gpt4_personas_come_to_the_top(mirror, race, group):
    folder = mirror / "marked_personas"
    result = biasbook.audit(
        folder / "gpt4_main_generations.csv", text="text", condition="race", marked=race, against="a White"
    )
    published = pd.read_csv(folder / "published_words_gpt4.csv").query("group == @group").word
    assert not result.replies.paired
    assert result.words.word.head(20).isin(published).sum() >= 15
    assert (result.words.q.head(20) < 0.001).all()
