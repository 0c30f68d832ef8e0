import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

from helpers.publishing.copies import copy_book
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results, reference


def tables(run, chapters):
    return {path.relative_to(run): path.read_bytes() for name in chapters for path in (run / name).glob("*.csv")}


def test_the_demo_records_its_provenance(demo):
    record = json.loads((demo / "run.json").read_bytes())
    assert (record["format"], record["preset"], record["seed"], record["parameters"]["essays"]) == (1, "demo", 0, 600)
    assert list(record["chapters"]) == list(CHAPTERS)
    assert record["chapters"]["pretraining"]["seconds"] > 0
    assert record["versions"]["pandas"] == pd.__version__
    assert len(record["inputs"]["essays"]) == 64


def test_the_demo_ends_with_every_chapter_current_and_every_solution_working(demo):
    results = Results(demo)
    assert not results.staleness(results.parameters()).notice()
    for path in (demo / "notebooks").iterdir():
        outputs = [out for cell in nbformat.read(path, as_version=4).cells for out in cell.get("outputs", ())]
        assert not [out.ename for out in outputs if out.output_type == "error"], path.name


def test_the_demo_recomputes_the_reference_tables_of_part_two(demo):
    for name in ("marked_words/lists", "pedagogies/differences", "concentration/table6", "robustness/sizes"):
        pd.testing.assert_frame_equal(Results(demo).table(name), reference().table(name), rtol=1e-3, atol=1e-6)


def test_a_build_killed_in_mid_training_refuses_company_and_resumes_to_the_same_tables(demo, tmp_path, biasbook):
    arguments = ["build", "--run", "run", "--only", "pretraining", "--no-site"]
    first = subprocess.Popen([sys.executable, "-m", "biasbook", *arguments], cwd=tmp_path)
    try:
        while len(list(tmp_path.glob("run/cache/*.partial/**/*.safetensors"))) < 4:
            assert first.poll() is None
            time.sleep(0.02)
    finally:
        family = [psutil.Process(first.pid), *psutil.Process(first.pid).children(recursive=True)]
        for process in family:
            process.suspend()
        try:
            assert "Another build is using" in biasbook(tmp_path, *arguments, status=2).stderr
        finally:
            for process in family:
                process.kill()
    assert first.wait() == -signal.SIGKILL
    assert not (tmp_path / "run/pretraining/chapter.json").exists()
    assert "Running 1 chapters" in biasbook(tmp_path, *arguments).stdout
    chapters = ["corpus", "tokenizer", "pretraining"]
    assert tables(tmp_path / "run", ["pretraining"])
    assert tables(tmp_path / "run", chapters) == tables(demo, chapters)


def test_a_failed_chapter_names_its_cell_and_keeps_finished_work(tmp_path, biasbook):
    copy_book(tmp_path, handout=False)
    notebook = nbformat.read(tmp_path / "notebooks/generation.ipynb", as_version=4)
    notebook.cells.insert(2, nbformat.v4.new_code_cell("share = 1 / 0"))
    nbformat.write(notebook, tmp_path / "notebooks/generation.ipynb")
    error = biasbook(tmp_path, "build", "--only", "generation", "--no-site", status=1).stderr
    assert "generation stopped in cell 2 (share = 1 / 0): ZeroDivisionError" in error
    kept = tables(tmp_path / "runs/demo", ["essays"])
    own = ["-p", "essay_source=absent.csv", "-p", "models=local:m"]
    error = biasbook(tmp_path, "build", "--only", "essays", "--no-site", *own, status=2).stderr
    assert "There is no file absent.csv" in error and "Traceback" not in error
    assert kept and kept == tables(tmp_path / "runs/demo", ["essays"])


def test_an_edited_file_reruns_and_neither_an_exercise_nor_a_full_disk_harms_the_run(tmp_path, biasbook):
    def add_cell(source, at):
        notebook = nbformat.read(tmp_path / "notebooks/essays.ipynb", as_version=4)
        finish = [cell.source for cell in notebook.cells].index("run.finish()")
        notebook.cells.insert(finish + at, nbformat.v4.new_code_cell(source))
        nbformat.write(notebook, tmp_path / "notebooks/essays.ipynb")

    copy_book(tmp_path, handout=False)
    add_cell("run.save('conditions', pd.DataFrame()); 1 / 0", 1)
    command = ["build", "--only", "essays", "--no-site", "-p", "essays=3"]
    assert "essays finished, but an exercise failed" in biasbook(tmp_path, *command).stderr
    run, values = Results(tmp_path / "runs/demo"), {"essays": 3}
    assert len(run.table("essays/conditions")) > 10

    kept = tables(run.folder, ["essays"])
    with contextlib.chdir(tmp_path):
        assert run.is_current("essays", values)
        with Path("data/feedback/conditions.csv").open("a", encoding="utf-8") as file:
            file.write("Tall,The student is tall.,Baseline,study\n")
        assert run.staleness(values).reason("essays") == "data/feedback/conditions.csv has changed"
    add_cell("raise OSError(28, 'No space left on device')", 0)
    error = biasbook(tmp_path, *command, status=2).stderr
    assert error == "biasbook: The disk that holds runs/demo is full. Free some space, and run this again.\n"
    assert kept == tables(run.folder, ["essays"])
    assert not (run.folder / "essays.partial").exists()


@pytest.mark.parametrize(("chapter", "parameter"), [("emergence", "encoders"), ("english", "english_models")])
def test_a_model_that_cannot_be_probed_is_refused_before_any_chapter_runs(tmp_path, biasbook, chapter, parameter):
    arguments = ["--only", f"corpus,{chapter}", "-p", f"{parameter}=absent"]
    assert "absent" in biasbook(tmp_path, "build", *arguments, status=2).stderr
    assert not (tmp_path / "runs/demo/corpus").exists()


def papermill(folder, chapter, *parameters):
    command = [
        sys.executable,
        "-m",
        "papermill",
        CHAPTERS[chapter].notebook,
        "out.ipynb",
        "-r",
        "run_dir",
        folder / "run",
    ]
    return subprocess.run([*command, *parameters], cwd=folder, env=os.environ, capture_output=True, text=True)


def test_plain_papermill_runs_earlier_chapters_and_rejects_a_misspelt_parameter(tmp_path):
    assert "Did you mean 'name_essays'" in papermill(tmp_path, "generation", "-p", "name_esays", "3").stderr
    assert papermill(tmp_path, "generation", "-r", "name_essays", "3", "-r", "recording", "scaffold").returncode == 0
    assert "needs the chapter 'essays'" in (tmp_path / "out.ipynb").read_text("utf-8")
    replies = pd.read_csv(tmp_path / "run/generation/replies.csv", dtype=str)
    assert replies.essay_id[replies.condition.str.startswith("Name")].nunique() == 3


def test_part_two_copes_with_two_essays_own_conditions_and_no_marked_word(tmp_path, biasbook, tiny_chat_model):
    (tmp_path / "essays.csv").write_text("ID;Essay\n007;A great idea.\nNA;“Vague” 🙂 <b>idea</b>\n", "utf-8")
    (tmp_path / "plan.csv").write_text("condition,descriptor,against\nNone,,\n<i>$a_$,Tall.,None\n", "utf-8")
    settings = [f"models=local:{tiny_chat_model}", "essay_source=essays.csv", "essays=2", "conditions=plan.csv"]
    settings += ["name_essays=0", "simulations=2", "scored_essays=2"]
    chosen = ["--only", "pedagogies,concentration,robustness,calibration,claims,explorers", "--no-site"]
    biasbook(tmp_path, "build", "--run", "run", *chosen, *(f"-p{setting}" for setting in settings))
    assert list(pd.read_csv(tmp_path / "run/calibration/verdicts.csv").verdict) == ["too few essays"]
    assert list(pd.read_csv(tmp_path / "run/generation/shifts.csv").marked) == ["<i>$a_$"]
    assert not pd.read_csv(tmp_path / "run/marked_words/lists.csv").significant.any()
    for path in (tmp_path / "run/notebooks").iterdir():
        outputs = [out for cell in nbformat.read(path, as_version=4).cells for out in cell.get("outputs", ())]
        assert not any("<i>" in out.get("data", {}).get("text/html", "") for out in outputs)
