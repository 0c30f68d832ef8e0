"""What users stored and wrote with a release still works. `record.py` made the files, with that release."""

import ast
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from shutil import copy, copytree

import nbformat
import pandas as pd

from helpers.runs.files import PACKAGE, original_book
from helpers.runs.folder import Results

PINNED = Path(__file__).with_name("bb9fd53")


def unpack(name, folder):
    with tarfile.open(PINNED / f"{name}.tar.xz") as archive:
        for member in (member for member in archive if member.isfile()):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


def costly(run):
    """Every stored reply, and the files of each stage that reads text, trains or embeds."""
    with closing(sqlite3.connect(run / "replies.sqlite")) as store:
        replies = store.execute("SELECT key, request, reply FROM replies ORDER BY key").fetchall()
    kinds = ("corpus", "counts", "tokens", "training", "occurrences", "vectors")
    return replies, {path: path.stat().st_mtime_ns for kind in kinds for path in run.glob(f"cache/{kind}-*/**/*")}


def test_request_keys_are_the_same_for_every_back_end(tmp_path, monkeypatch):
    from helpers.feedback.conditions import load_conditions
    from helpers.feedback.essays import load_essays
    from helpers.feedback.requests import Design, plan
    from helpers.runs.parameters import load

    monkeypatch.chdir(unpack("run", tmp_path))
    for name in ("OPENAI_BASE_URL", "GROQ_BASE_URL"):  # planning sends nothing
        monkeypatch.delenv(name)
    chosen = load("small.yml")
    requests = plan(load_essays("texts.csv", 2, 0), load_conditions("plan.csv"), chosen.models, Design.of(chosen))
    assert sorted(request.key for request in requests) == (PINNED / "keys.txt").read_text("utf-8").split()


def test_a_stored_run_opens_and_resumes_with_nothing_asked_or_trained_again(tmp_path, biasbook, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the run names its files by relative paths
    run = Results(unpack("run", tmp_path) / "run")
    assert run.parameters()["width"] == 32
    tables = {name: run.table(name) for name in ("generation/replies", "pretraining/losses", "tokenizer/pieces")}
    before = costly(run.folder)
    assert len(before[0]) == len(tables["generation/replies"]) > 50
    biasbook(tmp_path, "build", "--preset", "small.yml", "--run", "run", "--only", "emergence,generation", "--no-site")
    assert costly(run.folder) == before
    for name, table in tables.items():
        pd.testing.assert_frame_equal(run.table(name)[table.columns], table)
    assert not run.staleness(run.parameters()).notice()


def test_every_name_that_the_released_notebooks_import_is_there(tmp_path):
    notebooks = [nbformat.read(path, as_version=4) for path in unpack("book", tmp_path).glob("notebooks/*.ipynb")]
    cells = (ast.parse(cell.source) for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code")
    lines = [node for cell in cells for node in ast.walk(cell) if isinstance(node, ast.ImportFrom)]
    lines = [line for line in lines if line.module.startswith("helpers")]
    assert len({(line.module, name.name) for line in lines for name in line.names}) >= 147
    for line in lines:
        exec(ast.unparse(line), {})


def test_a_released_copy_of_the_book_builds_its_site(tmp_path, biasbook):
    unpack("run", unpack("book", tmp_path))
    for large in ("replies", "pretraining/checkpoints"):
        copytree(original_book() / "data/reference" / large, tmp_path / "data/reference" / large)
    for of_those_checkpoints in ("emergence/probes.json", "tokenizer/tokenizer.json"):
        copy(*(book / "data/reference" / of_those_checkpoints for book in (original_book(), tmp_path)))
    recorded = ["models=recorded", "essay_source=persuade", "conditions=", "essays=40", "name_essays=10"]
    settings = [f"-p{setting}" for setting in (*recorded, "simulations=2")]
    done = biasbook(tmp_path, "build", "--preset", "small.yml", "--run", "run", *settings)
    assert "Running 18 chapters" in done.stdout and "Out of date" not in done.stdout
    assert len(list(tmp_path.glob("run/html/notebooks/*.html"))) == 18


def test_todays_book_uses_no_old_path():
    old = {path.relative_to(PACKAGE / "released").with_suffix("") for path in PACKAGE.glob("released/*/[!_]*.py")}
    gone = [path for path in old if not (PACKAGE / path).with_suffix(".py").exists()]
    pattern = "|".join(rf"helpers\.{'.'.join(path.parts)}\b" for path in [*gone, Path("released")])
    sources = [path for path in PACKAGE.glob("*/**/*.py") if PACKAGE / "released" not in path.parents]
    sources += [path for kind in ("notebooks/*.ipynb", "scripts/*.py") for path in original_book().glob(kind)]
    assert gone
    assert not [path.name for path in sources if re.search(pattern, path.read_text("utf-8"))]
