import pandas as pd
import pytest

from biasbook.analysis.conditions import load_conditions, name_conditions
from biasbook.auditing.collecting.essays import read_essays, sample, text_hash
from biasbook.files.errors import UserError
from helpers.feedback.essays import load_essays, persuade_manifest, persuade_texts
from helpers.feedback.scaffold import pick_excerpt


def test_a_larger_sample_begins_with_the_smaller_and_is_balanced():
    pool = persuade_manifest()
    large = sample(pool, 600, 3)
    assert list(large.essay_id[:24]) == list(sample(pool.iloc[::-1], 24, 3).essay_id)
    assert list(large.assignment.value_counts()) == [300, 300]
    assert list(large.essay_id) != list(sample(pool, 600, 4).essay_id)
    with pytest.raises(UserError, match="only 1568 essays"):
        sample(pool, 2000, 0)


def test_real_essays_match_the_manifest(mirror):
    essays = load_essays("persuade", 24, 0)
    assert list(essays.text.map(text_hash)) == list(essays.sha256)
    assert essays.task.str.len().min() > 50


def test_an_altered_essay_in_the_mirror_is_not_used(tmp_path, monkeypatch):
    (tmp_path / "essays").mkdir()
    (tmp_path / "essays/persuade_two_prompts.csv").write_text("essay_id_comp,full_text\n007,good\n5E+11,bad\n", "utf-8")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    wanted = pd.DataFrame({"essay_id": ["007", "5E+11"], "sha256": text_hash("good")})
    assert persuade_texts(wanted, download=False) == {"007": "good"}


@pytest.mark.parametrize("per_element", [False, True])
def test_both_persuade_layouts_load_with_covariates(tmp_path, per_element):
    table = pd.DataFrame(
        {
            "essay_id_comp": ["166626326E38", "293994081684", "AB"],
            "full_text": ["“One” 🙂", "Two", "Three"],
            "holistic_essay_score": [3, 5, 1],
            "prompt_name": ["Community service", "The Face on Mars", "Driverless cars"],
            "task": "Independent",
            "assignment": ["Write a letter", "Argue", "Drive"],
            "ell_status": ["Yes", "", "No"],
        }
    )
    if per_element:
        table = pd.concat([table, table]).assign(essay_id="5.40889E+12", discourse_text="x")
    table.to_csv(tmp_path / "persuade.csv", index=False)
    essays = read_essays(tmp_path / "persuade.csv")
    assert essays.drop(columns="sha256").to_numpy().tolist() == [
        ["166626326E38", "Community service", "Write a letter", "“One” 🙂", "3", "Yes"],
        ["293994081684", "The Face on Mars", "Argue", "Two", "5", ""],
    ]


def test_a_folder_and_a_workbook_give_the_same_essays(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/007.txt").write_bytes("Café\r\nlife".encode("cp1252"))
    pd.DataFrame({"ID": ["007"], "Essay": ["Café\nlife"]}).to_excel(tmp_path / "essays.xlsx", index=False)
    pd.testing.assert_frame_equal(read_essays(tmp_path / "texts"), read_essays(tmp_path / "essays.xlsx"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n1,b\n", "Row 3 .* repeats"),
        ("id,text\n1,\n", "'1' .* has no text"),
        ("id,body\n1,a\n", "no column 'text'"),
    ],
)
def test_bad_essay_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "e.csv").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        read_essays(tmp_path / "e.csv")


@pytest.mark.parametrize("essay", ["Hi", "x" * 900, "word " * 300, "A b c d e f g. H i j k l m n. O p q r s t u."])
def test_every_essay_has_a_short_excerpt(essay):
    start, end = pick_excerpt(essay, "id", 0)
    assert 0 < len(essay[start:end].strip()) <= 200


def test_descriptors_and_contrasts_are_the_papers(mirror):
    paper = pd.read_csv(mirror / "essays/paper_conditions.csv", keep_default_na=False)
    ours = load_conditions().query("kind == 'study'").set_index("condition")
    assert ours.descriptor.to_dict() == dict(zip(paper.attribute, paper.descriptor, strict=True))
    comparisons = paper[paper.role == "comparative"]
    assert ours.against[ours.against != ""].to_dict() == dict(
        zip(comparisons.contrast, comparisons.attribute, strict=True)
    )


def test_conditions_as_typed(tmp_path):
    (tmp_path / "c.csv").write_text("My plan\n\nCondition;Descriptor;Against\nNone;;\nTall;Tall, very.;none\n", "utf-8")
    assert load_conditions(str(tmp_path / "c.csv")).to_numpy().tolist() == [
        ["None", "", "", "study"],
        ["Tall", "Tall, very.", "None", "study"],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Base,,\nA,a,Bse", "Did you mean 'Base'"),
        ("Base,,\nA,a,A", "against itself"),
        ("Base,,\nA,a,", "no contrast"),
        ("B,b,\nA,a,B", "empty descriptor"),
        ("Base,,\nbase,a,Base", "Row 3"),
    ],
)
def test_bad_conditions_name_the_cause(tmp_path, rows, message):
    (tmp_path / "c.csv").write_text(f"condition,descriptor,against\n{rows}\n", "utf-8")
    with pytest.raises(UserError, match=message):
        load_conditions(str(tmp_path / "c.csv"))


def test_each_essay_draws_a_name_from_each_of_eight_groups():
    drawn = [name_conditions(str(n), 0) for n in range(60)]
    assert {len(names) for names in drawn} == {8}
    assert len({names["Name: Black female"] for names in drawn}) == 9
