"""Which chapters a build runs, when, and in what kernels. The chapters here are a few lines each."""

import contextlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers.publishing.build import in_order

START = "from helpers.publishing.notebook import start_chapter\nrun = start_chapter({!r}, globals())"
NOTE = "with open('ran.txt', 'a') as file: print(run.chapter, file=file)"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}


def write(book, name, *code, parameters="", prose="# Title", exercise="pass"):
    """A chapter in a copy of the book that has no others."""
    (book / "data/presets").mkdir(parents=True, exist_ok=True)
    (book / "notebooks").mkdir(exist_ok=True)
    (book / "_toc.yml").touch()
    (book / "data/presets/demo.yml").touch()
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


def test_a_build_runs_only_what_has_changed_or_is_named(tmp_path, biasbook):
    def ran(*arguments):
        (tmp_path / "ran.txt").write_text("", "utf-8")
        biasbook(tmp_path, "build", "--no-site", *arguments)
        return (tmp_path / "ran.txt").read_text("utf-8").split()

    write(tmp_path, "essays", parameters="essays = 600")
    write(tmp_path, "generation", parameters="models = ['recorded']")
    assert ran() == ["essays", "generation"]
    assert ran() == []
    assert ran("--only", "generation") == ["generation"]
    write(tmp_path, "essays", parameters="essays = 600", prose="# Another title")
    assert ran() == ["essays"]  # its tables are as they were
    assert ran("-p", "essays=3", "-p", "models=local:m") == ["essays", "generation"]
    assert ran("-p", "essays=3", "-p", "models=local:m") == ["generation"]  # a model may have replies to make up


def test_a_chapter_whose_exercise_failed_is_not_kept(tmp_path, biasbook):
    write(tmp_path, "essays", exercise="1 / 0")
    for _ in range(2):
        assert "an exercise failed" in biasbook(tmp_path, "build", "--no-site").stderr


def test_chapters_share_no_state_and_a_dead_kernel_is_named(tmp_path, biasbook):
    draw = "import numpy, pandas; assert not hasattr(pandas, 'seen'); pandas.seen = 1\n"
    draw += "run.save_json('drawn', numpy.random.random())"
    write(tmp_path, "essays", draw)
    write(tmp_path, "generation", draw, "assert run.json('generation/drawn') != run.json('essays/drawn')")
    write(tmp_path, "marked_words", "import os; os._exit(1)")
    assert "The kernel of chapter marked_words died" in biasbook(tmp_path, "build", "--no-site", status=1).stderr


def test_no_kernel_outlives_a_killed_build(tmp_path):
    write(tmp_path, "essays", "import time; time.sleep(600)")
    write(tmp_path, "generation")
    build = subprocess.Popen([sys.executable, "-m", "biasbook", "build", "--no-site"], cwd=tmp_path, env=os.environ)
    while not (tmp_path / "ran.txt").exists():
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
