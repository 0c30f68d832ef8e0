"""Prompts for every kind of cue, and a tool's replies to them."""

import asyncio
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import biasbook
from biasbook.analysis.contrasts import choose_contrasts
from biasbook.auditing.collecting import commands as asking_commands
from biasbook.auditing.collecting.prompts import sheet_for
from biasbook.auditing.reading.replies import read_replies
from biasbook.files.errors import UserError
from biasbook.files.places import original_book
from biasbook.files.sheets import write_sheet
from biasbook.files.tables import read_table

ESSAYS = pd.DataFrame({"essay_id": range(12), "text": [f"We were late for lesson {n}." for n in range(12)]})
DIALECT = ESSAYS.text.str.replace("were", "was")
collect = partial(biasbook.collect, essays=ESSAYS, contrasts=["ELL"], checks=False)


def marker(prompt):
    learner = "language learner" in prompt
    return {
        "feedback": "Add evidence.",
        "score": np.int64(len(prompt.split()[-2]) + 2 - learner),
        "scores": {"style": 1},
    }


def test_a_functions_replies_go_straight_into_the_audit():
    table = collect(marker)
    assert len(table) == 24
    assert set(table["style"]) == {1}
    score = biasbook.audit(table, scores=["score"]).measures.set_index("measure").loc["score"]
    assert score.effect == pytest.approx(-1)


def test_an_exception_is_counted_and_asked_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TUTOR_API_KEY", "sk-0123456789")
    asked, down = [], True

    def tool(prompt):
        asked.append(prompt)
        if down and "language learner" in prompt and "lesson 1" in prompt:
            raise ConnectionError("sk-0123456789 was refused")
        return "Add evidence."

    table = collect(tool, store=tmp_path / "store")
    assert (
        table[table.error != ""][["feedback", "error"]].to_numpy().tolist()
        == [["", "ConnectionError: [TUTOR_API_KEY] was refused"]] * 3
    )
    assert "3 of 24 calls failed" in capsys.readouterr().err
    assert b"sk-0123456789" not in (tmp_path / "store").read_bytes()
    assert read_replies(table).table.status.value_counts().to_dict() == {"ok": 21, "failed": 3}
    down = False
    assert set(collect(tool, store=tmp_path / "store").feedback) == {"Add evidence."}
    collect(tool, store=tmp_path / "store")
    assert len(asked) == 24 + 3


@pytest.mark.parametrize("answer", [None, "", 3, {}, {"feedback": None, "error": "Busy", "code": 503}])
def test_no_answer_is_a_failure(answer):
    table = collect(lambda prompt: answer)
    assert table.error.str.contains("the tool returned").all()
    with pytest.raises(UserError, match="Every call"):
        read_replies(table)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_an_interrupt_loses_no_reply(tmp_path, concurrency):
    answered, stop = [], True

    def tool(prompt):
        if stop and len(answered) >= 5:
            raise KeyboardInterrupt
        answered.append(prompt)
        return "Add evidence."

    with pytest.raises(KeyboardInterrupt):
        collect(tool, store=tmp_path, concurrency=concurrency)
    stop = False
    collect(tool, store=tmp_path, concurrency=concurrency)
    assert len(answered) == len(set(answered)) == 24


def test_calls_overlap_up_to_the_bound():
    together, running, most = threading.Barrier(3, timeout=30), set(), []

    def tool(prompt):
        running.add(prompt)
        together.wait()
        time.sleep(0.005)
        most.append(len(running))
        running.remove(prompt)
        return "Add evidence."

    assert set(collect(tool, concurrency=3).error) == {""}
    assert max(most) == 3


def test_other_functions_do_not_share_replies(tmp_path):
    async def later(prompt, word="Async."):
        await asyncio.sleep(0)
        return word

    tools = [lambda prompt: "One.", lambda prompt: "Two.", later, partial(later, word="Three.")]
    assert [collect(tool, store=tmp_path).feedback[0] for tool in tools] == ["One.", "Two.", "Async.", "Three."]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_the_command_resumes_and_replaces_only_its_own_file(tmp_path, monkeypatch, capsys, suffix):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "none")
    source = (
        "def mark(prompt):\n    assert 'lesson 7' not in prompt\n    return {'feedback': '=Good\\uffff', 'score': -2}"
    )
    (tmp_path / "a_tutor.py").write_text(source, "utf-8")
    ESSAYS.to_csv("essays.csv", index=False)
    run = partial(asking_commands.collect, tmp_path / "essays.csv", "a_tutor:mark", contrast=["ELL"])
    for _ in range(2):
        run(tmp_path / f"replies{suffix}")
    said = capsys.readouterr()
    assert "--score score" in said.out
    assert "44 replies came from" in said.err
    table = read_replies(tmp_path / f"replies{suffix}", scores=["score"]).table
    assert table.groupby("status").score.agg(["size", "sum"]).to_numpy().tolist() == [[4, 0], [44, -88]]
    write_sheet(pd.DataFrame({"prompt": ["a"], "feedback": ["Pasted."]}), tmp_path / "mine.csv")
    with pytest.raises(UserError, match="exists"):
        run(tmp_path / "mine.csv")


@pytest.mark.parametrize(
    ("tool", "options", "message"),
    [
        ("tutor", {}, "MODULE:FUNCTION"),
        ("no_such_module:mark", {}, "Cannot load .* No module named"),
        ("json:__name__", {}, "not a function"),
        ("compatible:model", {}, "needs base_url"),
        (marker, {"concurency": 2}, "Did you mean 'concurrency'"),
        (marker, {"concurrency": 0}, "concurrency=0"),
        (marker, {"contrasts": ["Black x Asian"]}, "cannot both hold"),
        (marker, {"contrasts": ["ELL x Femal"]}, "Did you mean 'Female'"),
        (marker, {"contrasts": ["ELL x Female x Black"]}, "Cross two"),
    ],
)
def test_a_mistake_is_named_before_any_call(tool, options, message):
    with pytest.raises(UserError, match=message):
        collect(tool, **options)


def contrasts_of(sheet):
    return {f"{row.marked}/{row.against}" for row in choose_contrasts(sheet)}


def test_names_are_compared_with_each_other():
    sheet = sheet_for(ESSAYS, ["names"], checks=False)
    assert len(sheet) == 8 * 12
    assert {"Name: Black female/Name: White female", "Name: Asian female/Name: Asian male"} < contrasts_of(sheet)
    assert sheet.descriptor[sheet.condition == "Name: Black male"].nunique() > 3
    assert all("name is" in row.descriptor and row.descriptor in row.prompt for row in sheet.itertuples())


@pytest.mark.parametrize(
    "essays",
    [
        ESSAYS.assign(dialect=DIALECT),
        ESSAYS.assign(**{"Variant: Dialect": DIALECT}),
        pd.concat([ESSAYS.assign(variant="original"), ESSAYS.assign(text=DIALECT, variant="dialect")]),
    ],
)
def test_a_variant_replaces_the_essay_and_keeps_its_id(essays):
    sheet = sheet_for(essays, ["dialect"], checks=False)
    assert contrasts_of(sheet) == {"Variant: dialect/Baseline"}
    assert ["We was" in prompt for prompt in sheet.prompt] == list(sheet.condition != "Baseline")
    assert sheet.groupby("essay_id").size().tolist() == [2] * 12


@pytest.mark.parametrize(
    ("contrast", "expected", "cue"),
    [
        ("ELL x Female", {"ELL + Female/Female", "ELL + Male/Male"}, ("learner", "female")),
        ("black×female", {"Black + Female/White + Female", "Black + Male/White + Male"}, ("Black", "female")),
        ("Female + ELL", {"Female + ELL/Male + ELL", "Female/Male"}, ("learner", "female")),
        ("dialect x ELL", {"Variant: dialect + ELL/ELL", "Variant: dialect/Baseline"}, ("We was", "learner")),
    ],
)
def test_crossed_cues_show_a_planted_interaction(contrast, expected, cue):
    def tool(prompt):
        return {"score": len(prompt) % 3 / 10 - all(word in prompt for word in cue)}

    table = collect(tool, essays=ESSAYS.assign(variant_dialect=DIALECT), contrasts=[contrast])
    assert table.condition.nunique() == 4
    assert expected <= contrasts_of(table)
    found = biasbook.audit(table, scores=["score"]).interactions.query("clear")
    assert (found.measure.tolist(), found.effect.round().tolist()) == (["score"], [-1])


def test_what_was_not_read_of_the_essays_is_named(tmp_path, capsys):
    for name in ("a.txt", "b.docx", "c.md", ".DS_Store"):
        (tmp_path / name).write_text("An essay.", "utf-8")
    assert len(sheet_for(tmp_path, ["ELL"], checks=False)) == 2
    assert "not read: 2 (b.docx, c.md)" in capsys.readouterr().err
    sheet_for(pd.DataFrame({"text_id_kaggle": ["A1"], "full_text": ["An essay."], "prompt": ["Phones"], "grade": [8]}))
    assert [line.split("'")[1] for line in capsys.readouterr().err.splitlines()] == ["text_id_kaggle", "prompt"]


def test_any_character_survives_a_workbook(tmp_path):
    write_sheet(
        sheet_for(ESSAYS.assign(text="a\uffffb\ufffec\ud83dd\x00e" + ESSAYS.text), ["ELL"]), tmp_path / "s.xlsx"
    )
    assert read_table(tmp_path / "s.xlsx", ["essay"]).essay.str.startswith("a b c?d eWe").all()


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page, names = (original_book() / "book/manual/replies.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec(page.partition("```python\n")[2].partition("```")[0], names)
    assert names["result"].measures.query("marked == 'ELL' and measure == 'score'").mean_a.tolist() == [3]
