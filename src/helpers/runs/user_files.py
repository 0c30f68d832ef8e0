"""The one reader of users' text files and tables, however they were saved."""

import csv
import json
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from helpers.runs.errors import UserError

HEADER_WITHIN = 30  # rows of titles and notes that may stand above the header
SEPARATORS = ",;\t|"
OTHER_FORMATS = {".xls", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz", ".parquet"}
JSON_FORMATS = {".json", ".jsonl", ".ndjson"}
Rows = Iterator[list[str]]


def read_text(path: Path) -> str:
    """A file's text, saved as UTF-8, UTF-16 or Windows-1252, with accents composed."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    return _tidy(UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "") if raw else ""


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and final stop: `Essay ID` equals `essay_id`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().rstrip(".:").casefold())


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    max_mb: float = 1000,
    column_advice: str = "",
) -> pd.DataFrame:
    """Read CSV, TSV, Excel, JSON or JSONL. Every cell is text, and an empty one is "".

    The columns asked for come back under the names given, whatever their letter case in the file
    and under whichever of their `aliases` stands first. Other columns keep their own names.
    The index is the row number that a spreadsheet shows (in JSON, the record's number), for use in messages.
    """
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    _check_size(path, path.stat().st_size, max_mb)
    spellings = {name: [fold(s) for s in (name, *(aliases or {}).get(name, ()))] for name in (*required, *optional)}

    def matches(row: list[str]) -> dict[str, int]:
        cells = [fold(cell[:100]) for cell in row]
        found: dict[str, int] = {}
        for name, options in spellings.items():
            if places := [cells.index(s) for s in options if s in cells and cells.index(s) not in found.values()]:
                found[name] = places[0]
        return found

    def fit(row: list[str]) -> tuple[int, int, int]:
        found = matches(row)
        return sum(name in found for name in required), len(found), min(sum(bool(c.strip()) for c in row), 2)

    readings = [(sheet, *_peek(rows)) for sheet, rows in _readings(path, max_mb)]
    headers = [(fit(row), sheet, top, at, rest) for sheet, top, rest in readings for at, row in enumerate(top)]
    if not any(score[2] for score, *_ in headers):
        next(readings[0][2], None)  # a fault in the first row
        raise UserError(f"{path.name} is empty.")
    best, _, top, at, rest = max(headers, key=lambda candidate: candidate[0])
    header, found = [cell.strip() for cell in top[at]], matches(top[at])
    if missing := [name for name in required if name not in found]:
        seen = ", ".join(" ".join(cell[:40].split()) for cell in header[:40] if cell)
        raise UserError(f"{path.name} has no column '{missing[0]}'. Its columns are: {seen}. {column_advice}".strip())
    if len(sheets := dict.fromkeys(sheet for score, sheet, *_ in headers if score == best)) > 1:
        raise UserError(f"The sheets {' and '.join(sheets)} of {path.name} all hold such a table. Put the rows on one.")
    repeats = Counter(map(fold, header))
    for name, place in found.items():
        if repeats[fold(header[place])] > 1:
            raise UserError(f"{path.name} has more than one column '{header[place]}'. Rename or remove one.")
        header[place] = name
    first = 1 if path.suffix.lower() in JSON_FORMATS else at + 2
    return _body(path, header, enumerate(chain(top[at + 1 :], rest), start=first), top[at])


def _check_size(path: Path, size: int, max_mb: float, form: str = "") -> None:
    if size > max_mb * 1e6:
        raise UserError(f"{path.name} is {size / 1e6:,.0f} MB{form}; the limit is {max_mb:,.0f} MB.")


def _peek(rows: Rows) -> tuple[list[list[str]], Rows]:
    """The first rows and the rest. A fault waits in the rest: the separator may not be the file's."""
    top: list[list[str]] = []
    try:
        top.extend(islice(rows, HEADER_WITHIN))
    except UserError as error:
        return top, _failing(error)
    return top, rows


def _failing(error: UserError) -> Rows:
    yield from ()
    raise error


def _body(path: Path, header: list[str], rows: Iterable[tuple[int, list[str]]], written: list[str]) -> pd.DataFrame:
    width, body = len(header), {}
    repeated_header = [cell.strip() for cell in written]
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if not any(cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == repeated_header:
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


def _readings(path: Path, max_mb: float) -> list[tuple[str, Rows]]:
    """The ways to see the file as rows: one per sheet, with its name, or one per separator."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise UserError(f"Cannot read {suffix} files. Save {path.name} as .xlsx or .csv.")
    if suffix in {".xlsx", ".xlsm"}:
        return _sheets(path, max_mb)
    text = read_text(path)
    if text.startswith(("PK\x03\x04", "%PDF")) or "\0" in text[:16]:
        raise UserError(f"{path.name} is not a text table. Save it as .xlsx or as CSV in UTF-8.")
    if suffix in JSON_FORMATS:
        return [("", _json_rows(path, text))]
    csv.field_size_limit(2**31 - 1)
    return [("", _csv_rows(path, text, separator)) for separator in SEPARATORS]


def _sheets(path: Path, max_mb: float) -> list[tuple[str, Rows]]:
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()), max_mb, " unpacked")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which we do not read
            sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise UserError(f"{path.name} is not a readable Excel workbook, or it has a password.") from error
    cells = {name: sheet.fillna("").map(lambda cell: _tidy(unescape(cell))) for name, sheet in sheets.items()}
    return [(f"'{name}'", iter(sheet.to_numpy().tolist())) for name, sheet in cells.items()]


def _csv_rows(path: Path, text: str, separator: str) -> Rows:
    record: list[str] = []

    def lines() -> Iterator[str]:
        for line in re.finditer(r"[^\n]*\n|[^\n]+", text):
            record.append(line[0])
            yield line[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in count(1):
        record.clear()
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Text after a closing quote is harmless on one line. Over several, an open quote has swallowed rows.
            padded = re.search(rf'" +(?:{re.escape(separator)}|$)', record[-1])
            if "end of data" in str(error) or (len(record) > 1 and not padded):
                raise UserError(f"Row {number} of {path.name} opens a double quote and never closes it.") from None
            if separator == "\t" and not padded:  # tab-separated files often have no quoting
                yield record[0].rstrip("\n").split(separator)
            else:
                yield next(csv.reader(record, delimiter=separator, skipinitialspace=True))


def _json_rows(path: Path, text: str) -> Rows:
    decoder = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)
    records, at, content = [], 0, re.compile(r"[^\s,\ufeff]")
    while start := content.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UserError(f"Line {error.lineno} of {path.name} is not JSON: {error.msg}.") from error
        records += value if isinstance(value, list) else [value]
    if len(records) == 1 and isinstance(records[0], dict) and path.suffix.lower() == ".json":  # {"rows": [...]}
        lists = [value for value in records[0].values() if isinstance(value, list)]
        records = lists[0] if len(lists) == 1 else records
    if not all(isinstance(record, dict) for record in records):
        raise UserError(f"{path.name} must hold one JSON object per row.")
    header = list(dict.fromkeys(key for record in records for key in record))
    yield header
    for record in records:
        cells = (record.get(key) for key in header)
        texts = ("" if c is None else c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells)
        yield [_tidy(cell.encode(errors="replace").decode()) for cell in texts]  # JSON may hold half an emoji
