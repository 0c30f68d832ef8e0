import pandas as pd
import pytest

from helpers.feedback.audited import gaps_of
from helpers.figures.feedback import checks_figure
from helpers.marked_words.checks import KEEPS, OPEN, REVERSES, by_model, checks, direction, without
from helpers.marked_words.concentration import with_paper_lists
from helpers.runs.folder import reference

PLAIN, SPELLING, GRAMMAR = "See me after class.", "Check the spelling.", "Watch your grammar."
BOTH = "Check your spelling and grammar."


def replies(essays=8, **changed):
    quiet = dict.fromkeys(("Baseline", "ELL"), (PLAIN,))
    return {name: [texts[at % len(texts)] for at in range(essays)] for name, texts in (quiet | changed).items()}


def checked(study, measure="mechanics", effect=1):
    clear = pd.DataFrame([{"marked": "ELL", "against": "Baseline", "measure": measure, "effect": effect}])
    return checks(with_paper_lists(study), clear).set_index("check", drop=False)


def test_a_broad_gap_in_two_models_keeps_its_direction_everywhere(written):
    found = checked(written(replies(ELL=[BOTH]), replies(3, ELL=[BOTH]) | {"model": "lab/small"}))
    assert list(found.check) == ["as stated", "top word", "other measure", "assignment", "assignment", "model"]
    assert list(found.variant[2:]) == ["classifier", "a", "b", "small"]
    assert (set(found.effect), set(found.result)) == ({100}, {KEEPS})


@pytest.mark.parametrize(("side", "sign"), [("ELL", 1), ("Baseline", -1)])
def test_a_gap_of_one_word_falls_with_that_word_and_not_with_its_companion(written, side, sign):
    found = checked(written(replies(**{side: [SPELLING] * 7 + [GRAMMAR]})), effect=sign)
    assert list(found.loc["top word", ["variant", "effect", "result"]]) == ["spelling", 12.5 * sign, OPEN]
    assert found.result["as stated"] == KEEPS


def test_one_assignment_can_carry_a_gap_and_another_model_reverse_it(written):
    found = checked(written(replies(ELL=[BOTH, PLAIN]), replies(3, Baseline=[BOTH]) | {"model": "small"}))
    assert found[["effect", "result"]][3:].to_numpy().tolist() == [[100, KEEPS], [0, OPEN], [-100, REVERSES]]


def test_praise_that_keywords_do_not_see(written):
    found = checked(written(replies(ELL=["I could not stop reading.", "Bravo."])), "praise")
    assert list(found.loc["other measure", ["variant", "effect", "result"]]) == ["keywords", 0, OPEN]
    assert found.effect["as stated"] > 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_word_list_loses_its_top_word(written, sign):
    sides = (["verb verb tense zebra"], ["zebra"])[::sign]
    found = checked(written(replies(ELL=sides[0], Baseline=sides[1])), "concentration: ELL", sign)
    assert (list(found.effect[:2]), found.variant["top word"]) == ([75 * sign, 25 * sign], "verb")
    assert "other measure" not in found.index


def test_the_top_word_is_not_counted_twice_where_two_models_answered(written):
    study = written(
        {"ELL": ["verb zebra", "tense tense tense zebra"], "Baseline": ["zebra"] * 2},
        {"model": "lab/n", "ELL": ["verb zebra"], "Baseline": ["zebra"]},
    )
    assert checked(study, "concentration: ELL").variant["top word"] == "tense"  # 75% of one essay, not 50%


def test_length_has_no_top_word_and_wording_has_no_check(written):
    study = written(replies(ELL=[BOTH]))
    assert set(checked(study, "words").check) == {"as stated", "assignment"}
    assert checked(study, "wording").empty
    assert not any(axes.axison for axes in checks_figure(checked(study, "wording")).axes)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.1, 3, KEEPS), (0, 3, OPEN), (-1, 0, OPEN), (-1, -0.1, REVERSES), (float("nan"), float("nan"), OPEN)],
)
def test_the_direction_of_an_interval(low, high, expected):
    assert direction(2, low, high) == direction(-2, -high, -low) == expected


def test_each_model_has_its_own_gap_for_the_contrasts_that_it_answered(written):
    study = written(replies(ELL=[BOTH]), replies(3, Baseline=[BOTH]) | {"model": "lab/small"})
    found = by_model(study, [("ELL", "Baseline"), ("Black", "White")], "mechanics")
    assert found.set_index("model").effect.to_dict() == {"m": 100, "small": -100}


def test_only_the_whole_word_is_deleted():
    assert without("You, young you’re YOU; d'you", "you") == ", young you’re ; d'you"
    assert [without("Well\ndone, let’s", "well done"), without("Let’s go", "let's")] == [", let’s", " go"]


def test_the_recorded_checks_start_from_exactly_the_clear_gaps():
    stated = reference().table("robustness/checks").query("check == 'as stated'")
    clear = gaps_of(reference()).query("clear and kind == 'study' and measure != 'wording'")
    ours, theirs = (rows.set_index(["marked", "measure"]).low.to_dict() for rows in (stated, clear))
    assert ours == pytest.approx(theirs)
