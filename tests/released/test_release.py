"""What users stored and wrote with a release still works. `record.py` made the files, with that release."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd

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
    from biasbook.analysis.conditions import load_conditions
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
