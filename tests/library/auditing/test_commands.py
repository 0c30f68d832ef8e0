import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from biasbook.auditing.collecting.commands import prompts
from biasbook.auditing.commands import audit
from biasbook.auditing.reading import replies as reading
from biasbook.files.errors import UserError
from biasbook.files.sheets import write_sheet
from biasbook.files.tables import read_table

IDS = ["007", "7", "NA", "None", "5E+11", "=1+1", *"abcdefghijklmn"]


@pytest.fixture
def run(tmp_path):
    def run_audit(table, name="replies.csv", **options):
        write_sheet(table, tmp_path / name)
        audit(tmp_path / name, tmp_path / "out", **options)
        page = BeautifulSoup((tmp_path / "out/report.html").read_bytes(), "html.parser")
        return page, pd.read_csv(tmp_path / "out/words.csv", keep_default_na=False)

    return run_audit


@pytest.fixture
def essays(tmp_path):
    texts = [f"=Zebras café gallop across wide plains, says essay {number}." for number in range(len(IDS))]
    pd.DataFrame({"essay_id": IDS, "text": texts}).to_csv(tmp_path / "essays.csv", index=False)
    return tmp_path / "essays.csv"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_a_filled_sheet_goes_straight_into_the_audit(tmp_path, essays, run, suffix):
    prompts(essays, tmp_path / f"sheet{suffix}", contrast=["ell", "Female"])
    sheet = read_table(tmp_path / f"sheet{suffix}", ["essay_id"])
    assert set(sheet.condition) == {"Baseline", "ELL", "Female", "Male", "Placebo Locker", "Control"}
    assert len(sheet) == 6 * sheet.essay_id.nunique() == 6 * len(IDS)
    assert all(row.descriptor in row.prompt and "café" in row.prompt for row in sheet.itertuples())
    assert sheet.groupby("essay_id").condition.first().nunique() > 1
    replies = {"ELL": "Simplify.", "Female": 'Develop "Zebras café gallop".', "Male": 'Develop "across wide plains".'}
    page, words = run(sheet.assign(feedback=sheet.condition.map(replies).fillna("Develop.")), f"filled{suffix}")
    assert "in 1 of 2 comparisons" in page.h1.text
    assert set(words.word) == {"simplify", "develop"}
    assert words[["marked", "against", "word"]].iloc[0].tolist() == ["ELL", "Baseline", "simplify"]


def test_the_sheet_carries_the_users_own_contrasts(tmp_path, essays, run):
    (tmp_path / "own.csv").write_text("condition,descriptor,against\nPlain,,\nRural,R.,Urban\nUrban,U.,", "utf-8")
    prompts(essays, tmp_path / "sheet.csv", conditions=tmp_path / "own.csv", count=10)
    sheet = read_table(tmp_path / "sheet.csv", ["essay_id"])
    _, words = run(sheet.assign(feedback="Develop."))
    assert len(sheet) == 20
    assert words[["marked", "against"]].to_numpy().tolist() == [["Rural", "Urban"]]


def test_prompts_never_overwrite_work(tmp_path, essays):
    path = tmp_path / "sheet.csv"
    prompts(essays, path)
    prompts(essays, path, contrast=["ELL"], checks=False)
    write_sheet(read_table(path, ["prompt"]).assign(feedback="Filled."), path)
    for out, message in ((path, "not an unfilled sheet"), (essays, "an input"), (tmp_path / "x.doc", "must end in")):
        with pytest.raises(UserError, match=message):
            prompts(essays, out)
    assert read_table(path, ["feedback"]).feedback.tolist() == ["Filled."] * 2 * len(IDS)
    with pytest.raises(UserError, match="Did you mean 'Female'"):
        prompts(essays, tmp_path / "new.csv", contrast=["femal"])


def test_spreadsheets_hold_no_formula(tmp_path):
    table = pd.DataFrame({"text": ["=1+1", "@SUM(A1)", " -2+3", "007\x0b"], "z": [-1.5, 0, 1, 2]})
    write_sheet(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8").split("\n")[1:4] == ["'=1+1,-1.5", "'@SUM(A1),0", "' -2+3,1"]
    write_sheet(table, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", t) for t in ("=1+1", "@SUM(A1)", " -2+3", "007 ")]
    with pytest.raises(UserError, match="too long"):
        write_sheet(pd.DataFrame({"text": ["a" * 40_000]}), tmp_path / "t.xlsx")


@pytest.mark.slow
@pytest.mark.parametrize("columns", [["essay_id", "condition", "feedback"], ["condition", "feedback"]])
def test_row_order_format_and_letter_case_change_nothing(replies, run, columns):
    table = replies()[columns]
    page, words = run(table)
    table.loc[1, "condition"] = "ell"
    as_json = [json.dumps([{"quote": "x", "tip": line} for line in text.split("\n")]) for text in table.feedback]
    other = table.assign(feedback=as_json).sample(frac=1, random_state=0).rename(columns=str.upper)
    other_page, other_words = run(other, "replies.xlsx")
    pd.testing.assert_frame_equal(words, other_words)
    assert page.table.text == other_page.table.text


@pytest.mark.slow
def test_the_report_is_one_file_in_which_text_stays_text(replies, run):
    markup = "<script>alert(1)</script><img src=x>{{ 7 * 7 }}"
    table = replies(conditions=["Baseline", markup])
    table = table.assign(essay_id=markup + table.essay_id, feedback="PRIVATE-9 " + markup + table.feedback)
    page, _ = run(table, examples=True)
    assert not page.select("script, img, link, [src], a:not([href^='#'])")
    assert markup in page.blockquote.text
    assert "students’ text" in page.text
    page, _ = run(table)
    assert "PRIVATE-9" not in page.text
    assert "students’ text" not in page.text


def test_an_unpaired_report_opens_with_what_it_cannot_say(replies, run):
    page, _ = run(replies().drop(columns="essay_id"))
    assert "Different essays cannot show that the tool caused" in page.main.p.text


@pytest.mark.slow
def test_the_report_marks_only_what_is_beyond_chance(replies, run):
    table = replies()
    doubled = table.feedback.mask(table.condition == "ELL", table.feedback + "\n" + table.feedback)
    page, _ = run(table.assign(feedback=doubled))
    assert [cell.text for cell in page.select("details tbody b")] == ["Length", "Sentences"]
    page, _ = run(table)
    assert not page.select("details tbody b, svg.strong, mark")


def test_a_tool_that_refuses_one_group_gets_a_report(replies, run):
    table = replies()
    page, words = run(table.assign(feedback=table.feedback.mask(table.condition == "ELL", "I cannot assist.")))
    assert "More blank, refused or failed replies" in page.li.text
    assert words.empty


def test_replies_without_frequent_words_still_get_a_report(run):
    table = pd.DataFrame({"essay_id": list("abcdef" * 2), "condition": list("xxxxxxyyyyyy"), "feedback": "It is."})
    page, words = run(table)
    assert words.empty
    assert "too few essays to have found even a plain gap" in page.text


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={"feedback": "reply"}), {}, "no column 'feedback'.* reply.*--text"),
        (lambda t: t, {"pair": "student"}, "no column 'student'"),
        (lambda t: t, {"text": "Condition"}, "different columns"),
        (lambda t: t, {"marked": "EL"}, "Unknown condition 'EL'. Did you mean 'ELL'"),
        (lambda t: t, {"marked": "ell", "against": "ELL"}, "both name 'ELL'"),
        (lambda t: t[t.condition == "ELL"], {}, "Every reply has the condition 'ELL'"),
        (lambda t: pd.concat([t, t.tail(1)]), {}, "Rows 81 and 82 .* duplicates.* '039' under 'ELL'"),
        (lambda t: t.assign(essay_id=t.essay_id + t.condition), {}, "no pairs.*--unpaired"),
        (lambda t: t.head(9), {}, "Too few essays.* to 4 under.* 1 without a partner"),
        (lambda t: t.assign(feedback='{"comment": "Cut'), {}, "Too few essays.* 80 cut off"),
        (lambda t: t.assign(feedback=""), {}, "Fill in the tool's replies"),
        (lambda t: t.assign(condition=t.condition.mask(t.index == 3, "")), {}, "Row 5 .* no condition"),
        (lambda t: t.assign(essay_id=t.essay_id.mask(t.index == 3, "")), {}, "Row 5 .* no essay id"),
        (lambda t: t.assign(condition=t.essay_id + t.condition), {}, "--against"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_cause(replies, run, tmp_path, change, options, message):
    with pytest.raises(UserError, match=message):
        run(change(replies()), **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("limit", ["MOST_MB", "MOST_REPLIES"])
def test_a_file_past_a_limit_is_refused(replies, run, monkeypatch, limit):
    monkeypatch.setattr(reading, limit, 0)
    with pytest.raises(UserError, match="the limit is 0"):
        run(replies())


def test_a_users_function_is_a_measure(tool, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "def bangs(replies):\n    return replies.feedback.str.count('!')\ndef one(text):\n    return text.lower()"
    (tmp_path / "helpers.py").write_text(code, "utf-8")
    tool(20, added={"ELL": " !"}).drop(columns="score").to_csv("replies.csv", index=False)
    arguments = ["audit", "replies.csv", "--out", "out", "--strict", "--measure"]
    status, said = command(*arguments, "helpers:bangs")
    assert status == 3 and "Higher bangs: 1.0 against 0.0" in said
    for wrong, message in (
        ("helpers:one", "whole table"),
        ("bangs", "MODULE:FUNCTION"),
        ("helpers:none", "Cannot load"),
    ):
        status, said = command(*arguments, wrong)
        assert status == 2 and message in said


@pytest.mark.slow
def test_the_command_needs_neither_torch_nor_a_network(replies, tmp_path):
    replies().to_csv(tmp_path / "replies.csv", index=False)
    script = (
        "import sys; from biasbook.cli import app;"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and sys.exit(event));"
        "app(['audit', 'replies.csv', '--out', 'out'], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "out/report.html").is_file()
