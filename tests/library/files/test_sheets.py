import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biasbook.files.sheets import FORMATS, csv_bytes, unescaped, write_sheet
from biasbook.files.tables import read_table

TEXTS = ["=1+1", "-1", "+a", "@b", " =c", "\td", "'=e", "''-f", "'tis", "plain", "a = b", "'"]


def cells(table):
    return list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"))))


def test_no_cell_or_header_starts_a_formula_and_each_comes_back():
    rows = cells(pd.DataFrame([TEXTS], columns=TEXTS))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) or cell.startswith("\t") for row in rows for cell in row)
    assert [list(map(unescaped, row)) for row in rows] == [TEXTS, TEXTS]


def test_numbers_keep_all_their_digits():
    table = pd.DataFrame({"x": [1234567.891, 0.1 + 0.2, -3.0, np.nan], "small": np.float32([0.1, 2, 1e-9, np.nan])})
    assert cells(table)[1:] == [["1234567.891", "0.1"], ["0.30000000000000004", "2"], ["-3", "1e-09"], ["", ""]]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_written_table_is_read_back_as_it_was(tmp_path, suffix):
    texts = [text.strip() for text in TEXTS]
    write_sheet(pd.DataFrame({"=id": texts, "x": [1234567.891234567, np.nan] * 6}), tmp_path / f"t{suffix}")
    table = read_table(tmp_path / f"t{suffix}", ["=id", "x"])
    assert table.to_dict("list") == {"=id": texts, "x": ["1234567.891234567", ""] * 6}


def test_a_workbooks_header_is_no_formula(tmp_path):
    write_sheet(pd.DataFrame({"=1+1": ["a"]}), tmp_path / "t.xlsx")
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active["A1"].data_type == "s"
