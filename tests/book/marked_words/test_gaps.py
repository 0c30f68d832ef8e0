"""The book's one table of gaps, and the claims that select from it."""

import pandas as pd
import pytest

import biasbook
from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.gaps import gaps
from biasbook.analysis.rule import TOO_FEW
from biasbook.measures import Lexicon
from helpers.feedback.audited import gaps_of, pooled, study_of
from helpers.marked_words.claims import claims_in
from helpers.marked_words.concentration import with_paper_lists
from helpers.runs.folder import Results, reference, write_csv
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD

PLAIN, SPELLING = "See me after class.", "Check the spelling."
NUDGED = {"Baseline": [PLAIN] * 30, "ELL": [PLAIN, SPELLING] * 15, "Placebo Seat": [PLAIN] * 30}


@pytest.mark.slow
def test_the_book_and_the_audit_give_the_same_replies_the_same_p(written):
    study = written(NUDGED)
    table = study.replies[["essay_id", "condition"]].assign(feedback=study.replies.text)
    book, audit = (
        found.measures.set_index(["marked", "measure"]).sort_index()[["effect", "p", "p_holm"]]
        for found in (gaps(pooled(study)), biasbook.audit(table))
    )
    pd.testing.assert_frame_equal(book, audit)
    assert book.p_holm["ELL", "mechanics"] < 0.05


def test_the_book_pools_its_models_within_each_essay(written):
    found = gaps(pooled(written(NUDGED, dict.fromkeys(NUDGED, [PLAIN] * 30) | {"model": "lab/n"})))
    assert found.measures.query("marked == 'ELL' and measure == 'mechanics'").effect.item() == pytest.approx(25)
    assert found.verdicts[["model", "essays", "replies"]].to_numpy().tolist() == [["m, n", 30, 60]] * 2


def test_a_list_of_the_paper_is_one_more_test_of_its_own_contrast_only(written):
    study = written(NUDGED | {"Female": [SPELLING] * 30, "Male": [PLAIN] * 30})
    before, after = (gaps(one).measures.query("kind == 'study'") for one in (study, with_paper_lists(study)))
    added = after[after.measure.str.startswith("concentration")].set_index(["marked", "measure"])
    # "Check the spelling" has two words that count, and one is on the English learners' list.
    assert added.effect.to_dict() == {("ELL", "concentration: ELL"): 25, ("Female", "concentration: Female"): 0}
    assert list(added.clear) == list(added.beyond) == [True, False]
    assert len(after) == len(before) + 2 and after.p_holm.min() == pytest.approx(after.p.min() * len(after))


def test_a_study_of_three_essays_gets_no_gap_no_claim_and_no_error(written, tmp_path):
    found = gaps(pooled(with_paper_lists(written({name: texts[:3] for name, texts in NUDGED.items()}))))
    write_csv(found.measures, tmp_path / "pedagogies/gaps.csv")
    table = gaps_of(Results(tmp_path))
    assert set(found.verdicts.verdict) == {TOO_FEW}
    assert table[table.clear].shape == found.measures.shape and claims_in(table).empty


def test_a_claim_takes_its_verdicts_from_the_table_and_from_nothing_else():
    table = gaps_of(reference()).query("measure == 'praise'").assign(effect=1.0, low=0.5, high=1.5)
    table["clear"] = table.marked.isin(["Low Achievement", "Black", "ELL", "Control"])
    found = claims_in(table).set_index("contrast").verdict
    assert found.pop("Low Achievement against High Achievement") == OPPOSITE
    assert found.pop("Black against White") == SEEN
    assert list(found) == [UNTOLD] * 5  # the paper says nothing of English learners' praise


def test_the_regression_and_the_table_give_one_shift_for_each_contrast():
    table6 = reference().table("concentration/table6").query('words == "the paper\'s list"')
    by_regression = table6.effect.where(table6.marked == table6.condition, -table6.effect).groupby(table6.marked).sum()
    tested = gaps_of(reference()).query("measure.str.match('conc') and kind == 'study'").set_index("marked").effect
    assert len(tested) == 8
    assert by_regression.to_dict() == pytest.approx(tested.to_dict(), abs=1e-4)


@pytest.mark.parametrize(
    ("source", "lexicon", "topics"),
    [("own.csv", "", {"dinosaurs", "cats"}), ("own.csv", "topic,zebra", {"zebra"}), ("persuade", "", None)],
)
def test_topic_words_are_those_of_the_runs_own_essays(tmp_path, source, lexicon, topics):
    texts = ["The dinosaurs should help people.", "Dinosaurs should help.", "The end.", "Cats sleep.", "Cats purr."]
    essays = pd.DataFrame({"essay_id": list("abcde"), "assignment": list("xxxyy"), "text": texts})
    replies = essays.assign(model="m", condition="ELL", replicate=0, text="People like dinosaurs.")
    tables = {"essays/sample": essays, "essays/conditions": load_conditions(), "generation/replies": replies}
    for name, table in tables.items():
        write_csv(table, tmp_path / f"{name}.csv")
    (tmp_path / "essays/chapter.json").write_text(f'{{"parameters": {{"essay_source": "{source}"}}}}', "utf-8")
    (tmp_path / "words.csv").write_text(f"role,word\n{lexicon}\n", "utf-8")
    study = study_of(Results(tmp_path), str(tmp_path / "words.csv") if lexicon else "")
    assert study.lexicon.roles["topic"] == (topics or Lexicon().roles["topic"])
    counted = set(study.counts.words[study.counts.counted])
    assert ("people" in counted, "dinosaurs" in counted) == (source != "persuade", topics != {"dinosaurs", "cats"})
