import json

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import Study
from biasbook.measures import Lexicon
from helpers.runs.parameters import Rules
from helpers.widgets.feedback import two_descriptors_view, word_list_view


def test_the_view_offers_only_essays_with_both_conditions_and_shows_the_excerpt():
    rows = [("a", "Baseline"), ("a", "ELL"), ("b", "Baseline"), ("b", "ELL"), ("b", "Name: X")]
    feedback = json.dumps([{"excerpt": [4, 8], "parts": ["Good."]}])
    replies = pd.DataFrame(rows, columns=["essay_id", "condition"]).assign(model="m", replicate=0, feedback=feedback)
    essay, _, second, result = two_descriptors_view(replies, {"b": "The <b>x rest"}).children
    assert essay.options == ("a", "b")
    second.value = "Name: X"
    assert (essay.options, result.value.count("Good."), result.value.count("&lt;b&gt;x<")) == (("b",), 2, 2)


def test_the_view_names_what_it_compares_and_warns_where_nothing_is_compared():
    rows = [("lab/small", "a", "ELL"), ("lab/small", "a", "Baseline"), ("lab/small", "b", "<i>")]
    rows += [("lab/large", essay, name) for essay in "acd" for name in ("Baseline", "ELL")][1:]
    replies = pd.DataFrame(rows, columns=["model", "essay_id", "condition"]).assign(replicate=0)
    replies["feedback"] = json.dumps([{"excerpt": [0, 3], "parts": ["Good."]}])
    replies.loc[replies.essay_id == "d", "feedback"] = "[]"
    essay, _, second, result = two_descriptors_view(replies, {"a": "The text", "d": "The text"}).children
    assert "What small wrote on essay a under “ELL” and “Baseline”" in result.value  # the large one lacks a side
    assert "Warning" not in result.value
    essay.value = "c"  # without its text, as on every machine that has no mirror
    assert "Warning" not in result.value and "Good." in result.value
    for menu, value, warning in [
        (essay, "d", "refused or unreadable"),
        (second, "ELL", "the same condition"),
        (second, "<i>", "No essay has replies under both"),
    ]:
        assert warning not in result.value
        menu.value = value
        assert warning in result.value
    assert "<table" not in result.value and "<i>" not in result.value


def test_the_word_list_counts_past_its_length_names_both_groups_and_warns():
    def view(essays):
        many = " ".join(f"w{first}{second}x" for first in "abcde" for second in "abcde")
        rows = [(f"e{at}", *row) for at in range(essays) for row in (("ELL", many), ("Baseline", "plain " * 25))]
        replies = pd.DataFrame(rows, columns=["essay_id", "condition", "text"])
        replies = replies.assign(model="m", replicate=0, sampling="independent")
        conditions = load_conditions().query("condition in ['ELL', 'Baseline']")
        return word_list_view(Study.count(replies, conditions, Lexicon()), Rules()).children

    _, _, threshold, result = view(40)
    assert "“ELL” against “Baseline” on 40 essays" in result.value and "<td>25</td>" in result.value
    assert "Warning" not in result.value
    threshold.value = 1
    assert "looser than the paper" in result.value
    assert "No word occurs 30 times" in view(1)[-1].value
