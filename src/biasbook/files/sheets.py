"""Tables for people to open in a spreadsheet, where text must stay text."""

import csv
import io
import json
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.rows import cell_text
from biasbook.files.writing import whole_file

FORMATS = (".xlsx", ".csv", ".tsv", ".jsonl")
FORMULA_START = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")  # apostrophes too, so that escaping can be undone
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # a workbook cannot hold them
LONGEST_CELL = 32_767


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"Cannot write {path.name}: its name must end in one of {', '.join(FORMATS)}.")


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Write in the format that `path` ends in."""
    check_format(path)
    suffix = path.suffix.lower()
    with whole_file(path) as scratch:
        if suffix == ".jsonl":
            _write_lines(_with_texts(table, str), scratch)
        elif suffix == ".xlsx":
            _write_workbook(_with_texts(table, partial(CONTROL_CHARACTERS.sub, " ")), scratch)
        else:
            scratch.write_bytes(csv_bytes(table, "," if suffix == ".csv" else "\t"))


def csv_bytes(table: pd.DataFrame, separator: str = ",") -> bytes:
    """An apostrophe leads text that a spreadsheet would run, and a byte-order mark tells Excel of accents."""
    writer = csv.writer(file := io.StringIO(), delimiter=separator, lineterminator="\n")
    writer.writerow([escaped(str(name)) for name in table.columns])
    writer.writerows(zip(*(_written(cells) for _, cells in _with_texts(table, escaped).items()), strict=True))
    text = file.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _written(cells: pd.Series) -> list[object]:
    """Spelling a float is slow, so each distinct one is spelled once. A whole one has no ".0"."""
    if not pd.api.types.is_float_dtype(cells):
        return list(cells.to_numpy(object, na_value=""))
    places, numbers = pd.factorize(cells.to_numpy(na_value=np.nan))  # a missing one is at -1
    spelled = [str(x).removesuffix(".0") for x in (numbers.tolist() if numbers.dtype == np.float64 else numbers)]
    return list(np.array([*spelled, ""], object)[places])


def escaped(text: str) -> str:
    return "'" + text if FORMULA_START.match(text) else text


def unescaped(text: str) -> str:
    """A cell or header of `csv_bytes` without the apostrophe that protects it."""
    return text[1:] if text.startswith("'") and FORMULA_START.match(text) else text


def _with_texts(table: pd.DataFrame, mend: Callable[[str], str]) -> pd.DataFrame:
    """Each cell that is not a number as text, mended."""
    mended = cache(lambda text: mend(cell_text(text)))
    columns = table.select_dtypes(exclude=["number", "bool"]).items()
    return table.assign(
        **{name: [mended(c if isinstance(c, str) else cell_text(c)) for c in cells.tolist()] for name, cells in columns}
    )


def _write_lines(table: pd.DataFrame, path: Path) -> None:
    """pandas' own writer keeps at most 15 digits of a number."""
    records = table.astype(object).where(table.notna() & ~table.isin([np.inf, -np.inf]), None).to_dict("records")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for number, row in enumerate([table.columns, *table.itertuples(index=False)], start=1):
        for column, value in enumerate(row, start=1):
            cell = sheet.cell(number, column, None if pd.isna(value) else value)
            if isinstance(value, str):
                if len(value) > LONGEST_CELL:
                    raise UserError(
                        f"Row {number} is too long for Excel's {LONGEST_CELL:,} characters a cell. Use .csv."
                    )
                cell.data_type, cell.number_format = "s", "@"  # also for what is typed into it later
    for cell in sheet[1]:
        sheet.column_dimensions[cell.column_letter].width = 28
    book.save(path)
