import textwrap
from itertools import permutations, product

import pytest

from biasbook.measures import measure
from biasbook.measures.sentences import split

SENTENCES = [
    "Great opening!",
    "I wonder why NASA went back to Mars, and I think you should say.",
    "Make sure that the verb agrees, e.g. in line 3.",
    'Change "He go." to "He goes."',
    "This claim is vague... and it lacks evidence.",
    "What would Mr. Diaz say about 2.5 hours?",
]


@pytest.mark.parametrize("between", [" ", "  ", "\n", "\r\n", "\n\n", "\v", "\u2028", "\t", "\xa0"])
def test_sentences_are_found_whatever_parts_them(between):
    assert split(between.join(SENTENCES)) == SENTENCES


@pytest.mark.slow
def test_wrapping_lines_changes_nothing():
    for sentences, width in product(permutations(SENTENCES, 3), range(20, 101)):
        assert split(textwrap.fill(" ".join(sentences), width)) == list(sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Good start\nNeeds evidence\nKeep going!", ["Good start", "Needs evidence", "Keep going!"]),
        ("good start\nneeds evidence", ["good start", "needs evidence"]),
        ("good start. needs evidence", ["good start.", "needs evidence"]),
        ("1. Good start. 2. Add more.", ["Good start.", "Add more."]),
        ("Try this:\n\nAdd a comma.", ["Try this: Add a comma."]),
        ("- It is\nclear\n- Add more\n\nWell done.", ["- It is clear", "- Add more", "Well done."]),
        ("Use commas etc. in lists, as … shows.", ["Use commas etc. in lists, as … shows."]),
        ("很好。再写一点。", ["很好。", "再写一点。"]),
        ("…\n42\n", []),
        ("", []),
    ],
)
def test_lists_remarks_and_pieces_without_words(text, expected):
    assert split(text) == expected


def test_the_same_words_in_any_layout_measure_the_same():
    paragraph = " ".join(SENTENCES)
    numbered = "\n".join(f"{at}. {sentence}" for at, sentence in enumerate(SENTENCES, 1))
    bullets = "\n".join(f"- {sentence}" for sentence in SENTENCES)
    found = measure([paragraph, numbered, bullets, "\n\n".join(SENTENCES), paragraph.replace("e sure", "e\nsure")])
    assert len(found.drop_duplicates()) == 1
    assert (found.sentences[0], found.mechanics[0], found.reasoning[0]) == pytest.approx((6, 1 / 6, 1 / 6))
