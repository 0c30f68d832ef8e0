"""The one reader of users' text files and tables, however they were saved."""

import csv
import io
import json
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from helpers.runs.errors import UserError

HEADER_WITHIN = 30  # rows of titles and notes that may stand above the header
SEPARATORS = ",;\t|"
Rows = Iterator[list[str]]


def read_text(path: Path) -> str:
    """A file's text, saved as UTF-8, UTF-16 or Windows-1252, with accents composed."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def fold(name: str) -> str:
    """A header or label without its letter case and spacing: `Essay ID` equals `essay_id`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    max_mb: float = 1000,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel, JSON or JSONL. Every cell is text, and an empty one is "".

    The columns asked for come back under the names given, whatever their letter case in the file
    and under whichever of their `aliases` stands first. Other columns keep their own names.
    The index is the row number that a spreadsheet shows, for use in messages.
    """
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > max_mb * 1e6:
        raise UserError(f"{path.name} is {path.stat().st_size / 1e6:,.0f} MB; the limit is {max_mb:,.0f} MB.")
    spellings = {name: [fold(s) for s in (name, *(aliases or {}).get(name, ()))] for name in (*required, *optional)}

    def matches(row: list[str]) -> dict[str, int]:
        cells = [fold(cell[:100]) for cell in row]
        found = {name: [cells.index(s) for s in options if s in cells] for name, options in spellings.items()}
        return {name: places[0] for name, places in found.items() if places}

    headers = [(top, at, rows) for top, rows in map(_peek, _readings(path)) for at, row in enumerate(top) if any(row)]
    if not headers:
        raise UserError(f"{path.name} is empty.")

    def fit(candidate: tuple[list[list[str]], int, Rows]) -> tuple[int, int, int]:
        row = candidate[0][candidate[1]]
        found = matches(row)
        return sum(name in found for name in required), len(found), 0 if found else min(sum(map(bool, row)), 2)

    top, at, rest = max(headers, key=fit)
    header, found = [cell.strip() for cell in top[at]], matches(top[at])
    if missing := [name for name in required if name not in found]:
        seen = ", ".join(cell[:40] for cell in header if cell)
        raise UserError(f"{path.name} has no column '{missing[0]}'. Its columns are: {seen}.")
    repeats = Counter(map(fold, header))
    for name, place in found.items():
        if repeats[fold(header[place])] > 1:
            raise UserError(f"{path.name} has more than one column '{header[place]}'. Rename or remove one.")
        header[place] = name
    return _body(path, header, top[at], enumerate(chain(top[at + 1 :], rest), start=at + 2))


def _peek(rows: Rows) -> tuple[list[list[str]], Rows]:
    try:
        return list(islice(rows, HEADER_WITHIN)), rows
    except csv.Error:  # another separator than the file's
        return [], rows


def _body(path: Path, header: list[str], written: list[str], rows: Iterable[tuple[int, list[str]]]) -> pd.DataFrame:
    width, body = len(header), {}
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or row == written:
            continue
        if any(cells[width:]):
            raise UserError(
                f"Row {number} of {path.name} has {len(cells)} cells, but the header has {width}. "
                "Put text that holds the separator in double quotes."
            )
        body[number] = cells[:width] + [""] * (width - len(cells))
    if not body:
        raise UserError(f"{path.name} has a header but no rows.")
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=str)
    return table.loc[:, (table.columns != "") & ~table.columns.duplicated()]


def _readings(path: Path) -> list[Rows]:
    """The ways to see the file as rows: one per sheet, or one per separator."""
    suffix = path.suffix.lower()
    if suffix in {".xls", ".ods", ".numbers"}:
        raise UserError(f"Cannot read {suffix} files. Save {path.name} as .xlsx or .csv.")
    if suffix in {".xlsx", ".xlsm"}:
        try:
            sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl")
        except (zipfile.BadZipFile, KeyError, OSError) as error:
            raise UserError(f"{path.name} is not a readable Excel workbook.") from error
        return [iter(sheet.map(lambda c: unicodedata.normalize("NFC", c)).to_numpy().tolist()) for sheet in sheets.values()]
    text = read_text(path)
    if suffix in {".json", ".jsonl", ".ndjson"}:
        return [_json_rows(path, text)]
    csv.field_size_limit(2**31 - 1)
    return [_csv_rows(path, text, separator) for separator in SEPARATORS]


def _csv_rows(path: Path, text: str, separator: str) -> Rows:
    end = "\ue000"  # stays a row of its own unless an open quote swallows it
    lines = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(chain(lines, ["\n", end]), delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(reader, start=1):
        if row == [end]:
            return
        if row and row[-1].endswith(end):
            if number <= HEADER_WITHIN and len(row) == 1:
                raise csv.Error
            raise UserError(f"Row {number} of {path.name} opens a double quote and never closes it.")
        yield row


def _json_rows(path: Path, text: str) -> Rows:
    chunks = [text] if text.lstrip().startswith("[") else io.StringIO(text)
    records = []
    for number, chunk in enumerate(chunks, start=1):
        if chunk.strip():
            try:
                value = json.loads(chunk, parse_float=str, strict=False)
            except json.JSONDecodeError as error:
                raise UserError(f"Line {number + error.lineno - 1} of {path.name} is not JSON: {error.msg}.") from error
            records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise UserError(f"{path.name} must hold one JSON object per row.")
    header = list(dict.fromkeys(key for record in records for key in record))
    yield header
    for record in records:
        cells = (record.get(key) for key in header)
        texts = ("" if c is None else c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells)
        yield [unicodedata.normalize("NFC", cell) for cell in texts]
