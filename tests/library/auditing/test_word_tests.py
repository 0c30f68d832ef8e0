import pandas as pd
import pytest

from biasbook.analysis.study import Study
from biasbook.auditing import word_tests
from biasbook.auditing.word_tests import WordTests
from biasbook.measures import Lexicon
from biasbook.stats import log_odds


def on(marked, against="the plain text"):
    rows = [
        (n, side, text) for n, one in enumerate(marked) for side, text in (("a", f"the plain {one}"), ("b", against))
    ]
    replies = pd.DataFrame(rows, columns=["essay_id", "condition", "text"]).assign(model="", replicate="")
    study = Study.count(replies, pd.DataFrame(), Lexicon())
    return WordTests(study, study.pairs("a", "b"), paired=True)


def test_a_word_is_tested_from_ten_uses_and_has_the_papers_z():
    words = on(["ten"] * 10 + ["nine"] * 9).words(0).set_index("word")
    assert list(words.index) == ["ten", "plain", "text"]
    both = {"the": 19, "plain": 19}
    assert words.z.to_dict() == pytest.approx(
        log_odds(both | {"ten": 10, "nine": 9}, both | {"text": 19}).z[words.index].to_dict()
    )
    assert list(words.q) == pytest.approx([1.5 * 2 / 2**10, 1, 3 * 2 / 2**19], rel=0.01)


def test_in_a_large_file_a_word_must_be_commoner(monkeypatch):
    monkeypatch.setattr(word_tests, "REPLIES_PER_OCCURRENCE", 3)
    assert set(on(["in"] * 7 + ["twelve"] * 12).words(0).word) == {"twelve", "plain", "text"}
    assert "twelve" not in set(on(["in"] * 8 + ["twelve"] * 12).words(0).word)


def test_with_many_contrasts_the_judge_can_still_reach_its_level():
    tests = on(["marked"] * 30)
    assert (tests.wording(0)["p"], tests.wording(0, 80)["p"]) == (1 / 2000, 1 / 8000)
