import json
import shutil
from pathlib import Path

import nbformat
import pytest

from biasbook.files import places as files
from biasbook.files.errors import UserError
from biasbook.files.places import data_path, original_book
from helpers.publishing.notebook import start_chapter
from helpers.publishing.pages import for_readers
from helpers.runs.chapters import CHAPTERS, users_of
from helpers.runs.folder import Results, Run, prepare
from helpers.runs.parameters import Parameters

DEFAULTS = Parameters().model_dump()


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    """A copy of the notebooks as the working directory. Chapters that must run first finish at once."""
    shutil.copytree(original_book() / "notebooks", tmp_path / "notebooks")
    (tmp_path / "data/presets").mkdir(parents=True)
    (tmp_path / "_toc.yml").touch()
    shutil.copy(original_book() / "VERSION", tmp_path)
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
    monkeypatch.setattr("biasbook.files.hashes.LARGE", large)
    monkeypatch.setenv("BIASBOOK_MIRROR", "stick")
    (path := Path(file)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"one")
    finish("essays", **values)
    path.write_bytes(b"one")
    assert not reason("essays", **values)
    path.write_bytes(b"three")
    assert reason("essays", **values) == f"{named} has changed"


def test_new_weights_on_the_hub_count(tmp_path, monkeypatch):
    def seen(commit):
        model = tmp_path / "hub/models--maker--m"
        for file, content in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
            (model / file).parent.mkdir(parents=True, exist_ok=True)
            (model / file).write_text(content, "utf-8")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    seen("a" * 40)
    finish("english", english_models=["maker/m"])
    assert not reason("english", english_models=["maker/m"])
    seen("b" * 40)
    assert reason("english", english_models=["maker/m"]) == "maker/m has new weights"
    shutil.rmtree(tmp_path / "hub")  # as on another machine
    assert not reason("english", english_models=["maker/m"])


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


def test_an_edit_to_an_imported_module_counts(edited):
    finish("corpus")
    edited("helpers/runs/unused.py")
    assert not reason("corpus")
    edited("helpers/runs/folder.py")
    assert reason("corpus") == "its code has changed"


def test_an_edit_to_an_explorers_script_counts(edited):
    finish("explorers")
    assert not reason("explorers")
    edited("helpers/publishing/assets/explorer.js")
    assert reason("explorers") == "its code has changed"


def test_models_that_other_code_trained_are_kept_and_named_until_they_are_moved_away(edited, capsys):
    def pretrain():
        run = Run(Path("run"), "pretraining", DEFAULTS, CHAPTERS["pretraining"].defaults())
        folder = run.trained("training", {}, trainings.append, ["helpers/pretraining/muon.py"])
        run.finish()
        return folder

    def page(name):
        notebook = nbformat.read(CHAPTERS[name].notebook, as_version=4)
        notebook.metadata["language_info"] = {"name": "python"}
        return for_readers(notebook, name, Results("run").staleness({})).cells[1].source

    trainings, named = [], "Other code than today's trained the models of pretraining."
    finish("corpus"), finish("tokenizer")
    old = pretrain()
    assert not Results("run").staleness({}).models_notice()
    edited("helpers/pretraining/muon.py")
    finish("corpus"), finish("tokenizer")  # this process may have imported it
    assert (pretrain(), len(trainings), reason("pretraining")) == (old, 1, "")
    assert named in capsys.readouterr().err
    assert named in page("templates") and "`cache/training-*`" in page("pretraining") and named not in page("corpus")
    shutil.rmtree(old)
    assert reason("pretraining") == "the models that other code trained have been removed"
    assert pretrain().name != old.name  # so that nothing that was cached for the old weights is served
    assert len(trainings) == 2 and not Results("run").staleness({}).models_notice()
    assert [path.name for path in Path("run/pretraining").iterdir()] == ["chapter.json"]


def in_lab(chapter, **changes):
    """Run a notebook whose parameters cell the reader has changed, and return its variables."""
    namespace = CHAPTERS[chapter].defaults() | changes | {"run_dir": "run"}
    run = start_chapter(chapter, namespace)
    run.save_json("table", 0)
    run.finish()
    return namespace | {"run": run}


def test_a_readers_value_holds_until_the_notebook_that_set_it_takes_it_back(capsys):
    in_lab("pedagogies")
    in_lab("marked_words", top_words=5)
    assert "Out of date until run again: pedagogies (it builds on marked_words)." in capsys.readouterr().err
    in_lab("claims")
    assert "pedagogies (it builds on marked_words)" in capsys.readouterr().err
    finished = Results("run").record("marked_words")["finished"]
    assert in_lab("robustness")["top_words"] == 5
    assert "keeps top_words=5, which was set in the chapter marked_words" in capsys.readouterr().err
    assert Results("run").record("marked_words")["finished"] == finished
    assert in_lab("marked_words")["top_words"] == 20
    assert in_lab("robustness")["top_words"] == 20


def test_a_value_set_in_a_later_chapter_reruns_the_earlier_ones_and_says_so(capsys):
    in_lab("essays")
    in_lab("generation", recording="scaffold")
    assert "needs the chapter 'essays', and it ran with recording=numbered" in capsys.readouterr().err
    assert in_lab("essays")["recording"] == "scaffold"


def test_a_seed_in_a_notebook_is_that_chapters_alone():
    in_lab("pretraining")
    earlier = [Results("run").record(name) for name in ("corpus", "tokenizer", "pretraining")]
    assert in_lab("audit", seed=1)["seed"] == in_lab("emergence", seed=1)["run"].values["seed"] == 1
    later = in_lab("dimensions")
    assert (later["seed"], later["run"].changed()) == (0, ["seed"])
    assert [Results("run").record(name) for name in ("corpus", "tokenizer", "pretraining")] == earlier
    assert Results("run").record("emergence")["parameters"]["seed"] == 1
    assert (Results("run").parameters()["seed"], Results("run").staleness({}).notice()) == (0, "")
    assert in_lab("emergence")["seed"] == 0
    assert reason("dimensions") == "it builds on emergence"


def save_line(chapter, line):
    """As JupyterLab saves a reader's change to the parameters cell."""

    def change(cells):
        (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", ()))
        cell.source += f"\n{line}"

    edit(chapter, change)


def test_a_saved_value_is_the_readers_and_never_the_default():
    save_line("corpus", "planted_dose = 0.2")
    assert CHAPTERS["corpus"].defaults()["planted_dose"] == 0.8
    assert in_lab("corpus", planted_dose=0.2)["run"].changed() == ["planted_dose"]
    assert in_lab("tokenizer")["run"].changed() == ["planted_dose"]
    assert in_lab("essays")["run"].changed() == []


def test_a_page_gives_the_values_that_its_parameters_cell_does_not_show():
    cells = [
        ("language = 'nl'\ncorpus = 'open'\nplanted_dose = 0.8\nseed = 0", "parameters"),
        ("", "injected-parameters"),
    ]
    cells = [nbformat.v4.new_code_cell(source, metadata={"tags": [tag]}) for source, tag in cells]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(CHAPTERS["corpus"].notebook, 4).metadata)
    notebook.metadata["language_info"] = {"name": "python"}
    page = for_readers(notebook, "corpus", prepare(Path("run")).staleness({"seed": 3}))
    assert page.cells[-1].source == "# This run used:\ncorpus = 'generated'\nseed = 3"


@pytest.mark.parametrize("line", ["min_count = 30 // 2", "min_count = (", "min_cont = 3"])
def test_a_saved_line_troubles_no_other_chapter(line):
    save_line("marked_words", line)
    assert "marked_words" in users_of()["min_count"]
    assert in_lab("essays")["essays"] == 600
    if "min_cont" in line:
        with pytest.raises(UserError, match=r"'min_cont'\. Did you mean 'min_count'"):
            in_lab("marked_words")
    else:
        assert in_lab("marked_words", min_count=15)["min_count"] == 15
