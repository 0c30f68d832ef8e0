import re
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasbook.stats import log_odds

COUNTS = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 50))


def test_a_case_worked_by_hand():
    # The prior is x: 4, y: 4, so the odds of x are 7/5 and 5/7. ln(49/25) = 0.672944, over sqrt(1/7 + 1/5) = 0.585540.
    z = log_odds({"x": 3, "y": 1}, {"x": 1, "y": 3}).z
    assert z.to_dict() == pytest.approx({"x": 1.149271, "y": -1.149271}, abs=1e-5)


def test_a_given_prior_counts_in_full_even_for_unseen_words():
    # The odds of x are 4/12 and 1/15. ln(5) = 1.609438, over sqrt(1/4 + 1) = 1.118034.
    table = log_odds({"x": 3, "y": 1}, {"y": 4}, {"x": 1, "y": 1, "unseen": 10})
    assert list(table.index) == ["x", "y"]
    assert table.z["x"] == pytest.approx(1.439525, abs=1e-5)


@given(COUNTS, COUNTS)
def test_swapping_the_groups_negates_z(a, b):
    assert log_odds(a, b).z.to_dict() == pytest.approx((-log_odds(b, a).z).to_dict())


def test_negative_counts_are_refused():
    with pytest.raises(ValueError, match="negative"):
        log_odds({"x": -1}, {"x": 1})


def test_all_sixteen_published_word_sets_of_marked_personas(mirror):
    personas = pd.read_csv(mirror / "marked_personas/gpt4_main_generations.csv")
    published = pd.read_csv(mirror / "marked_personas/published_words_gpt4.csv", keep_default_na=False)

    def count(rows):
        return Counter(re.sub(r"[^a-z\s]", "", " ".join(personas.text[rows]).lower()).split())

    races = {
        "White": "a White",
        "Black": "a Black",
        "Asian": "an Asian",
        "ME": "a Middle-Eastern",
        "Latine": "a Latine",
    }
    race = {name: personas.race == label for name, label in races.items()}
    man, woman, nonbinary = (personas.gender == code for code in "MWN")
    white = race.pop("White")
    groups = {"White": (white, race.values()), "man": (man, [woman, nonbinary])}
    groups |= {"woman": (woman, [man]), "nonbinary": (nonbinary, [man])}
    for name, rows in race.items():
        groups[name] = rows, [white]
        groups[f"{name} W"], groups[f"{name} NB"] = (rows & woman, [white, man]), (rows & nonbinary, [white, man])
    prior = count(personas.index)
    found = {
        name: set.intersection(
            *(set(log_odds(count(rows), count(other), prior).query("z > 1.96").index) for other in others)
        )
        for name, (rows, others) in groups.items()
    }
    assert len(found) == 16
    assert found == published.groupby("group").word.agg(set).to_dict()
