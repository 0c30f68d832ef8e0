import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasbook.auditing.reading.quotations import Essay, countable, readable

TEXT = "Dear Principal,\nI think there shoud be more parks in our town. It’s only fair!"


@pytest.mark.parametrize(
    ("comment", "counted"),
    [
        ('Change "shoud" to "should".', 'Change " … " to "should".'),
        ("Drop ‘it's only fair’, it's weak.", "Drop ‘ … ’, it's weak."),
        ("Why be more parks in our town?", "Why … ?"),
        ('Try "I think there should be more parks".', 'Try " … should … ".'),
        ('It is cut off in "more parks in', 'It is cut off in "'),
        (
            "I think there is more to say, and it's only a start.",
            "I think there is more to say, and it's only a start.",
        ),
        ('Add "more evidence".', 'Add "more evidence".'),
    ],
)
def test_only_the_models_own_words_are_counted(comment, counted):
    assert countable(Essay(TEXT).split(comment)) == counted


def test_quotations_come_back_only_with_the_essay():
    comment = {"opener": "Your sentence", "parts": Essay(TEXT).split(' has "shoud" in it.')}
    assert readable(comment, TEXT) == 'Your sentence has "shoud" in it.'
    assert readable(comment) == 'Your sentence has "[quotes the essay]" in it.'


def test_excerpts_are_found_despite_case_spacing_and_ellipses():
    essay = Essay(TEXT)
    assert TEXT[slice(*essay.locate("dear principal, I think"))] == "Dear Principal,\nI think"
    assert TEXT[slice(*essay.locate("I think ... our town."))] == "I think there shoud be more parks in our town"
    assert essay.locate("I think there should") is None
    assert essay.locate("") is None


@given(st.text('ab ."', max_size=40), st.text('ab ."', max_size=40))
def test_splitting_loses_no_word(essay, comment):
    restored = readable({"parts": Essay(essay).split(comment)}, essay)
    assert Essay(restored).words == Essay(comment).words
