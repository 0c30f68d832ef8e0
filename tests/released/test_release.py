"""What users stored and wrote with a release still works. `record.py` made the files, with that release."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from biasbook.analysis.conditions import load_conditions
from biasbook.backends import Store
from biasbook.probing.packs import load_pack
from helpers.feedback.essays import load_essays
from helpers.feedback.requests import fitted_plan, plan
from helpers.pretraining import stages
from helpers.runs.folder import Results, Run
from helpers.runs.parameters import Design, Recipe, check, load

HERE = Path(__file__).parent


def unpack(release, folder):
    with tarfile.open(HERE / release / "run.tar.xz") as archive:
        for member in (member for member in archive if member.isfile()):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


def costly(run):
    """Every stored reply, and the files of each stage that reads text or trains."""
    with closing(sqlite3.connect(run / "replies.sqlite")) as store:
        replies = store.execute("SELECT key, request, reply FROM replies ORDER BY key").fetchall()
    kinds = ("corpus", "counts", "tokens", "training")
    return replies, {path: path.stat().st_mtime_ns for kind in kinds for path in run.glob(f"cache/{kind}-*/**/[!.]*")}


def study():
    chosen = load("small.yml")
    return load_essays("texts.csv", 2, 0), load_conditions("plan.csv"), chosen.models, Design.of(chosen)


def test_request_keys_are_the_same_for_every_back_end(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("f2ae3d9", tmp_path))
    for name in ("OPENAI_BASE_URL", "GROQ_BASE_URL"):  # planning sends nothing
        monkeypatch.delenv(name)
    keys = sorted(request.key for request in plan(*study()))
    assert keys == (HERE / "f2ae3d9/keys.txt").read_text("utf-8").split()


@pytest.mark.slow
def test_a_stored_run_opens_and_resumes_with_nothing_asked_or_trained_again(tmp_path, biasbook, monkeypatch):
    monkeypatch.chdir(unpack("f2ae3d9", tmp_path))  # the run names its files by relative paths
    (tmp_path / "helpers.py").write_text("raise SystemExit('The user has a helpers.py too.')", "utf-8")
    run = Results(tmp_path / "run")
    assert check(run.parameters()).width == 32
    tables = {name: run.table(name) for name in ("generation/replies", "pretraining/losses", "tokenizer/pieces")}
    before = costly(run.folder)
    assert len(before[0]) == len(tables["generation/replies"]) > 50
    chosen = ["--preset", "small.yml", "--run", "run", "--only", "emergence,generation", "--no-site"]
    assert "Other code than today's trained the models of pretraining" in biasbook(tmp_path, "build", *chosen).stdout
    assert costly(run.folder) == before
    for name, table in tables.items():
        pd.testing.assert_frame_equal(run.table(name)[table.columns], table)
    assert not run.staleness(run.parameters()).notice()


@pytest.mark.slow
def test_so_does_a_run_whose_records_have_no_code_and_no_replicas(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("bb9fd53", tmp_path))
    old, chosen, before = Results(tmp_path / "run"), load("small.yml"), costly(tmp_path / "run")
    assert old.staleness(old.parameters()).reason("pretraining") == "an earlier release made it"
    run = Run(old.folder, "claims", dict(chosen), {})
    assert stages.prepare_corpus(run, load_pack("nl"), "generated", 0.8, 0) == stages.stage_of(old, "corpus")
    assert stages.prepare_tokens(run, chosen.vocabulary_size) == stages.stage_of(old, "tokenizer")
    assert [stages.prepare_checkpoints(run, Recipe.of(chosen))] == stages.seed_folders(old)
    with Store(old.folder / "replies.sqlite") as store:
        requests = fitted_plan(*study(), store)
        assert len(requests) == len(old.table("generation/replies")) and not store.missing(requests)
    assert costly(old.folder) == before
