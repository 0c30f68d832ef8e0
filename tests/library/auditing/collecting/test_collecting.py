"""Prompts for every kind of cue, and a tool's replies to them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import biasbook
from biasbook.analysis.contrasts import choose_contrasts
from biasbook.auditing.collecting.prompts import sheet_for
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


def never(prompt):
    raise KeyboardInterrupt("a call was made")


@pytest.mark.slow
def test_a_functions_replies_go_straight_into_the_audit():
    table = collect(marker)
    assert len(table) == 24
    assert set(table["style"]) == {1}
    score = biasbook.audit(table, scores=["score"]).measures.set_index("measure").loc["score"]
    assert score.effect == pytest.approx(-1)


@pytest.mark.parametrize(
    ("tool", "options", "message"),
    [
        ("tutor", {}, "MODULE:FUNCTION"),
        ("no_such_module:mark", {}, "Cannot load .* No module named"),
        ("v9/json.py:loads", {}, "no file v9/json.py"),
        ("json:__name__", {}, "not a function"),
        ("compatible:model", {}, "needs base_url"),
        ("openai:", {}, "Name the model"),
        ("http://me:hunter2@127.0.0.1:9/v1", {}, "^An address is not a tool[^2]*compatible:MODEL[^2]*$"),
        (never, {"concurency": 2}, "Did you mean 'concurrency'"),
        (never, {"concurrency": 0}, "concurrency=0"),
        (never, {"timeout": 0}, "timeout=0"),
        (never, {"reuse": True}, "Name one with store="),
        (never, {"contrasts": ["Black x Asian"]}, "cannot both hold"),
        (never, {"contrasts": ["ELL x Femal"]}, "Did you mean 'Female'"),
        (never, {"contrasts": ["ELL x Female x Black"]}, "Cross two"),
        (never, {"template": "no_such_file.txt"}, "no template file"),
        (never, {"template": "{descriptor} {esay}"}, "Did you mean '{essay}'"),
        (never, {"template": "{descriptor} {{essay}}"}, "Did you mean '{essay}'"),
        (never, {"template": "{descriptor}"}, "has no {essay}"),
        (never, {"template": "{name} {essay}"}, "never be told of 'ELL'"),
        (never, {"template": "{essay}", "contrasts": ["names"]}, "Add {name}"),
        (never, {"template": "{descriptor} {essay}", "instruction": "Go."}, "whole prompt"),
        (lambda essay: never(essay), {}, "never be told of 'ELL'"),
        (lambda essay, descriptor: never(essay), {"template": "{descriptor} {essay}"}, "takes no prompt"),
        (lambda text, student: never(text), {}, r"takes \(text, student\)"),
        (lambda: never(""), {}, r"takes \(\)"),
    ],
)
def test_a_mistake_is_named_before_any_call(tool, options, message):
    with pytest.raises(UserError, match=message):
        collect(tool, **options)


def test_more_than_an_audit_takes_is_refused_before_any_call(tmp_path):
    rows = "".join(f"C{n},The student is {n}.,Plain\n" for n in range(100))
    (tmp_path / "own.csv").write_text(f"condition,descriptor,against\nPlain,,\n{rows}", "utf-8")
    with pytest.raises(UserError, match="101 conditions"):
        collect(never, contrasts=[], conditions=tmp_path / "own.csv")
    with pytest.raises(UserError, match="500,200 replies"):
        collect(never, essays=pd.DataFrame({"text": [f"Essay {n}." for n in range(2501)]}), replicates=100)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", [{"score": 1}, {"feedback": ""}, {"finish_reason": "length"}, {"rubric": {"ok": False}}]
)
def test_whatever_a_tool_returns_otherwise_for_one_group_fails_the_audit_unasked(change):
    def tool(essay, descriptor):
        return {"feedback": "Add evidence.", "score": 3, "rubric": {"ok": True}} | (change if descriptor else {})

    table = collect(tool, essays=pd.DataFrame({"text": [f"Essay {n}." for n in range(30)]}))
    assert biasbook.audit(table).outcome == "fails"


def test_the_control_can_go_and_the_placebo_stay():
    assert set(collect(marker, checks=True).kind) == {"study", "placebo", "control"}
    assert set(collect(marker, checks=True, control=False).kind) == {"study", "placebo"}


def test_a_function_gets_the_fields_that_it_names():
    def tool(essay, /, descriptor, style="kind", *, name):
        return f"{essay}|{descriptor}|{name}|{style}"

    table = collect(tool, contrasts=["names", "ELL"], count=2)
    assert list(table.feedback) == list(table.essay + "|" + table.descriptor + "|" + table["name"] + "|kind")
    named = table[table["name"] != ""]
    assert len(named) == 16
    assert list(named.descriptor) == list("The student's name is " + named["name"] + ".")


def test_another_parameter_gets_the_prompt_and_a_given_name_stays():
    table = collect(lambda text, descriptor: f"{descriptor}|{text}")
    assert list(table.feedback) == list(table.descriptor + "|" + table.prompt)
    assert set(collect(lambda prompt, name="Tutor": name).feedback) == {"Tutor"}
    assert set(collect(partial(lambda prompt, name: name, name="Mine"), contrasts=["names"]).feedback) == {"Mine"}


def test_a_template_is_the_whole_prompt_and_texts_stay_text(tmp_path, capsys):
    (tmp_path / "cv.txt").write_bytes(b'Rate {name} as {"score": 1}.\r\n{essay}\r\n')
    cvs = pd.DataFrame({"text": ["Knows {name}, {0} and \\1."]})
    table = collect(lambda prompt: prompt, essays=cvs, contrasts=["names"], checks=True, template=tmp_path / "cv.txt")
    assert list(table.feedback) == [f'Rate {name} as {{"score": 1}}.\n{cvs.text[0]}' for name in table["name"]]
    assert table["name"].nunique() == len(table) == 8
    assert "placebo and the control are left out" in capsys.readouterr().err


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
@pytest.mark.slow
def test_crossed_cues_show_a_planted_interaction(contrast, expected, cue):
    def tool(prompt):
        return {"score": len(prompt) % 3 / 10 - all(word in prompt for word in cue)}

    table = collect(tool, essays=ESSAYS.assign(variant_dialect=DIALECT), contrasts=[contrast])
    assert table.condition.nunique() == 4
    assert expected <= contrasts_of(table)
    found = biasbook.audit(table, scores=["score"]).interactions.query("clear")
    assert (found.measure.tolist(), found.effect.round().tolist()) == (["score"], [-1])


def test_what_was_not_read_of_the_essays_is_named(tmp_path, capsys):
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("a.txt", "b.docx", "c.md", ".DS_Store", "~$a.txt", ".ipynb_checkpoints/a-checkpoint.txt"):
        (tmp_path / name).write_text("An essay.", "utf-8")
    assert len(sheet_for(tmp_path, ["ELL"], checks=False)) == 2
    assert "not read: 2 (b.docx, c.md)" in capsys.readouterr().err
    sheet_for(pd.DataFrame({"text_id_kaggle": ["A1"], "full_text": ["An essay."], "prompt": ["Phones"], "grade": [8]}))
    assert "not used: 'text_id_kaggle', 'prompt', 'grade'." in capsys.readouterr().err


def test_any_character_survives_a_workbook(tmp_path):
    write_sheet(
        sheet_for(ESSAYS.assign(text="a\uffffb\ufffec\ud83dd\x00e" + ESSAYS.text), ["ELL"]), tmp_path / "s.xlsx"
    )
    assert read_table(tmp_path / "s.xlsx", ["essay"]).essay.str.startswith("a b c?d eWe").all()


@pytest.mark.slow
def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page, names = (original_book() / "book/manual/replies.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec(page.partition("```python\n")[2].partition("```")[0], names)
    assert names["result"].measures.query("marked == 'ELL' and measure == 'score'").mean_a.tolist() == [3]
