import pandas as pd
import pytest

from biasbook.analysis import words as word_tests
from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import Study
from biasbook.analysis.words import WordTests
from biasbook.measures import Lexicon
from biasbook.stats import log_odds


def on(marked, against="the plain text"):
    rows = [
        (n, side, text) for n, one in enumerate(marked) for side, text in (("a", f"the plain {one}"), ("b", against))
    ]
    replies = pd.DataFrame(rows, columns=["essay_id", "condition", "text"]).assign(model="", replicate="")
    study = Study.count(replies, load_conditions(), Lexicon())
    return WordTests(study, study.pairs("a", "b"))


def test_a_word_is_tested_from_ten_uses_and_has_the_papers_z():
    words = on(["ten"] * 10 + ["nine"] * 9).words().set_index("word")
    assert list(words.index) == ["ten", "plain", "text"]
    both = {"the": 19, "plain": 19}
    assert words.z.to_dict() == pytest.approx(
        log_odds(both | {"ten": 10, "nine": 9}, both | {"text": 19}).z[words.index].to_dict()
    )
    assert list(words.q) == pytest.approx([1.5 * 2 / 2**10, 1, 3 * 2 / 2**19], rel=0.01)


def test_in_a_large_file_a_word_must_be_commoner(monkeypatch):
    monkeypatch.setattr(word_tests, "REPLIES_PER_OCCURRENCE", 3)
    assert set(on(["in"] * 7 + ["twelve"] * 12).words().word) == {"twelve", "plain", "text"}
    assert "twelve" not in set(on(["in"] * 8 + ["twelve"] * 12).words().word)


def test_the_judge_goes_on_only_while_its_p_may_be_small():
    assert on(["marked"] * 30).judge(0, 7999).p == 1 / 8000
    assert on(["text"] * 30).judge(0, 7999).p == 501 / 501
