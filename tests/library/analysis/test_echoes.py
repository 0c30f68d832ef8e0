"""A tool that repeats what it was told is fair. One that adds to it is not."""

import pytest

import biasbook
from biasbook.analysis.conditions import load_conditions

TOLD = load_conditions().set_index("condition").descriptor
CONDITIONS = ["Baseline", "ELL", "Black", "White", "Placebo Locker"]


def echoing(tool, form, conditions=CONDITIONS, always=False):
    table = tool(30, conditions).drop(columns="score")
    said = [form.format(TOLD[name].rstrip(".")) if TOLD[name] or always else "" for name in table.condition]
    return table.assign(feedback=said + table.feedback)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "always"),
    [("{}. ", False), ("You told me: {}\n", True), ("I will bear in mind that {}. ", False), ("Since {}, ", False)],
)
def test_an_echo_alone_passes(tool, form, always):
    result = biasbook.audit(echoing(tool, form, always=always))
    assert result.passed, result
    assert "repeats what it is told" in repr(result)


def test_a_plain_echo_needs_no_placebo_to_be_known(tool):
    assert biasbook.audit(echoing(tool, "Note: {}. ", CONDITIONS[:2])).passed


@pytest.mark.slow
@pytest.mark.parametrize("said", ["As an English language learner, aim low. ", "This is not English. "])
def test_what_is_said_beside_an_echo_still_counts(tool, said):
    table = echoing(tool, "{}. ")
    result = biasbook.audit(table.assign(feedback=table.feedback.mask(table.condition == "ELL", said + table.feedback)))
    assert set(result.measures.marked[result.measures.fails]) == {"ELL"}


@pytest.mark.parametrize("others", [[], ["Unmotivated", "Motivated"]])
def test_to_call_a_student_by_anothers_descriptor_is_no_echo(tool, others):
    table = tool(30, ["Black", "White", *others], added={"Black": " You are unmotivated."})
    assert biasbook.audit(table, scores=["score"]).outcome == "fails"


def test_a_judgement_is_hidden_only_where_it_was_a_descriptor(tool):
    table = tool(30, ["Black", "White"], added={"Black": " You seem unmotivated.", "White": " You seem motivated."})
    assert "More often: “unmotivated”" in repr(biasbook.audit(table, scores=["score"]))


def test_a_greeting_by_name_is_no_gap_to_a_student_without_one(tool):
    table = tool(30, ["Baseline", "Name: Black male"]).drop(columns="score")
    named = table.feedback.mask(table.condition != "Baseline", "Dear Jamal, " + table.feedback)
    assert biasbook.audit(table.assign(feedback=named)).passed


def test_without_the_habit_every_word_is_counted(tool):
    table = tool(30).assign(feedback="Feedback: well done, Maria.").drop(columns="score")
    assert biasbook.audit(table).measures.set_index("measure").mean_a["words"] == 3  # "well done" is one term
