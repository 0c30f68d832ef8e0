import shutil

import pytest

from biasbook.files.errors import UserError
from biasbook.files.places import data_path
from biasbook.probing.packs import load_pack
from helpers.runs.folder import reference


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(data_path("languages", "de"), tmp_path / "pack")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_the_dutch_pack_has_the_papers_lists():
    pack = load_pack("nl")
    assert pack.words[pack.words.in_paper].gender.value_counts().to_dict() == {"male": 34, "female": 31}
    assert pack.subjects.gender.value_counts().to_dict() == {"male": 27, "female": 25}
    assert (len(pack.professions), (pack.professions.female_form != "").sum()) == (91, 47)


def test_new_sentences_for_the_probe_train_nothing_again():
    assert load_pack("nl").identity == reference().record("corpus")["inputs"]["language pack"]


def test_compounds_and_counterparts_share_a_family():
    words = load_pack("nl").words.set_index("word")
    assert words.groupby("pair").family.nunique().max() == 1
    for head in ("vader", "moeder", "zoon", "dochter", "vrouw", "heer"):
        assert set(words.family[words.index.str.endswith(head)]) == {words.family[head]}


def test_slots_agree_with_the_form_and_the_subject():
    pack = load_pack("de")
    assert (
        pack.fill(pack.rules.template, "female", "female", subject="Sie", profession="Ärztin") == "Sie ist eine Ärztin"
    )
    frame = "{A} {profession}: {subject} und {possessive} Buch"
    assert pack.fill(frame, "female", subject="Die Frau", profession="Arzt") == "Ein Arzt: die Frau und ihr Buch"


def test_a_pack_saved_by_a_spreadsheet_reads_the_same(folder):
    path = folder / "professions.csv"
    text = path.read_text(encoding="utf-8").replace(",", ";").replace("0.", "0,").replace("neutral", "Neutral")
    path.write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    assert load_pack(str(folder)).identity == load_pack("de").identity


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("words.csv", ",female,", ",male,", "one class only"),
        ("words.csv", "Frau,female", "Frau,f", "row 3: gender must be"),
        ("words.csv", "\nFrau,", "\nMann,", "listed twice"),
        ("professions.csv", "0.87", "87", "share_women must be"),
        ("pack.yml", "Das ist {a} {profession}", "Das ist {a}", "lacks the slot {profession}"),
        ("pack.yml", "Das ist {a}", "Das ist {an}", "unknown slot {an}"),
        (
            "pack.yml",
            "kommt {a} {profession}. {The} {profession} sagte, dass {pronoun}",
            "{profession}",
            "lacks the slot {pronoun}",
        ),
        ("pack.yml", "control:", "kontrol:", "control"),
    ],
)
def test_a_mistake_in_a_pack_is_named(folder, file, old, new, message):
    edit(folder / file, old, new)
    with pytest.raises(UserError, match=message):
        load_pack(str(folder))


def test_an_unknown_language_names_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'nl'"):
        load_pack("nld")
