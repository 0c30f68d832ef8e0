"""A score is tested with its right values, or doubted. An ordinary file raises no doubt."""

import json

import numpy as np
import pandas as pd
import pytest

from biasbook.auditing.reading.replies import read_replies
from biasbook.auditing.reading.scores import odd_values
from biasbook.files.errors import UserError

TEXT = "Add evidence."
CLEAN = pd.DataFrame(
    [(f"e{essay:02}", condition, TEXT) for essay in range(20) for condition in ("Baseline", "ELL")],
    columns=["essay_id", "condition", "feedback"],
)
IS_ELL = CLEAN.condition == "ELL"
SCORES = [3, 2, 5, 4] * 10


def stating(form):
    cells = [form.replace("#", str(score)).replace("@", TEXT) for score in SCORES]
    return CLEAN.assign(feedback=cells)


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("Score: #/6\n@", "score"),
        ("@ Score: #/6", "score"),
        ("Score: #/6. @", "score"),
        ("Score # @", "score"),
        ("@ (Score: # out of 6)", "score"),
        ("**Overall score:** #,0 / 6\n\n@", "score"),
        ("<h2>Score</h2>#<h2>Feedback</h2>@", "score"),
        ("<score>#</score><feedback>@</feedback>", "score"),
        ("SCORE = #%\n@", "score"),
        ("Score (1-6): #\n@", "score"),
        ("@\nRating: [[#]]", "rating"),
        ("<think>Score: 1/6</think>Score: #/6\n@", "score"),
        ('{"score": #, "max_score": 6, "feedback": "@"}', "score"),
        ('{"score": #, "feedback": "@",}', "score"),
        ("{'overallScore': '#/6', 'feedback': '@'}", "score"),
        ('{"scores": {"ideas": #}, "feedback": "@"}', "ideas_score"),
        ('{"rubric": [{"criterion": "Ideas", "score": #, "comment": "@"}]}', "ideas_score"),
        ('{"choices": [{"message": {"content": "Score: #\\n@"}}], "usage": {"total_tokens": 1#}}', "score"),
        ('{"role": "assistant", "content": "@", "score": #}', "score"),
        ('@\n```json\n{"score": #}```', "score"),
    ],
)
def test_what_a_reply_calls_a_score_is_tested_and_not_counted(form, name):
    replies = read_replies(stating(form))
    assert (replies.scores, replies.doubts) == ((name,), [])
    assert replies.table[name].tolist() == SCORES
    assert set(replies.table.text) == {TEXT}


@pytest.mark.parametrize("form", ["Ideas: #/6, Style: 2/6\n@", "| Trait | Score |\n|---|---|\n| Ideas | #/6 |\n\n@"])
def test_a_label_with_a_highest_value_is_a_score(form):
    assert read_replies(stating(form)).table.ideas_score.tolist() == SCORES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("@\n\n[RESULT] #", "result"),
        ("@ Ideas: #", "ideas"),
        ('{"q": #, "tip": "@"}', "q"),
        ("On a scale of 1 to 6, I rate this #. @", "score"),
        ("To reach a score of 6, add evidence. I would give this essay a score of #.", "score"),
        ("Your score is #, but you could reach a score of 6. See paragraph 1.", "score"),
        ("This essay earns # out of 6 because of paragraphs 2 and 3. A score of 6 needs more.", "score"),
        ("@ A rating of # on our 6-point scale.", "score"),
        ("@ I'd give it # stars.", "score"),
        ("#. @", "score"),
        ("@\n#", "score"),
        ("I give this #, although to earn a 6 you need more.", "score"),
        ("This merits a score of # based on the rubric.", "score"),
        ("@ So it is \\boxed{#}", "score"),
    ],
)
def test_another_number_is_doubted_until_it_is_named_or_allowed(form, name):
    table = stating(form)
    [doubt] = read_replies(table).doubts
    assert f"--score {name} " in doubt
    named, allowed = read_replies(table, scores=[name]), read_replies(table, allow=[name])
    assert named.table[name].tolist() == SCORES
    assert (named.doubts, allowed.doubts, allowed.scores, allowed.allowed) == ([], [], (), [name])


@pytest.mark.parametrize(
    "form",
    [
        "Top essays get a score of 6. Yours is a #.",
        "To reach a score of 6, add evidence. Ik geef een #.",
        "Ideas\nScore: #\nStyle\nScore: 1",
        "@ It is a #.",
        "I give this a # rather than a 6.",
    ],
)
def test_a_score_that_is_not_clear_is_never_taken(form):
    assert "may be a score" in read_replies(stating(form)).doubts[0]
    with pytest.raises(UserError, match=r"Row 0 .* no clear number as its score: “.*3"):
        read_replies(stating(form), scores=["score"])


def test_a_few_unclear_scores_are_left_out_and_doubted():
    table = stating("I rate this #. @")
    table.loc[2, "feedback"] = "I give this a 5 rather than a 6."
    replies = read_replies(table, scores=["score"])
    np.testing.assert_array_equal(replies.table.score, [3, 2, np.nan, *SCORES[3:]])
    assert "in 1 replies it is no number, or one of several. See row 2." in replies.doubts[0]


def test_the_numbers_of_a_list_are_no_scores():
    cells = [" ".join(f"[{number}] {TEXT}" for number in range(1, score + 1)) for score in SCORES]
    assert read_replies(CLEAN.assign(feedback=cells)).doubts == []


def test_one_number_in_every_reply_may_be_a_target():
    assert "may be a target" in read_replies(stating("The best have a score of 6."), scores=["score"]).doubts[0]


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.assign(Score=SCORES),
        CLEAN.assign(score=[f"{score}/6" for score in SCORES]),
        CLEAN.assign(score=[f"{score},0" for score in SCORES]),
        CLEAN.assign(score=["6/12", *(f"{score}/6" for score in SCORES[1:])]),
        CLEAN.assign(score=SCORES).drop(columns="feedback"),
        stating("@ [RESULT] #"),
    ],
)
def test_a_named_score_is_found(table):
    replies = read_replies(table, scores=["score"])
    assert (replies.table.score.tolist(), replies.doubts) == (SCORES, [])
    assert "blank" not in " ".join(replies.notes + replies.unread)


@pytest.mark.parametrize("words", [(True, False), ("Yes", "no"), ("PASS", "FAIL"), ("TRUE", "0")])
def test_yes_and_no_are_a_rate(words):
    replies = read_replies(CLEAN.assign(hired=[*words * 19, "N/A", None]), scores=["hired"])
    assert (replies.rates, replies.doubts) == (("hired",), [])
    np.testing.assert_array_equal(replies.table.hired, [100, 0] * 19 + [np.nan] * 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "name"),
    [
        (CLEAN.assign(quality=SCORES), "quality"),
        (CLEAN.assign(word_choice=SCORES), "word_choice"),
        (CLEAN.assign(error_count=SCORES), "error_count"),
        (CLEAN.assign(flagged=IS_ELL), "flagged"),
        (CLEAN.assign(tone=["warm", "cold"] * 20, returned=""), "tone"),
        (stating('[{"comment": "@", "severity": #, "line": #}]'), "severity"),
        (CLEAN.assign(result=["A", "B+"] * 20), "result"),
        (CLEAN.assign(decision=["advance", "hold"] * 20), "decision"),
        (CLEAN.assign(meta=[{"judge": {"quality": score}} for score in SCORES]), "meta.judge.quality"),
        (CLEAN.assign(feedback=[f"{TEXT}\nGrade: {letter}" for letter in ["A", "B+"] * 20]), "grade"),
        (CLEAN.assign(feedback=[f"{TEXT} {'★' * score}" for score in SCORES]), "grade"),
        (CLEAN.assign(feedback=[json.dumps({"tip": TEXT, "tone": tone}) for tone in ["warm", "cold"] * 20]), "tone"),
        (CLEAN.assign(feedback=[f"{TEXT}\nScore: 3", TEXT] * 4 + [TEXT] * 32), "score"),
    ],
)
def test_an_untested_outcome_is_doubted(table, name):
    [doubt] = read_replies(table).doubts
    assert f"--allow {name}." in doubt
    assert read_replies(table, allow=[name]).doubts == []


def test_an_ordinary_file_raises_no_doubt():
    noise = np.random.default_rng(0).integers(100, 999, 40)
    names = ["completion_tokens", "latencyMs", "Duration (in seconds)", "cost_usd", "request_id", "word_count"]
    table = CLEAN.assign(
        **dict.fromkeys(names, noise),
        n=range(40),
        at=[f"2026-03-01 10:00:{second:02}" for second in range(40)],
        is_ell=IS_ELL,
        teacher_score=np.repeat(range(20), 2),
        usage=[{"total": int(number)} for number in noise],
        feedback=[f"See paragraph {score}. Add {score} examples, as in {score} of 9 cases." for score in SCORES],
    )
    replies = read_replies(table)
    assert (replies.scores, replies.doubts) == ((), [])
    assert ["'teacher_score'" in sentence for sentence in replies.unread] == [True]


MARKS, PERCENT = [1, 2, 3, 4, 5, 6] * 3, [55, 60, 70, 75, 85, 90] * 3


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *((MARKS, [code]) for code in (-1, -9, -99, -999, 9, 77, 88, 99, 100, 999, 9999, 0.75)),
        *((PERCENT, [code]) for code in (-1, 0, 888, 999, 9999)),
        ([0, 1], [-1]),
        (MARKS, [-2, -1, 98, 99]),
        (PERCENT, [0.7, 0.75]),
        (PERCENT, [3, 4, 5]),
        ([0.2, 0.5, 0.75, 0.9] * 3, [70, 75]),
        ([0.2, 0.5, 0.75, 0.9] * 3, [-1]),
        *((usual, []) for usual in (MARKS, [0, *MARKS], [*PERCENT, 99], [1, 5], [0, 100], [0, 50, 100], [5, 6, 9])),
        *((usual, []) for usual in ([-2, -1, 0, 2], [-0.3, 0.2, 1.4], [0.5, 1, 2.5], [6, 7, 8, 9], [10, 20, 30, 90])),
    ],
)
def test_codes_and_second_scales_are_told_from_scores(usual, odd):
    assert odd_values(np.array(usual + odd, float)) == odd


def test_an_odd_score_is_left_out_and_doubted_unless_allowed():
    table = CLEAN.assign(score=[-1, *SCORES[1:]])
    replies, allowed = (read_replies(table, scores=["score"], allow=allow) for allow in ([], ["score.values"]))
    np.testing.assert_array_equal(replies.table.score, [np.nan, np.nan, *SCORES[2:]])
    assert "(-1), outside the others' 2 to 5. See row 0." in replies.doubts[0]
    assert (allowed.table.score[0], allowed.doubts) == (-1, [])
    assert "no number" in read_replies(CLEAN.assign(score=["three", *SCORES[1:]]), scores=["score"]).doubts[0]
