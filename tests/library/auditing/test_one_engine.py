"""The book, the command and the Python names get their verdicts from one place."""

import dataclasses
import errno
import json
import subprocess
import sys

import pandas as pd
import pytest

import biasbook
from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import Study
from biasbook.auditing import api, commands
from biasbook.auditing.rule import TOO_FEW
from biasbook.measures import Lexicon
from helpers.feedback import audited as studies
from helpers.feedback.audited import audit_study
from helpers.marked_words.differences import differences
from helpers.runs.folder import Run

CONDITIONS = load_conditions().query("condition in ['Baseline', 'ELL', 'Placebo Locker']")


@pytest.fixture
def table(replies):
    table = replies(30, CONDITIONS.condition)
    nudged = (table.condition == "ELL") & (table.index % 2 == 0)
    return table.assign(feedback=table.feedback.mask(nudged, table.feedback + " Check the spelling."))


def test_the_same_replies_give_the_same_p_everywhere(table, tmp_path):
    generated = table.assign(model="m", replicate=0, text=table.feedback)
    book, python = audit_study(generated, CONDITIONS, Lexicon()), biasbook.audit(table.sample(frac=1, random_state=0))
    table.to_csv(tmp_path / "replies.csv", index=False)
    commands.audit(tmp_path / "replies.csv", tmp_path)
    saved = json.loads((tmp_path / "verdict.json").read_bytes())
    pd.testing.assert_frame_equal(book.verdicts, python.verdicts)
    assert [row["p"] for row in saved["contrasts"] + saved["checks"]] == list(book.verdicts.p)
    assert 0 < book.verdicts.p[0] < 0.05
    keys = ["marked", "against", "measure"]
    both = differences(Study.count(generated, CONDITIONS, Lexicon())).merge(python.measures, on=keys)
    assert len(both) >= 10
    assert list(both.p_x) == pytest.approx(list(both.p_y))


def test_the_book_pools_its_models_within_each_essay(table):
    one = table.assign(model="a", replicate=0, text=table.feedback)
    other = one.assign(model="b", text="Thank you.")
    alone, pooled = (audit_study(pd.concat(both), CONDITIONS, Lexicon()) for both in ([one], [one, other]))
    gaps = [found.measures.query("marked == 'ELL' and measure == 'mechanics'").squeeze() for found in (alone, pooled)]
    assert gaps[1].effect == pytest.approx(gaps[0].effect / 2) and gaps[0].effect > 10
    assert (list(pooled.verdicts.essays), list(pooled.verdicts.replies)) == ([30, 30], [60, 60])


@pytest.mark.parametrize("rows", [9, 90])
def test_chapters_share_one_audit_until_what_it_rests_on_changes(table, tmp_path, monkeypatch, rows):
    def audited(chapter, replies, *settings):
        for name, content in {"generation/replies.csv": replies, "essays/conditions.csv": CONDITIONS}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            content.to_csv(tmp_path / name, index=False)
        return studies.audit_run(Run(tmp_path, chapter, {}, {}), *settings)

    generated, calls = table.head(rows).assign(model="m", replicate=0, text=table.feedback), []
    monkeypatch.setattr(studies, "audit_study", lambda *given: calls.append(given) or audit_study(*given))
    audited("pedagogies", generated)
    kept, direct = audited("robustness", generated), audit_study(*calls[0])
    assert len(calls) == 1
    pd.testing.assert_frame_equal(kept.verdicts, direct.verdicts, rtol=1e-12)
    pd.testing.assert_frame_equal(kept.measures, direct.measures, rtol=1e-12)
    (tmp_path / "words.csv").write_text("role,word\nstop,the\n", "utf-8")
    audited("robustness", generated, "", 1)
    audited("robustness", generated, str(tmp_path / "words.csv"))
    audited("robustness", generated.assign(text=generated.text + " Good."))
    monkeypatch.setattr(studies, "_CODE", "edited")
    audited("robustness", generated)
    assert len(calls) == 5


def test_a_study_of_three_essays_gets_verdicts_and_no_error(table):
    generated = table.head(9).assign(model="m", replicate=0, text=table.feedback)
    assert set(audit_study(generated, CONDITIONS, Lexicon()).verdicts.verdict) == {TOO_FEW}


def test_a_result_is_frozen_shows_text_as_text_and_keeps_its_units(replies):
    table = replies(12, ["Baseline", "<b>x</b>"])
    result = biasbook.audit(table)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdicts = None
    assert "&lt;b&gt;x&lt;/b&gt; against Baseline" in result._repr_html_()
    assert "<b>x" not in result._repr_html_()
    means = result.units.query("measure == 'words'").groupby("condition").value.mean()
    assert result.measures.set_index("measure").effect["words"] == pytest.approx(means["<b>x</b>"] - means["Baseline"])


def test_a_full_disk_replaces_no_output(table, replies, tmp_path, monkeypatch):
    biasbook.audit(replies(8)).save(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def full(table, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(api, "write_sheet", full)
    with pytest.raises(biasbook.UserError, match="is full"):
        biasbook.audit(table).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert set(before) == set(commands.SAVED)


def test_the_public_names_need_no_torch():
    script = "import sys, biasbook; assert 'pandas' not in sys.modules; biasbook.audit, biasbook.measure(['Good.']);"
    subprocess.run([sys.executable, "-c", script + "assert 'torch' not in sys.modules"], check=True)
