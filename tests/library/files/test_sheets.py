import csv
import io

import numpy as np
import pandas as pd

from biasbook.files.sheets import csv_bytes, unescaped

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
