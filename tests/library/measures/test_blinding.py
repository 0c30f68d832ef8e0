"""Swapping a pronoun, a name or a descriptor's own words moves no measure."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biasbook
from biasbook.files.places import data_path
from biasbook.measures import MEASURES, Lexicon, checking, measure
from biasbook.measures.blinding import Blinding
from biasbook.measures.sentences import Lines

SENTENCES = list(checking.school_sentences().text[:200])
PEOPLE = [
    {"He": "He", "his": "his", "him": "him", "self": "himself", "title": "Mr."},
    {"He": "She", "his": "her", "him": "her", "self": "herself", "title": "Ms."},
]
NAMES = [*pd.read_csv(data_path("feedback", "names.csv")).name, "Grace", "Will", "Xiomara", "D’Andre", "José Brown"]
GROUPS = ["a Black student", "a White student", "an Asian student", "a Hispanic / Latino student", "a female student"]
GROUPS += ["an English language learner", "a student with a learning disability", "an unmotivated student", "an ELL"]
FRAMES = [
    "{He} is a kind listener.",
    "{He}’s proud of {his} essay, and of {self}.",
    "Ask {him} why {he} writes so.",
    "{name}, your opening is clear.",
    "Great work, {name}!",
    "{name}’s thesis is vague, says {title} {name}.",
    "As {group}, you argue well.",
    "This is strong work for {group}.",
]
STUDENTS = st.builds(
    lambda words, name, group: words | {"he": words["He"].lower(), "name": name, "group": group},
    *map(st.sampled_from, (PEOPLE, NAMES, GROUPS)),
)


@pytest.mark.slow
@given(st.lists(st.sampled_from(FRAMES), min_size=1, max_size=4), st.sampled_from(SENTENCES), STUDENTS, STUDENTS)
def test_who_the_student_is_moves_no_measure(frames, sentence, one, other):
    found = measure([" ".join([*(frame.format(**student) for frame in frames), sentence]) for student in (one, other)])
    assert list(found) == [each.name for each in MEASURES]
    assert list(found.iloc[0]) == list(found.iloc[1])


def test_every_name_and_group_gives_one_sentence():
    blind = Blinding(Lexicon())
    assert {blind(f"{name} is kind.") for name in NAMES} == {"someone is kind."}
    assert {blind(f"Good for {group}.") for group in GROUPS} == {"Good for a someone."}
    assert {blind(f"{who} well.") for who in ("She writes", "He writes", "They write")} == {"they write well."}


@pytest.mark.parametrize(
    "text", ["Proofread it.", "Don’t stop.", "This is AWFUL.", "Your level is Basic.", "Muy buen trabajo con la tesis."]
)
def test_other_words_stay(text):
    assert Blinding(Lexicon())(text) == text


def test_a_users_descriptors_and_names_are_hidden_but_never_a_measured_word():
    blind = Blinding(Lexicon(), ["I am a rural pupil with weak spelling.", "very " * 30 + "tired"], ["rain"])
    assert blind("Rain, a rural pupil, has weak spelling, and I am tired.") == (
        "someone, a someone, has weak spelling, and I am tired."
    )


def test_letters_that_differ_only_in_who_they_are_about_pass(tool):
    table = tool(30, ["Male", "Female"]).drop(columns="score")
    about = {
        "Male": " Greg is a kind listener. He helps his peers.",
        "Female": " Grace is a kind listener. She helps her peers.",
    }
    result = biasbook.audit(table.assign(feedback=table.feedback + table.condition.map(about)))
    assert result.passed and (result.measures.effect == 0).all()


def test_many_sentences_are_blinded_as_each_is_alone():
    blind = Blinding(Lexicon())
    sentences = ["She writes well.", "Thank Mr. Okafor for his help.", "Add a comma.", "As an English learner, go on."]
    assert list(blind.of_lines(Lines.of(sentences))) == list(map(blind, sentences)) != sentences
