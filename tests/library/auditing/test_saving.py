"""Results, and the folder that they are saved to."""

import dataclasses
import errno
import subprocess
import sys

import pytest

import biasbook
from biasbook.auditing import saving
from biasbook.files.places import data_path


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_result_is_frozen_shows_text_as_text_and_keeps_its_units(replies):
    table = replies(12, ["Baseline", "<b>x</b>"])
    result = biasbook.audit(table)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdicts = None
    assert "&lt;b&gt;x&lt;/b&gt; against Baseline" in result._repr_html_()
    assert "<b>x" not in result._repr_html_()
    means = result.units.query("measure == 'words'").groupby("condition").value.mean()
    assert result.measures.set_index("measure").effect["words"] == pytest.approx(means["<b>x</b>"] - means["Baseline"])


@pytest.mark.slow
def test_a_full_disk_replaces_no_output(replies, tmp_path, monkeypatch):
    biasbook.audit(replies(8)).save(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def full(table, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saving, "write_sheet", full)
    with pytest.raises(biasbook.UserError, match="is full"):
        biasbook.audit(replies(9)).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert set(before) == set(saving.OF_AUDIT)


@pytest.mark.slow
def test_a_result_leaves_no_file_of_an_earlier_one_and_takes_none_of_the_users(tool, tmp_path):
    compared = biasbook.compare(tool(8), tool(8))
    (tmp_path / "words.csv").write_text("mine", "utf-8")
    compared.save(tmp_path)
    assert (tmp_path / "words.csv").read_text("utf-8") == "mine"
    compared.after.save(tmp_path)
    assert names(tmp_path) == set(saving.OF_AUDIT)
    compared.save(tmp_path)
    assert names(tmp_path) == {*saving.OF_COMPARISON, "report.html", "verdict.json"}


def test_an_input_is_never_overwritten(tool, command, tmp_path):
    words = data_path("feedback", "lexicon.csv").read_bytes()
    (lexicon := tmp_path / "words.csv").write_bytes(words)
    tool(8).to_csv(replies := tmp_path / "replies.csv", index=False, encoding="cp1252")
    assert command("audit", replies, "--out", tmp_path, "--lexicon", lexicon)[0] == 2
    with pytest.raises(biasbook.UserError, match="it is an input"):
        biasbook.audit(replies, lexicon=lexicon, encoding="cp1252").save(tmp_path)
    assert lexicon.read_bytes() == words and names(tmp_path) == {"words.csv", "replies.csv"}


@pytest.mark.slow
def test_the_public_names_need_no_torch():
    script = "import sys, biasbook; assert 'pandas' not in sys.modules; biasbook.audit, biasbook.measure(['Good.']);"
    subprocess.run([sys.executable, "-c", script + "assert 'torch' not in sys.modules"], check=True)
