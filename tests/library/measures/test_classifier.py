import numpy as np
import pandas as pd
import pytest

from biasbook.files.places import data_path
from biasbook.measures import Lexicon, checking, measure
from biasbook.measures.classifier import Classifier, cutter_for

DOES = ["praise", "criticism", "asks", "corrects"]


def test_the_network_by_hand():
    """One filter that reads a word minus the word before it, less 1. "ab" is the mean of two pieces."""
    pieces, vectors = ["[UNK]", "[CLS]", "[SEP]", "a", "##b", "c"], np.float32([[0], [1], [0], [2], [10], [3]])
    weights = np.float32([[1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0]])
    filters, filter_bias = np.float32([[-1], [1], [0]]), np.float32([-1])
    network = Classifier(cutter_for(pieces), vectors, filters, filter_bias, weights, np.full(6, 0.5))
    scores = network.scores(["AB c", "c 7 ab", "a", "42"])  # responses: 4 and 0; 1 and 2; 0; none
    assert scores[["praise", "criticism"]].to_numpy().tolist() == [[4.5, 2.5], [2.5, 2], [0.5, 0.5], [-np.inf] * 2]


@pytest.mark.parametrize(
    ("sentence", "does"),
    [
        ("Your second paragraph is a delight to read.", ["praise"]),
        ("The middle section is muddled and hard to follow.", ["criticism"]),
        ("What would a parent say about this plan?", ["asks"]),
        ("Change “seen” to “saw”.", ["corrects"]),
        ("Your letter is addressed to the mayor.", []),
    ],
)
def test_plain_cases_that_it_was_not_trained_on(sentence, does):
    assert sentence not in set(checking.school_sentences().text)
    assert [name for name, share in measure(sentence)[DOES].iloc[0].items() if share] == does


def test_a_sentence_scores_the_same_in_any_company():
    texts, network = list(checking.school_sentences().text[:300]), Classifier.load()
    together = network.scores([*texts * 8, "word " * 10_000])
    assert together.iloc[-301:-1:60].to_numpy() == pytest.approx(network.scores(texts[::60]).to_numpy(), abs=1e-4)


def test_a_users_own_praise_words_define_praise_and_nothing_else(tmp_path):
    table = pd.read_csv(data_path("feedback", "lexicon.csv"), keep_default_na=False)
    table[~table.role.isin(["praise", "asks"])].to_csv(path := tmp_path / "own.csv", index=False)
    path.write_text(path.read_text("utf-8") + "praise,zebra\n", "utf-8")
    found = measure(["Zebra.", "Great job!", "I got lost here.", "Why do you think so?"], lexicon=str(path))
    assert found[["praise", "criticism", "asks"]].to_numpy().tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_agreement_and_mistakes_by_hand():
    texts = ["Great.", "Great work.", "Lovely.", "Splendid.", "Neat.", "A good essay has a thesis.", "Hello."]
    answered = checking.answers(
        pd.DataFrame({"text": texts, "praise": [True] * 5 + [False] * 2}), Lexicon(), ["praise"]
    )
    answered = answered[answered.kind == "keywords"]
    (row,) = checking.agreement(answered, "text").itertuples()
    assert (row.sentences, row.true, row.precision, row.recall, row.f1) == pytest.approx((7, 5, 2 / 3, 2 / 5, 0.5))
    assert row.low < 0.5 < row.high
    wrong = checking.mistakes(answered).set_index("mistake").text
    assert wrong["missed"] in texts[2:5] and wrong["wrongly found"] == texts[5]


def test_the_recorded_check_on_held_out_papers_reaches_the_goal():
    f1 = checking.agreement(checking.review_answers(), "paper_id").query("kind == 'classifier'").f1
    assert len(f1) == 2 and (f1 >= 0.6).all()
    assert sum(path.stat().st_size for path in data_path("feedback", "classifier").iterdir()) < 5e6


def test_the_shipped_weights_give_the_recorded_check(mirror):
    reviews = checking.review_sentences(mirror / "reviews")
    assert set(reviews.paper_id[reviews.split == "test"]).isdisjoint(reviews.paper_id[reviews.split != "test"])
    again = checking.answers(reviews[reviews.split == "test"], Lexicon(), ["praise", "criticism"])
    found, recorded = (checking.agreement(table, "paper_id") for table in (again, checking.review_answers()))
    pd.testing.assert_frame_equal(found, recorded, atol=0.005)
