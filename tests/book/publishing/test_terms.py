import pytest
from pybtex.database import parse_file

from biasbook.files.places import book_root
from helpers.publishing.citations import is_named
from helpers.publishing.terms import FirstUses, Term

NAMES = ["run", "reference run", "probe", "family, word family", "ELL", "log-odds", "book's rule"]


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("Probes differ, and so does this probe.", ["Probes"]),
        ("Run it. We run it. The run ends.", ["run"]),
        ("The reference run, and then your run.", ["reference run", "run"]),
        ("Word\nfamilies, or a family.", ["Word\nfamilies"]),
        ("Tell the ell of an ELL.", ["ELL"]),
        ("Its log odds, by the book’s rule.", ["log odds", "book’s rule"]),
        ("A prober is probe-free.", []),
    ],
)
def test_which_words_are_first_uses(text, linked):
    uses = FirstUses([Term(tuple(names.split(", ")), names, "") for names in NAMES], verbs=["run"])
    pieces = list(uses.split(text))
    assert [words for words, term in pieces if term] == linked
    assert "".join(words for words, _ in pieces) == text
    assert list(uses.split(text)) == [(text, None)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [("Monroe et al. (2008)", ["monroe2008"]), ("Ben Allal et al., 2025", ["allal2025"]), ("Monroe (2009)", [])],
)
def test_a_citation_names_an_entry_by_its_first_author_and_year(text, keys):
    entries = parse_file(book_root() / "book/references.bib").entries
    assert [key for key, entry in entries.items() if is_named(entry, text)] == keys
