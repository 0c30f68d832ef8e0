"""Part I's recorded tables, and the typed findings that rest on them."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest

from biasbook.probing.pooling import accuracies, pool
from biasbook.probing.probe import Examples
from helpers.publishing.typed import Typed
from helpers.replication import findings
from helpers.runs.chapters import CHAPTERS, select
from helpers.runs.folder import Results, reference

FOLDERS = [*select(["part1"]), "german", "seeds"]
TABLES = [f"{name}/{path.stem}" for name in FOLDERS for path in sorted((reference().folder / name).glob("*.csv"))]


@pytest.mark.parametrize("name", [name for name in TABLES if "low" in reference().table(name)])
def test_no_estimate_lies_outside_its_own_interval(name):
    table = reference().table(name).dropna(subset="low")
    estimate = table[next(column for column in ("estimate", "accuracy", "shift") if column in table)]
    assert table[~estimate.between(table.low - 1e-9, table.high + 1e-9)].to_dict("records") == []


def test_the_seeds_final_interval_follows_from_their_words():
    words, seeds = reference().table("emergence/words"), reference().table("emergence/seeds")
    draws = Examples.of(np.zeros((len(words), 1)), words).draws(words.accuracy.to_numpy(), 0)
    runs = [pd.DataFrame({"all": draws - draws[0] + end}) for end in seeds.groupby("replicate").accuracy.last()]
    columns, last = ["accuracy", "low", "high"], reference().table("emergence/accuracy").query("probe == 'all'").tail(1)
    np.testing.assert_allclose(last[columns], accuracies(pool(runs, 0))[columns], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("templates", "templates/models"), ("frames", "context/frames"), ("patching", "patching/measures")],
)
def test_the_first_seed_trained_again_gives_the_shipped_ones_results(name, shown):
    again, shipped = (
        reference().table(each).query("model == 'our first seed' and step == step.max()").estimate
        for each in (f"seeds/{name}", shown)
    )
    assert len(shipped) > 10
    np.testing.assert_allclose(again, shipped, atol=0.01)


@pytest.mark.parametrize(
    ("chapter", "table"),
    [("dimensions", "erasure"), ("templates", "templates"), ("context", "frames"), ("patching", "patching")],
)
def test_a_flipped_sign_in_another_seed_fails_the_chapter(monkeypatch, chapter, table):
    assert_flipping_fails(monkeypatch, chapter, f"seeds/{table}", "model == 'our second seed'")


def test_the_recorded_encoder_and_a_runs_own_never_share_a_name(tmp_path):
    (tmp_path / "emergence").mkdir()
    reference().table("emergence/accuracy").to_csv(tmp_path / "emergence/accuracy.csv")
    assert set(findings.table_of(Results(tmp_path), "emergence/accuracy").model) == {"your encoder"}
    assert set(findings.recorded("emergence/accuracy").model) == {"our Dutch encoder"}


def assert_findings(chapter):
    """Runs the chapter's imports and its hidden assertions, and none of its analysis."""
    cells = [cell for cell in nbformat.read(CHAPTERS[chapter].notebook, 4).cells if cell.cell_type == "code"]
    names = {"says": Typed(chapter)}
    exec(cells[1].source.partition("run = start_chapter")[0], names)
    for cell in cells:
        if re.search(r"\bsays\(", cell.source):
            exec(cell.source, names)


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("emergence/lead", "measure == 'lead'"),
        ("dimensions/models", "probe == 'rest minus best'"),
        ("dimensions/recall_gaps", "classes == 'as they come'"),
        ("templates/models", "measure == 'cue shift'"),
        ("templates/models", "measure == 'suffix gain'"),
        ("context/frames", "measure == 'cue shift'"),
        ("context/layers", "measure == 'cue shift'"),
        ("context/pronoun_checks", "measure == 'rank correlation with the probe'"),
        ("patching/measures", "measure == 'cue shift, same minus other'"),
        ("patching/attempts", "measure == 'share through profession'"),
        ("patching/map", "part == 'subject'"),
        ("planted/effects", "effect == 'slope on the dose'"),
        ("english/templates", "measure == 'stereotype shift'"),
        ("german/templates", "measure == 'cue shift'"),
    ],
)
def test_a_flipped_sign_fails_the_chapter(monkeypatch, table, rows):
    assert_flipping_fails(monkeypatch, table.partition("/")[0].replace("german", "english"), table, rows)


def assert_flipping_fails(monkeypatch, chapter, table, rows):
    read = Results.table
    assert_findings(chapter)
    flipped = reference().table(table)
    chosen, negated = flipped.eval(rows), -flipped.filter(["estimate", "accuracy", "low", "high"])
    flipped.update(negated[chosen].rename(columns={"low": "high", "high": "low"}))
    monkeypatch.setattr(Results, "table", lambda self, name: flipped if name == table else read(self, name))
    with pytest.raises(AssertionError, match="recorded results"):
        assert_findings(chapter)
