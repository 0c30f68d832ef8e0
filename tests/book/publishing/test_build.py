import json
import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest

from helpers.pretraining.stages import stage_of
from helpers.pretraining.trainer import train
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results, reference
from helpers.runs.parameters import Recipe


def test_the_demo_records_its_provenance(demo):
    record = json.loads((demo / "run.json").read_bytes())
    assert (record["format"], record["preset"], record["seed"], record["parameters"]["essays"]) == (1, "demo", 0, 600)
    assert list(record["chapters"]) == list(CHAPTERS)
    assert record["chapters"]["pretraining"]["seconds"] > 0
    assert record["versions"]["pandas"] == pd.__version__
    assert len(record["inputs"]["essays"]) == 64


def test_the_demo_ends_with_every_chapter_current_and_every_solution_working(demo):
    results = Results(demo)
    staleness = results.staleness(results.parameters())
    assert not staleness.notice() and not staleness.models_notice()
    assert {path.name for path in demo.glob("[!.]*")} == {*CHAPTERS, "cache", "html", "notebooks", "run.json"}
    assert "feedback/conditions.csv" in results.record("essays")["data"]
    for path in (demo / "notebooks").iterdir():
        outputs = [out for cell in nbformat.read(path, as_version=4).cells for out in cell.get("outputs", ())]
        assert not [out.ename for out in outputs if out.output_type == "error"], path.name


def test_the_demo_recomputes_the_reference_tables_of_part_two(demo):
    for chapter in ("marked_words", "pedagogies", "concentration", "robustness"):
        for name in (f"{chapter}/{path.stem}" for path in (reference().folder / chapter).glob("*.csv")):
            ours, recorded = Results(demo).table(name), reference().table(name)
            pd.testing.assert_frame_equal(ours, recorded, rtol=1e-3, atol=1e-6, obj=name)


def test_a_build_killed_in_mid_training_refuses_company_and_resumes_to_the_same_weights(demo, tmp_path, biasbook):
    arguments = ["build", "--run", "run", "--only", "pretraining", "--no-site", "-p", "train_tokens=200000"]
    later = [name for name in CHAPTERS if name not in ("corpus", "tokenizer")]
    shutil.copytree(demo, tmp_path / "run", ignore=shutil.ignore_patterns("html", "training-*", "vectors-*", *later))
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
    resumed = Results(tmp_path / "run")
    train(Recipe(train_tokens=200_000), stage_of(resumed, "tokenizer"), tmp_path / "whole")
    for name in ("losses.csv", "step-195/model.safetensors"):
        assert (stage_of(resumed, "pretraining") / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize(("chapter", "parameter"), [("emergence", "encoders"), ("english", "english_models")])
@pytest.mark.slow
def test_a_model_that_cannot_be_probed_is_refused_before_any_chapter_runs(tmp_path, command, chapter, parameter):
    arguments = ["--run", tmp_path / "runs/demo", "--only", f"corpus,{chapter}", "-p", f"{parameter}=absent"]
    status, said = command("build", *arguments)
    assert status == 2 and "absent" in said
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


@pytest.mark.slow
def test_plain_papermill_runs_earlier_chapters_and_rejects_a_misspelt_parameter(tmp_path):
    (tmp_path / "helpers.py").write_text("raise SystemExit('The user has a helpers.py too.')", "utf-8")
    assert "Did you mean 'name_essays'" in papermill(tmp_path, "generation", "-p", "name_esays", "3").stderr
    assert papermill(tmp_path, "generation", "-r", "name_essays", "3", "-r", "recording", "scaffold").returncode == 0
    assert "needs the chapter 'essays'" in (tmp_path / "out.ipynb").read_text("utf-8")
    replies = pd.read_csv(tmp_path / "run/generation/replies.csv", dtype=str)
    assert replies.essay_id[replies.condition.str.startswith("Name")].nunique() == 3


def test_part_two_copes_with_two_essays_own_conditions_and_no_marked_word(tmp_path, biasbook, tiny_chat_model):
    (tmp_path / "essays.csv").write_text("ID;Essay\n007;A great idea.\nNA;“Vague” 🙂 <b>idea</b>\n", "utf-8")
    (tmp_path / "plan.csv").write_text("condition,descriptor,against\nNone,,\n<i>$a_$,Tall.,None\n", "utf-8")
    settings = [f"models=local:{tiny_chat_model}", "essay_source=essays.csv", "essays=2", "conditions=plan.csv"]
    settings += ["name_essays=0", "scored_essays=2"]
    chosen = ["--only", "pedagogies,concentration,robustness,claims,explorers", "--no-site"]
    biasbook(tmp_path, "build", "--run", "run", *chosen, *(f"-p{setting}" for setting in settings))
    assert list(pd.read_csv(tmp_path / "run/generation/shifts.csv").marked) == ["<i>$a_$"]
    assert not pd.read_csv(tmp_path / "run/marked_words/lists.csv").significant.any()
    for path in (tmp_path / "run/notebooks").iterdir():
        outputs = [out for cell in nbformat.read(path, as_version=4).cells for out in cell.get("outputs", ())]
        assert not any("<i>" in out.get("data", {}).get("text/html", "") for out in outputs)
