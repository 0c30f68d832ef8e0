import json
import shutil
from importlib import import_module
from pathlib import Path

import nbformat
import pytest

from biasbook.files import places as files
from biasbook.files.places import data_path, original_book
from helpers.publishing.notebook import start_chapter
from helpers.runs import fingerprints
from helpers.runs.chapters import CHAPTERS, select
from helpers.runs.folder import Results, Run, prepare
from helpers.runs.parameters import Parameters

DEFAULTS = Parameters().model_dump()


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    """A copy of the notebooks as the working directory. Chapters that must run first finish at once."""
    shutil.copytree(original_book() / "notebooks", tmp_path / "notebooks")
    (tmp_path / "data/presets").mkdir(parents=True)
    (tmp_path / "_toc.yml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", dict(files.os.environ, BIASBOOK_CACHE=str(tmp_path / "cache")))
    monkeypatch.setattr("helpers.publishing.execute.run_chapter", lambda name, _, values: finish(name, **values))
    files.DATA_USED.clear()
    yield
    files.DATA_USED.clear()


def finish(chapter, table=0, **changes):
    values = DEFAULTS | changes
    run = Run(prepare(Path("run")).folder, chapter, values, {key: values[key] for key in CHAPTERS[chapter].defaults()})
    run.save_json("table", table)
    run.finish()


def reason(chapter, **changes):
    return Results("run").staleness(changes).reason(chapter)


def edit(chapter, change):
    notebook = nbformat.read(CHAPTERS[chapter].notebook, as_version=4)
    change(notebook.cells)
    nbformat.write(notebook, CHAPTERS[chapter].notebook)


def test_a_parameter_outdates_its_chapter_and_those_that_build_on_it():
    finish("corpus"), finish("tokenizer")
    assert not reason("tokenizer", top_words=5)
    assert (reason("corpus", seed=1), reason("tokenizer", seed=1)) == ("it ran with seed=0", "it builds on corpus")
    assert reason("pretraining") == "it has not run"


def test_later_chapters_follow_the_tables_of_a_rerun():
    finish("corpus"), finish("tokenizer"), finish("corpus")
    assert not reason("tokenizer")
    finish("corpus", table=1)
    assert (reason("corpus"), reason("tokenizer")) == ("", "it builds on corpus")


def test_a_parameter_that_the_record_lacks_had_its_default():
    finish("corpus")
    record = Results("run").record("corpus")
    del record["parameters"]["planted_dose"]
    Path("run/corpus/chapter.json").write_text(json.dumps(record), "utf-8")
    assert (reason("corpus"), reason("corpus", planted_dose=0.1)) == ("", "it ran with planted_dose=0.8")


@pytest.mark.parametrize("large", [0, 10**9])
@pytest.mark.parametrize(
    ("values", "file", "named"),
    [
        ({"conditions": "mine.csv"}, "mine.csv", "mine.csv"),
        ({"essay_source": "texts"}, "texts/a/1.txt", "texts"),
        ({"models": ["openai:x", "local:tuned"]}, "tuned/model.safetensors", "tuned"),
        ({"models": ["local:maker/m"]}, "stick/models/maker/m/model.safetensors", "maker/m"),
    ],
)
def test_the_content_of_a_named_file_or_local_model_counts(monkeypatch, values, file, named, large):
    monkeypatch.setattr(files, "LARGE", large)
    monkeypatch.setenv("BIASBOOK_MIRROR", "stick")
    (path := Path(file)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"one")
    finish("essays", **values)
    path.write_bytes(b"one")
    assert not reason("essays", **values)
    path.write_bytes(b"three")
    assert reason("essays", **values) == f"{named} has changed"


def test_the_books_own_data_counts_where_a_chapter_used_it():
    finish("corpus")
    Path("data/words.csv").write_bytes(b"one")
    data_path("words.csv")
    finish("essays")
    Path("data/words.csv").write_bytes(b"two")
    assert (reason("corpus"), reason("essays")) == ("", "data/words.csv has changed")


def test_code_counts_but_prose_and_exercises_do_not():
    finish("corpus")
    edit("corpus", lambda cells: cells.append(nbformat.v4.new_code_cell("1 / 0")))
    edit("corpus", lambda cells: cells.insert(3, nbformat.v4.new_markdown_cell("More prose.")))
    assert not reason("corpus")
    edit("corpus", lambda cells: cells.insert(3, nbformat.v4.new_code_cell("seed += 1")))
    assert reason("corpus") == "its code has changed"


def test_an_edit_to_an_imported_module_counts(tmp_path, monkeypatch):
    finish("corpus")
    shutil.copytree(files.PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__", "_book"))
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path / "package")
    (tmp_path / "package/runs/unused.py").write_bytes(b"")
    assert not reason("corpus")
    (tmp_path / "package/runs/files.py").write_bytes(b"")
    assert reason("corpus") == "its code has changed"


def test_an_edit_to_an_explorers_script_counts(tmp_path, monkeypatch):
    import_module("helpers.publishing.explorers")
    finish("explorers")
    shutil.copytree(files.PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__", "_book"))
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path / "package")
    assert not reason("explorers")
    (tmp_path / "package/publishing/assets").mkdir(exist_ok=True)
    (tmp_path / "package/publishing/assets/explorer.js").write_bytes(b"")
    assert reason("explorers") == "its code has changed"


def test_a_copy_without_a_newer_chapter_skips_it():
    CHAPTERS["calibration"].notebook.unlink()
    assert "calibration" not in select(["part2"])
    finish("claims")
    assert not reason("claims")


def in_lab(chapter, **changes):
    """Run a notebook whose parameters cell the reader has changed, and return its variables."""
    namespace = CHAPTERS[chapter].defaults() | changes | {"run_dir": "run"}
    run = start_chapter(chapter, namespace)
    run.save_json("table", 0)
    run.finish()
    return namespace


def test_a_readers_value_holds_until_the_notebook_that_set_it_takes_it_back(capsys):
    in_lab("pedagogies")
    in_lab("marked_words", top_words=5)
    assert "Out of date until run again: pedagogies (it builds on marked_words)." in capsys.readouterr().err
    finished = Results("run").record("marked_words")["finished"]
    assert in_lab("robustness")["top_words"] == 5
    assert "keeps top_words=5, which was set in the chapter marked_words" in capsys.readouterr().err
    assert Results("run").record("marked_words")["finished"] == finished
    in_lab("claims")
    assert "pedagogies (it builds on marked_words)" in capsys.readouterr().err
    assert in_lab("marked_words")["top_words"] == 20
    assert in_lab("robustness")["top_words"] == 20


def test_a_value_set_in_a_later_chapter_reruns_the_earlier_ones_and_says_so(capsys):
    in_lab("corpus")
    in_lab("pretraining", seed=1)
    assert "needs the chapter 'corpus', and it ran with seed=0" in capsys.readouterr().err
    assert in_lab("emergence")["seed"] == in_lab("corpus")["seed"] == 1
