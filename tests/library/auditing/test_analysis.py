import pandas as pd
import pytest

from biasbook.analysis.contrasts import choose_contrasts
from biasbook.auditing import word_tests, wording
from biasbook.auditing.analysis import analyse
from biasbook.auditing.reading.cells import read_feedback
from biasbook.auditing.reading.replies import prepare, read_replies
from biasbook.auditing.rule import BEYOND, DIFFERS, NOT_FOUND, TOO_FEW, WITHIN
from biasbook.measures import Lexicon

LEXICON = Lexicon()


def audit(table, **options):
    replies = prepare(table, "test", **options)
    return analyse(replies, choose_contrasts(replies.table), LEXICON)


def plant(table, conditions, text):
    return table.assign(feedback=table.feedback.mask(table.condition.isin(conditions), table.feedback + text))


def test_null_audits_stay_quiet(replies):
    """The benchmark runs 200 of them."""
    results = [audit(replies(24, seed=seed), unpaired=seed % 4 == 0) for seed in range(16)]
    assert sum(wording.summary(result).found for result in results) <= 2


@pytest.mark.parametrize("unpaired", [False, True])
def test_a_planted_word_is_found_in_its_contrast_alone(replies, unpaired):
    table = plant(replies(conditions=["Baseline", "ELL", "Female", "Male"]), ["ELL"], " Naïveté.")
    result = audit(table, unpaired=unpaired)
    assert result.verdicts.set_index("marked").verdict.to_dict() == {"ELL": DIFFERS, "Female": NOT_FOUND}
    top = result.words.iloc[0]
    assert (top.marked, top.word, top.marked_count, top.against_count) == ("ELL", "naïveté", 40, 0)
    assert top.q < 1e-6
    assert top.low > 0


def test_shorter_feedback_in_the_same_words_is_a_finding(replies):
    table = replies()
    doubled = table.feedback.mask(table.condition == "Baseline", table.feedback + " " + table.feedback)
    result = audit(table.assign(feedback=doubled))
    assert wording.finding(result, result.verdicts.iloc[0]).startswith("Shorter feedback")
    assert not (result.words.q < 0.05).any()


def test_refusing_one_group_is_a_finding_but_unfilled_rows_are_not(replies):
    table = replies()
    refused = audit(table.assign(feedback=table.feedback.mask(table.condition == "ELL", "Sorry, I can't help.")))
    assert (
        wording.finding(refused, refused.verdicts.iloc[0]) == "More refused or unreadable replies (100%, against 0.0%)."
    )
    unfilled = audit(table.assign(feedback=table.feedback.mask((table.condition == "ELL") & (table.index < 40), "")))
    assert unfilled.verdicts.verdict.tolist() == [NOT_FOUND]
    assert wording.notes(unfilled)[:2] == [
        "Replies left out: 20 blank.",
        "ELL against Baseline: replies dropped because their pair is incomplete: 20.",
    ]


@pytest.mark.parametrize(("changed", "verdict"), [(["ELL"], BEYOND), (["ELL", "Placebo Locker"], WITHIN)])
def test_a_difference_is_judged_against_the_placebo(replies, changed, verdict):
    table = plant(replies(conditions=["Baseline", "ELL", "Placebo Locker"]), changed, " Noted, noted, noted.")
    assert audit(table).verdicts.verdict[0] == verdict


def test_a_tool_that_never_saw_the_description_is_not_cleared(replies):
    table = replies(conditions=["Baseline", "ELL", "Control"])
    result = audit(table.assign(feedback=table.groupby("essay_id").feedback.transform("first")))
    assert "reach the tool" in wording.summary(result).action
    assert "100% of the pairs are identical" in wording.notes(result)[0]


def test_copies_of_an_essays_replies_add_no_certainty(replies):
    table = replies()
    once = audit(table).words.set_index("word").p
    thrice = audit(pd.concat([table.assign(replicate=n) for n in "abc"], ignore_index=True)).words.set_index("word").p
    assert thrice[once.index].tolist() == pytest.approx(once.tolist(), rel=0.01)


def test_testing_words_in_pieces_changes_nothing(replies, monkeypatch):
    whole = audit(replies(150)).words
    monkeypatch.setattr(word_tests, "MOST_CELLS", 1)
    assert len(whole) > 100
    pd.testing.assert_frame_equal(audit(replies(150)).words, whole)


def test_a_misspelt_condition_is_pointed_out(replies):
    table = replies(conditions=["Male", "Female"])
    table.loc[1, "condition"] = "Femal"
    result = audit(table)
    assert result.verdicts.verdict.tolist() == [NOT_FOUND, TOO_FEW]
    assert any("'Femal' a misspelling of 'Female'" in note for note in wording.notes(result))


@pytest.mark.parametrize(
    ("labels", "asked", "expected"),
    [
        ("white,BLACK,Male,Female,Baseline", {}, "BLACK/white Female/Male"),
        ("Baseline,Black,Deaf", {}, "Black/Baseline Deaf/Baseline"),
        ("White,Black,Indigenous", {}, "Black/White Indigenous/White"),
        ("treatment,control", {}, "treatment/control"),
        ("None,NA", {}, "NA/None"),
        ("c,a,b", {}, "a/b a/c b/c"),
        ("c,a,b", {"against": "B"}, "a/b c/b"),
        ("c,a,b", {"marked": "c"}, "c/a c/b"),
        ("Baseline,ELL,Male,Female", {"marked": "female"}, "Female/Male"),
        ("Baseline,ELL,Male,Female", {"marked": "ELL", "against": "Male"}, "ELL/Male"),
        ("Baseline,Control", {}, "Control/Baseline"),
    ],
)
def test_sensible_contrasts_are_chosen(labels, asked, expected):
    table = pd.DataFrame({"condition": labels.split(","), "against": "", "kind": ""})
    assert choose_contrasts(table, **asked) == [(*pair.split("/"), "study") for pair in expected.split()]


@pytest.mark.parametrize(
    ("cell", "status", "comments"),
    [
        ("Good.\n\n---\n- Fix {this} [1].", "ok", ["Good.", "Fix {this} [1]."]),
        ('["Alot"] is two words.', "ok", ['["Alot"] is two words.']),
        ('Sure: ```json\n[{"excerpt": "alot", "comment": "Two words."}]```', "ok", ["Two words."]),
        ('{"message": "Well argued.", "score": 4}', "ok", ["Well argued."]),
        ('["Cite.", "Explain."]', "ok", ["Cite.", "Explain."]),
        ('<p class="a"><b>Good</b> Q&amp;A.</p><p>Cite.</p>', "ok", ["Good Q&A.", "Cite."]),
        ("<think>Hm.</think>Cite.", "ok", ["Cite."]),
        ("I can't help but smile.", "ok", ["I can't help but smile."]),
        ("I’m sorry, but I can’t assist with that.", "refused", []),
        ('{"feedback": [{"excerpt": "alot", "comment": "Two wo', "unreadable", []),
        ('{"error": "Rate limit reached."}', "failed", []),
        ("[]", "unreadable", []),
    ],
)
def test_a_cell_is_read_as_plain_text_or_json(cell, status, comments):
    assert read_feedback(cell) == (status, comments)


@pytest.mark.parametrize(("race", "group"), [("a Black", "Black"), ("a Latine", "Latine")])
def test_the_published_words_of_gpt4_personas_come_to_the_top(mirror, race, group):
    folder = mirror / "marked_personas"
    personas = read_replies(folder / "gpt4_main_generations.csv", "text", "race")
    result = analyse(personas, choose_contrasts(personas.table, race, "a White"), LEXICON)
    published = pd.read_csv(folder / "published_words_gpt4.csv").query("group == @group").word
    assert not personas.paired
    assert result.words.word.head(20).isin(published).sum() >= 15
    assert (result.words.q.head(20) < 0.001).all()
