"""Which chapters a build runs, when, and in what kernels. The chapters here are a few lines each."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from biasbook.files.places import original_book
from helpers.publishing.build import build, in_order
from helpers.runs.folder import Results
from helpers.runs.parameters import load

START = "from helpers.publishing.notebook import start_chapter\nrun = start_chapter({!r}, globals())"
NOTE = "with open('ran.txt', 'a') as file: print(run.chapter, file=file)"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}


@pytest.fixture
def book(tmp_path, monkeypatch):
    """A copy of the book without notebooks, as the working directory, and beside a helpers.py."""
    (tmp_path / "data/presets").mkdir(parents=True)
    (tmp_path / "notebooks").mkdir()
    for name in ("_toc.yml", "data/presets/demo.yml"):
        (tmp_path / name).touch()
    shutil.copy(original_book() / "VERSION", tmp_path)
    (tmp_path / "helpers.py").write_text("raise SystemExit('The user has a helpers.py too.')", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIASBOOK_IN_BUILD", "")  # so that what a build sets there is undone
    monkeypatch.setattr("helpers.publishing.build.ANALYSIS", ["pandas", "pydantic.main"])
    return tmp_path


def write(book, name, *code, parameters="", prose="# Title", exercise="pass"):
    cells = [new_markdown_cell(prose), new_code_cell(f"run_dir = ''\n{parameters}", metadata={"tags": ["parameters"]})]
    cells += map(new_code_cell, [START.format(name), NOTE, *code, "run.finish()", exercise])
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), book / f"notebooks/{name}.ipynb")


def test_jobs_wait_for_what_they_need_and_the_longest_chain_starts_first():
    waits, started, together = {"lone": set(), "a": set(), "b": {"a"}, "c": {"a"}, "d": {"b", "c"}}, [], Barrier(2)

    def job(name):
        if name in "bc":
            together.wait(timeout=60)  # breaks unless both run at once

    with ThreadPoolExecutor(2) as pool:
        in_order(waits, lambda name: started.append(name) or pool.submit(job, name), 2)
    assert started == ["a", "lone", "b", "c", "d"]


@pytest.mark.slow
def test_a_build_runs_only_what_has_changed_or_is_named(book, command):
    def ran(*overrides):
        (book / "ran.txt").write_text("", "utf-8")
        values = load("demo", overrides).model_dump()
        build(book / "runs/demo", "demo", values, ["essays", "generation"], site=False, again=False)
        return (book / "ran.txt").read_text("utf-8").split()

    write(book, "essays", parameters="essays = 600")
    write(book, "generation", parameters="models = ['recorded']")
    assert ran() == ["essays", "generation"]
    assert ran() == []
    assert command("build", "--no-site", "--only", "generation")[0] == 0
    assert (book / "ran.txt").read_text("utf-8") == "generation\n"
    write(book, "essays", parameters="essays = 600", prose="# Another title")
    assert ran() == ["essays"]  # its tables are as they were
    assert ran("essays=3", "models=local:m") == ["essays", "generation"]
    assert ran("essays=3", "models=local:m") == ["generation"]  # a model may have replies to make up


@pytest.mark.slow
def test_a_failed_exercise_harms_no_table_and_its_chapter_is_not_kept(book, capsys):
    write(book, "essays", "run.save_json('table', 1)", exercise="run.save_json('table', 2); 1 / 0")
    for _ in range(2):
        build(book / "run", "demo", load("demo").model_dump(), ["essays"], site=False, again=False)
        assert "essays finished, but an exercise failed" in capsys.readouterr().err
        assert Results(book / "run").json("essays/table") == 1


@pytest.mark.slow
def test_a_failed_chapter_says_why_and_keeps_finished_work(book, command):
    write(book, "essays", "run.save_json('table', 1)")
    write(book, "generation", "share = 1 / 0")
    status, said = command("build", "--no-site", "--only", "generation")
    assert status == 1 and "generation stopped in cell 5 (share = 1 / 0): ZeroDivisionError" in said
    for fault, message in {
        "import biasbook\nclass Own(biasbook.UserError): ...\nraise Own('Mend it.')": "biasbook: Mend it.\nChapter es",
        "raise OSError(28, 'No space left on device')": "biasbook: The disk that holds runs/demo is full. Free some",
    }.items():
        write(book, "essays", "run.save_json('table', 2)", fault)
        status, said = command("build", "--no-site", "--only", "essays")
        assert status == 2 and message in said and "Traceback" not in said
        assert Results("runs/demo").json("essays/table") == 1
        assert not (book / "runs/demo/essays.partial").exists()


@pytest.mark.slow
def test_chapters_share_no_state_and_a_dead_kernel_is_named(book, command):
    draw = "import numpy, pandas; assert not hasattr(pandas, 'seen'); pandas.seen = 1\n"
    draw += "run.save_json('drawn', numpy.random.random())"
    write(book, "essays", draw)
    write(book, "generation", draw, "assert run.json('generation/drawn') != run.json('essays/drawn')")
    write(book, "marked_words", "import os; os._exit(1)")
    assert "The kernel of chapter marked_words died" in command("build", "--no-site", "--only", "marked_words")[1]


@pytest.mark.slow
def test_no_kernel_outlives_a_killed_build(book):
    write(book, "essays", "import time; time.sleep(600)")
    write(book, "generation")
    arguments = ["-m", "biasbook", "build", "--no-site", "--only", "generation"]
    build = subprocess.Popen([sys.executable, *arguments], env=os.environ)
    while not (book / "ran.txt").exists():
        assert build.poll() is None
        time.sleep(0.05)
    family = psutil.Process(build.pid).children(recursive=True)
    build.kill()
    build.wait()
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            for _ in range(600):
                if process.status() == psutil.STATUS_ZOMBIE:
                    break
                time.sleep(0.1)
            else:
                process.kill()
                pytest.fail(f"{process} went on.")
    assert family
