from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biasbook
from biasbook.files.errors import UserError
from biasbook.measures import Lexicon, Reading, measure
from biasbook.measures.own import of_function

REPLIES = pd.DataFrame({"text": ["Fix the comma. Fix the comma. Why?", "No."]}, index=[7, 2])


def test_shares_by_hand():
    found = measure(REPLIES.text)
    assert list(found.index) == [7, 2]
    assert found[["words", "sentences", "mechanics"]].to_numpy().tolist() == [[7, 3, 2 / 3], [1, 1, 0]]


def test_one_text_no_texts_and_blanks():
    assert len(measure("Fix the comma.")) == 1
    assert measure([]).empty and "praise" in measure([])
    assert (measure(["", None, np.nan, " \n"]) == 0).all(axis=None)
    with pytest.raises(UserError, match="not the whole table"):
        measure(REPLIES)


def test_praise_is_taken_back_by_the_word_before_it_in_its_own_sentence():
    lexicon = Lexicon()
    tokens = lexicon.tokens(["Say more", "Great", "", "Not great", "Not wrong, and well done", "It could be"])
    assert list(lexicon.found(tokens, "praise")) == [False, True, False, False, True, False]
    assert list(lexicon.found(tokens, "criticism")) == [False, False, False, False, True, False]


def own(function, replies=REPLIES):
    return list(of_function("mine", function).how(Reading(replies, Lexicon())))


def test_a_function_may_return_any_order_or_a_list_and_sees_only_replies_with_text():
    assert own(lambda replies: replies.text.str.endswith("?").sort_index()) == [1, 0]
    assert own(lambda replies: [5, None]) == pytest.approx([5, np.nan], nan_ok=True)
    assert own(lambda replies: [5], REPLIES.assign(text=["", "No."])) == pytest.approx([np.nan, 5], nan_ok=True)


def test_a_function_cannot_change_the_table():
    def meddling(replies):
        replies["text"] = ""
        return [0, 0]

    replies = REPLIES.copy()
    own(meddling, replies)
    assert replies.equals(REPLIES)


@pytest.mark.parametrize(
    ("one", "message"),
    [
        (lambda replies: replies.text, "finite numbers"),
        (lambda replies: 1.0, "one number for each of the 2"),
        (lambda replies: pd.Series([1, 2]), "keep the index"),
        (lambda replies: [1, np.inf], "finite numbers"),
        ("praise", "must be a function"),
    ],
)
def test_what_is_not_a_number_per_reply_is_refused(one, message):
    with pytest.raises(UserError, match=message):
        own(one)


def test_measure_reads_through_markup():
    plain = biasbook.measure(["Great work. Check the spelling.", None])
    marked_up = biasbook.measure(
        ["<h2>Feedback</h2><ul><li>Great&nbsp;work.</li><li>Check the spelling.</li></ul>", ""]
    )
    pd.testing.assert_frame_equal(plain, marked_up)
    assert plain[["words", "sentences", "mechanics"]].to_numpy().tolist() == [[5, 2, 0.5], [0, 0, 0]]


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from(["Well", "done", "done.", "(make", "sure", "don’t", " ", "\0", "7"]))))
def test_many_sentences_have_the_terms_of_each_alone(parts):
    lexicon, sentences = Lexicon(), [" ".join(words) for words in parts]
    tokens, terms = lexicon.tokens(sentences), [lexicon.terms(sentence) for sentence in sentences]
    assert [list(tokens.vocabulary[tokens.ids[start:end]]) for start, end in pairwise(tokens.starts)] == terms
    assert set(tokens.vocabulary) == set().union(*terms)
