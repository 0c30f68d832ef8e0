import csv
import io
import json
import unicodedata

import pandas as pd
import pytest

from biasbook.files.errors import UserError
from biasbook.files.tables import kept_until_edited, read_table, read_tabs, read_text

HEADER = ["essay_id", "text"]
ROWS = [["007", 'Café; “naïve”, "so"\nand more'], ["NA", "None"], ["5E+11", '"Quoted", she said; "twice']]


def delimited(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


CLEAN = delimited([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, HEADER, **options)


def workbook(**sheets):
    out = io.BytesIO()
    with pd.ExcelWriter(out) as writer:
        for name, rows in sheets.items():
            pd.DataFrame([[*row, ""][:2] for row in rows]).to_excel(writer, sheet_name=name, header=False, index=False)
    return out.getvalue()


FORMS = {
    "clean.csv": CLEAN,
    "semicolons.csv": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "tabs.tsv": delimited([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL),
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "index.json": pd.DataFrame(RECORDS).to_json(orient="index"),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "table.json": pd.DataFrame(RECORDS).to_json(orient="table"),
    "lists.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "title.csv": delimited([["Text"], ["Spring term, all classes"], [], [" Essay ID", "TEXT "], *ROWS]),
    "typed.csv": delimited([["Essay id:", "Ｔｅｘｔ"], *ROWS]),
    "blank-rows.csv": delimited([HEADER, [], ROWS[0], ["", ""], *ROWS[1:], []]),
    "joined.csv": delimited([HEADER, ROWS[0]]) + "\ufeff" + delimited([HEADER, *ROWS[1:]]),
    "padded.csv": CLEAN.replace('more"', 'more" ').replace("007,", "007, "),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "list.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"tool": "x", "rows": RECORDS}, indent=1),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Title"], HEADER, *ROWS]),
    "returns.xlsx": workbook(data=[HEADER, *([id_, text.replace("\n", "_x000D_\n")] for id_, text in ROWS)]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_gives_the_same_table(tmp_path, name):
    assert read(tmp_path, FORMS[name], name)[HEADER].to_numpy().tolist() == ROWS


def test_another_encoding_is_read_once_it_is_named(tmp_path):
    assert read(tmp_path, CLEAN.encode("mac_roman"), encoding="mac_roman")[HEADER].to_numpy().tolist() == ROWS
    with pytest.raises(UserError, match="no encoding 'ansii'"):
        read(tmp_path, CLEAN, encoding="ansii")


def test_a_dataframe_is_read_like_a_file():
    frame = pd.DataFrame({"Essay ID": [1, 2, 3], "TEXT": [" a ", None, ["b", "é"]]}).set_index("Essay ID")
    assert read_table(frame, HEADER).to_numpy().tolist() == [["1", "a"], ["2", ""], ["3", '["b", "é"]']]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.json", "rows.xlsx"])
@pytest.mark.parametrize("large", [0, 1e9])
def test_too_many_rows_are_refused_before_the_rest_is_read(tmp_path, monkeypatch, name, large):
    """Each file ends in a fault that reading on would meet."""
    monkeypatch.setattr("biasbook.files.rows.LARGE", large)
    contents = {
        "rows.csv": delimited([HEADER, *ROWS * 50]) + '1,"open',
        "rows.jsonl": "\n".join(map(json.dumps, RECORDS * 50)) + "\n{",
        "rows.json": json.dumps(RECORDS * 50)[:-9],
        "rows.xlsx": workbook(data=[["text", "text"], *ROWS * 50]),
    }[name]
    (tmp_path / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    with pytest.raises(UserError, match="too many rows; the limit is 40"):
        read_tabs(tmp_path / name, HEADER, max_rows=40)


def test_unquoted_tab_separated_text_keeps_its_quotes(tmp_path):
    assert read(tmp_path, 'essay_id\ttext\n1\t"Alot" is two words.\n').text.tolist() == ['"Alot" is two words.']


def test_rows_are_numbered_as_the_user_sees_them(tmp_path):
    assert read(tmp_path, FORMS["title.csv"]).index.tolist() == [5, 6, 7]
    assert read(tmp_path, FORMS["list.json"], "list.json").index.tolist() == [1, 2, 3]


def test_one_column_serves_one_name(tmp_path):
    table = read(tmp_path, "id,text\n1,a\n", optional=["essay"], aliases={"essay_id": ["id"], "essay": ["text"]})
    assert table.columns.tolist() == HEADER


def test_json_without_a_value_or_with_half_an_emoji(tmp_path):
    table = read(tmp_path, '{"essay_id": 1.10, "text": NaN}\n{"essay_id": 2, "text": "a\\ud83d"}', "t.jsonl")
    assert table.to_numpy().tolist() == [["1.10", ""], ["2", "a?"]]


FAULTS = {
    "empty.csv": ("\n \n", "is empty"),
    "header.csv": ("essay_id,text\n", "no rows"),
    "column.csv": ("essay_id,reply\n1,a\n", "no column 'text'. Its columns are: essay_id, reply"),
    "twice.csv": ("essay_id,text,Text\n1,a,b\n", "more than one column"),
    "long.csv": ("essay_id,text\n1,a\n2,b, c\n", "Row 3 .* 3 cells"),
    "open.csv": ('essay_id,text\n1,a\n2,"b\n3,c\n', "Row 3 .* never closes"),
    "swallowing.csv": ('essay_id,text\n1,"a\n2,"b"\n3,"c"\n', "Row 2 .* never closes"),
    "broken.jsonl": ('{"essay_id": 1, "text": "a"}\n{"essay_id": }\n', "Line 2 .* not JSON"),
    "cut.json": (json.dumps(RECORDS)[:-1], "cut off"),
    "one-byte.csv": (CLEAN.encode() + b"1,a\n" * 9000 + b"2,it\x92s\n", "Line 9006 .* not UTF-8"),
    "deep.jsonl": ('{"a":' * 50_000 + "1" + "}" * 50_000, "Record 1 .* nested too deeply"),
    "values.json": ("[1, 2]", "one JSON object per row"),
    "old.xls": ("", "Save old.xls as .xlsx"),
    "text.xlsx": (CLEAN, "not a readable Excel"),
    "renamed.csv": (FORMS["book.xlsx"], "not a text table"),
    "sheets.xlsx": (workbook(a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]]), "sheets 'a' and 'b'"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(tmp_path, name):
    with pytest.raises(UserError, match=FAULTS[name][1]):
        read(tmp_path, FAULTS[name][0], name)


def test_the_size_limit_holds_for_what_a_workbook_unpacks_to(tmp_path):
    with pytest.raises(UserError, match="limit"):
        read(tmp_path, CLEAN, max_mb=1e-5)
    with pytest.raises(UserError, match="unpacked"):
        read(tmp_path, workbook(data=[HEADER, ["1", "a" * 30_000]]), "big.xlsx", max_mb=0.02)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match="Cannot read"):
        read_text(tmp_path / "none.txt")
    with pytest.raises(UserError, match="no file"):
        read_table(tmp_path / "none.csv", HEADER)


def test_a_kept_file_is_read_again_only_after_an_edit(tmp_path):
    path, readings = tmp_path / "words.csv", []
    read = kept_until_edited(lambda path: readings.append(path.read_text("utf-8")))
    for text in ("old", "old", "new"):
        path.write_text(text, "utf-8")
        read(path)
    assert readings == ["old", "new"]
