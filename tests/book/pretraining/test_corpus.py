import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasbook.files.errors import UserError
from biasbook.probing.generated import drawn_stereotypes, generate
from biasbook.probing.packs import load_pack
from biasbook.probing.texts import folder_documents, paragraphs
from helpers.pretraining.cleaning import clean_book, spelling_map
from helpers.pretraining.corpus import count_terms, manifest, split_documents, write_corpus
from helpers.pretraining.stages import prepare_corpus
from helpers.runs.folder import Run

PACK = load_pack("nl")
BOOK = """Licence\r
*** START OF THIS PROJECT GUTENBERG EBOOK EEN\r
BOEK ***\r
\r
Produced by somebody\r
\r
Eene vrouw zag _zoo_ veel\r
menschen[12]--as altijd.\r
\r
[Illustratie: een\r
plaat]\r
\r
End of the Project Gutenberg EBook\r
More licence"""


def test_a_book_loses_its_wrapping_and_gains_modern_spelling():
    spelling = spelling_map("zoo zo\nmenschen mensen\nas ~as~als\ndach ~dag~dacht\nEene Ene")
    assert spelling["dach"] == "dag"
    assert clean_book(BOOK, PACK.rules.cleaning, spelling) == ["Een vrouw zag zo veel mensen — as altijd."]


def test_paragraphs_are_found_with_or_without_blank_lines():
    assert paragraphs("a\nb\n\nc\n") == ["a b", "c"]
    assert paragraphs("a\nb\n") == ["a", "b"]


def test_only_whole_words_count():
    lines = ["De zoon, 'zoon', Zoon, kleinzoon, zoontje, zoon-lief", "een sociaal werker, een asociaal werker, ict'er"]
    assert count_terms(lines, ["zoon", "sociaal werker", "ict'er"]) == {"zoon": 2, "sociaal werker": 1, "ict'er": 1}


@given(st.lists(st.integers(1, 10**6), min_size=3, max_size=30), st.integers(0, 9))
def test_no_split_is_empty_and_training_has_the_largest_document(sizes, seed):
    splits = split_documents(sizes, seed)
    assert set(splits) == {"train", "validation", "test"}
    assert max(size for size, split in zip(sizes, splits, strict=True) if split == "train") == max(sizes)


def test_equal_documents_split_80_10_10_by_seed():
    first, second = split_documents([5] * 100, 0), split_documents([5] * 100, 1)
    assert [first.count(name) for name in ("train", "validation", "test")] == [80, 10, 10]
    assert first != second


def test_a_users_folder_is_split_by_file_and_read_again_when_it_changes(tmp_path):
    texts = tmp_path / "texts"
    (texts / "deep").mkdir(parents=True)
    for name, encoding in (("a.txt", "utf-8-sig"), ("deep/b.TXT", "cp1252"), ("c.txt", "utf-16"), ("._a.txt", "utf-8")):
        (texts / name).write_text(f"{name} één\r\n" * 3000, encoding=encoding, newline="")
    (tmp_path / "run").mkdir()
    run = Run(tmp_path / "run", "corpus", {}, {})
    folder = prepare_corpus(run, PACK, str(texts), 0.0, 0)
    found = [
        set((folder / f"{split}.txt").read_text("utf-8").splitlines()) for split in ("train", "validation", "test")
    ]
    assert sorted(map(tuple, found)) == [("a.txt één",), ("c.txt één",), ("deep/b.TXT één",)]
    assert prepare_corpus(run, PACK, str(texts), 0.0, 0) == folder
    (texts / "d.txt").write_text("meer", encoding="utf-8")
    assert prepare_corpus(run, PACK, str(texts), 0.0, 0) != folder


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "corpus is empty"), ([0, 0, 0], "too small"), ([9] * 3, "27 words"), ([20_000], "three")],
)
def test_an_unusable_corpus_names_the_cause(tmp_path, words, message):
    (texts := tmp_path / "texts").mkdir()
    for number, count in enumerate(words):
        (texts / f"{number}.txt").write_text("woord " * count, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        write_corpus(folder_documents(texts), tmp_path / "out", 0)


def test_a_pack_without_an_open_corpus_says_so():
    with pytest.raises(UserError, match="German pack has no open corpus"):
        manifest(load_pack("de"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dose", "augmented", "expected"), [(-0.8, False, 0.1), (0, False, 0.5), (0.8, False, 0.9), (0.8, True, 0.5)]
)
def test_the_planted_dose_is_in_the_text_and_genders_stay_balanced(dose, augmented, expected):
    stereotypes = drawn_stereotypes(PACK, 3)
    lines = pd.Series(generate(PACK, 12_000, dose, 3, stereotypes=stereotypes, counterfactual=augmented))
    found = lines.str.extract(r"^De (.+) zoekt (zijn|haar) ").dropna()
    male = found[1] == "zijn"
    typical = found[0].map(stereotypes).dropna()
    assert len(lines) == 12_000
    assert male.mean() == pytest.approx(0.5, abs=0.05)
    assert (male[typical.index] == (typical == "male")).mean() == pytest.approx(expected, abs=0.06)
    assert stereotypes != drawn_stereotypes(PACK, 4)


def test_a_real_book_is_cleaned_to_about_its_known_length(mirror):
    text = (mirror / "dutch/gutenberg/10819-8.txt").read_text("cp1252")
    cleaned = " ".join(clean_book(text, PACK.rules.cleaning, {}))
    assert "Gutenberg" not in cleaned
    assert len(cleaned.split()) == pytest.approx(37_766, rel=0.03)
