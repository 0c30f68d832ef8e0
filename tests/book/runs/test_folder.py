import json
from pathlib import Path

import pandas as pd
import pytest

from biasbook.files.errors import UserError
from biasbook.files.writing import whole_file, whole_folder
from helpers.runs.folder import Results, Run, prepare, read_csv, write_csv


def test_a_file_appears_whole_or_not_at_all(tmp_path):
    (tmp_path / "t").write_bytes(b"old")
    with pytest.raises(ZeroDivisionError), whole_file(tmp_path / "t") as scratch:
        scratch.write_bytes(b"half")
        raise ZeroDivisionError
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("t", b"old")]


def test_labels_stay_text_in_a_table(tmp_path):
    table = pd.DataFrame(
        {"essay_id": ["007", "5E+11"], "word": ["null", "NA"], "text": ["", "“é”\n🙂"], "z": [1.5, None]}
    )
    run = Run(prepare(tmp_path).folder, "essays", {}, {})
    run.save("t", table)
    run.finish()
    pd.testing.assert_frame_equal(Results(tmp_path).table("essays/t"), table)
    with pytest.raises(UserError, match="biasbook build --only generation"):
        Results(tmp_path).table("generation/replies")


def test_a_rerun_replaces_the_tables_only_when_it_finishes(tmp_path):
    results = prepare(tmp_path)
    first = Run(tmp_path, "essays", {}, {})
    first.save_json("kept", 1), first.save_json("dropped", 1), first.finish()
    (tmp_path / "essays/notes.txt").write_bytes(b"the reader's own")
    record = results.record("essays")
    second = Run(tmp_path, "essays", {}, {})
    second.save_json("kept", 2)
    assert (second.credited("x").json("essays/kept"), second.has("essays/dropped")) == (2, False)
    assert (results.json("essays/kept"), results.has("essays/dropped"), results.record("essays")) == (1, True, record)
    second.finish()
    assert sorted(path.name for path in (tmp_path / "essays").iterdir()) == ["chapter.json", "kept.json", "notes.txt"]
    second.save_json("exercise", 3)
    assert (second.json("essays/kept"), results.json("essays/kept"), results.has("essays/exercise")) == (2, 2, False)
    second.finish()
    assert (results.json("essays/kept"), results.json("essays/exercise")) == (2, 3)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line_and_replaces_no_output(tmp_path):
    (tmp_path / "words.csv").write_bytes(b"old")
    with pytest.raises(UserError, match=f"^The disk that holds {tmp_path} is full"), whole_folder(tmp_path) as scratch:
        (scratch / "words.csv").write_bytes(b"new")
        Path("/dev/full").write_bytes(b"report")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("words.csv", b"old")]


def test_other_folders_and_newer_formats_are_left_alone(tmp_path):
    (tmp_path / "essays").mkdir()
    with pytest.raises(UserError, match="not a run folder"):
        prepare(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}), "utf-8")
    with pytest.raises(UserError, match="format 99"):
        prepare(tmp_path)


def test_a_cell_that_a_spreadsheet_would_run_is_text_and_reads_back_as_it_was(tmp_path):
    texts = ["=1+1", "'=kept", " @x", "-", "'s ochtends", "", "a\n=b"]
    table = pd.DataFrame({"text": texts, "+z": [-1.5, None, 2, 3, 4, 5, 6], "mixed": [-1, "=A1", *"abcde"]})
    write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8-sig").startswith("text,'+z,mixed\n'=1+1,-1.5,-1\n''=kept,,'=A1\n")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "t.csv"), table.astype({"mixed": str}))


def test_a_table_with_nothing_to_escape_is_plain_and_one_from_before_escaping_keeps_its_apostrophes(tmp_path):
    table = pd.DataFrame({"word": ["één", None], "flag": [True, None], "n": [1, 2]})
    write_csv(table.assign(kind=pd.Categorical(["a", "b"])), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == "word,flag,n,kind\néén,True,1,a\n,,2,b\n".encode()
    (tmp_path / "old.csv").write_bytes(b"text\n'- said she\n")
    assert list(read_csv(tmp_path / "old.csv").text) == ["'- said she"]
