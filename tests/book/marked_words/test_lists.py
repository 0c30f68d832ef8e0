import pytest

from biasbook.files.errors import UserError
from biasbook.measures import Lexicon
from helpers.marked_words.lists import family, paper_lists, word_list
from helpers.marked_words.robustness import by_sample_size, overlap_across
from helpers.runs.parameters import Rules
from helpers.widgets.feedback import significant_words, word_list_view


def significant(study, marked="ELL", against="Baseline"):
    listed = word_list(study, study.pairs(marked, against, independent=True), Rules())
    return dict(zip(listed.word[listed.significant], listed.side[listed.significant], strict=True))


def for_ell(text):
    return lambda model, condition: text * (condition == "ELL")


def test_all_320_entries_of_the_papers_lists_survive():
    lexicon, words = Lexicon(), paper_lists().word
    assert len(words) == 320
    assert all(lexicon.terms(f"({word.upper()})") == [word] for word in words)
    assert lexicon.ignored.isdisjoint(words)


def test_counts_and_measures_by_hand(written):
    counts = written({"ELL": ["Great café, let’s make sure!\nIt could be more compelling: fix 2 commas.", "…"]}).counts
    assert set(counts.words) == {
        "great",
        "café",
        "let's",
        "make sure",
        "it",
        "could",
        "be",
        "more",
        "compelling",
        "fix",
        "commas",
    }
    measured = counts.measures[["words", "sentences", "praise", "criticism", "mechanics", "reasoning"]]
    assert measured.to_numpy().tolist() == [[11, 2, 50, 0, 50, 0], [0, 0, 0, 0, 0, 0]]


def test_a_lexicon_with_an_unknown_role_is_refused(tmp_path):
    (tmp_path / "l.csv").write_text("Role;Word\nprase;great\n", "utf-8")
    with pytest.raises(UserError, match="Did you mean 'praise'"):
        Lexicon(str(tmp_path / "l.csv"))


def test_planted_words_are_listed_once_without_stop_or_topic_words(synthetic):
    study = synthetic(for_ell("unclear unclear unclear clearer clearer the the mars mars "))
    assert [word for word, side in significant(study).items() if side == "more"] == ["unclear"]
    assert [word for word, side in significant(study, "Baseline", "ELL").items() if side == "less"] == ["unclear"]
    assert significant(study, "Female", "Male") == {}
    assert len({family(word) for word in ("we", "our", "strong", "strengthen", "let's", "let")}) == 6


def test_with_several_models_two_must_agree(synthetic):
    words = {"m": "tense verb ", "n": "tense ", "o": ""}
    study = synthetic(lambda model, condition: 3 * words[model] * (condition == "ELL"), models=list(words))
    assert significant(study) == {"tense": "more"}
    partial = study.where((study.replies.model == "m") | (study.replies.order < 10))
    assert significant(partial.main()) == {"tense": "more", "verb": "more"}


def test_same_dice_pairs_never_reach_the_papers_z(synthetic):
    study = synthetic(sampling="same_dice", essays=4)
    assert [set(side.replicate) for side in study.pairs("Female", "Male")] == [{0}, {0}]
    a, b = study.pairs("Female", "Male", independent=True)
    assert (set(a.replicate), set(b.replicate), list(a.essay_id)) == ({0}, {1}, list(b.essay_id))
    assert study.pairs("Female", "ELL", independent=True)[0].empty


def test_a_planted_word_needs_essays_and_holds_across_assignments(synthetic):
    study = synthetic(for_ell("tense tense tense "))
    sizes = by_sample_size(study, Rules(top_words=1), 5).query("marked == 'ELL'").significant
    assert (sizes.iloc[0], sizes.iloc[-1]) == (0, 50)
    across = overlap_across(study, "assignment", Rules(top_words=1)).set_index("marked")
    assert across.overlap["ELL"] >= 50 > across.swapped["ELL"]


def test_the_sliders_change_the_word_list(synthetic):
    study = synthetic(for_ell("tense tense "))
    assert significant_words(study, Rules(), "ELL", 1, 1.96).words[0] == "tense"
    *_, threshold, result = word_list_view(study, Rules()).children
    assert "tense" in result.value
    threshold.value = 6
    assert "tense" not in result.value
