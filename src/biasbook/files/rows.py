"""The lines of a text file, and the rows of a CSV, Excel or JSON file. Every cell is text."""

import csv
import json
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from biasbook.files.errors import UserError

HEADER_WITHIN = 30  # rows of titles and notes that may stand above the header
LARGE = 200e6  # bytes; the rows of a larger file are counted before it is read
SEPARATORS = ",;\t|"
OTHER_FORMATS = {".xls", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz", ".parquet"}
JSON_FORMATS = {".json", ".jsonl", ".ndjson"}
FILLED_ROW = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")
UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|(?:[\xc6-\xdf][\x80-\xbf]){2}|[\xe0-\xf4][\x80-\xbf]{2}")
Rows = Iterator[list[str]]


class EncodingError(UserError):
    """A file is not in the encoding that it was read in."""

    def with_option(self) -> UserError:
        """For the commands that take --encoding."""
        return UserError(f"{self} If all of it has another encoding, name it, as in --encoding cp1252.")


def encoding_of(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252. UTF-8 with a stray byte is still UTF-8, so that reading it names the line."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    found = UnicodeDammit(raw or b" ", user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"
    return found if found.startswith("utf") or not UTF8_LETTER.search(raw) else "utf-8"


def lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines, with accents composed."""
    read = 0
    try:
        with path.open(encoding=encoding) as file:
            for read, line in enumerate(file, start=1):
                yield unicodedata.normalize("NFC", line.removeprefix("\ufeff") if read == 1 else line)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except LookupError:
        raise UserError(f"There is no encoding '{encoding}'. Excel on Windows saves CSV as cp1252.") from None
    except UnicodeError as error:
        before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        raise EncodingError(
            f"Line {read + before + 1} of {path.name} is not {encoding.upper()} text. "
            "Retype that line's accents and quotation marks, or save the file as UTF-8."
        ) from error


def cell_text(value: object) -> str:
    """A cell of a workbook, a DataFrame or a JSON record, as it would stand in a CSV file."""
    if not isinstance(value, str):
        if pd.isna(value) is True:  # type: ignore[call-overload]
            return ""
        nested = isinstance(value, list | tuple | dict)
        try:
            value = json.dumps(value, ensure_ascii=False, default=str) if nested else str(value)
        except RecursionError:
            raise UserError("A cell of the table is nested too deeply to be read.") from None
    if not value.isascii():  # JSON may hold half an emoji
        value = unicodedata.normalize("NFC", value.encode(errors="replace").decode())
    return value.replace("\r\n", "\n").replace("\r", "\n")


def too_many_rows(name: str, max_rows: float) -> UserError:
    return UserError(f"{name} has too many rows; the limit is {max_rows:,}. Use a sample of the essays.")


def readings(
    path: Path, encoding: str | None, max_mb: float, max_rows: float, notes: list[str]
) -> dict[str, list[Rows]]:
    """By tab, the ways to see it as rows. Only a workbook names its tabs, and only CSV has several ways.

    An encoding other than UTF-8 that had to be assumed is said in `notes`.
    """
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    _check_size(path, path.stat().st_size, max_mb)
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise UserError(f"Cannot read {suffix} files. Save {path.name} as .xlsx or .csv.")
    if suffix in {".xlsx", ".xlsm"}:
        return {tab: [iter(rows)] for tab, rows in _tabs(path, max_mb, max_rows).items()}
    with path.open("rb") as file:
        if file.read(4) in (b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0"):
            raise UserError(f"{path.name} is not a text table. Save it as .xlsx or as CSV in UTF-8.")
        file.seek(0)
        if (
            path.stat().st_size > LARGE
            and _least_rows(file, suffix, max_rows + HEADER_WITHIN) > max_rows + HEADER_WITHIN
        ):
            raise too_many_rows(path.name, max_rows)
    named, encoding = encoding, encoding or encoding_of(path)
    if not named and not encoding.startswith("utf-8"):
        notes.append(
            f"{path.name} is not in UTF-8, so the encoding {encoding} was assumed. If its accents or quotation marks "
            "look wrong, save it as UTF-8 or name its encoding, as in --encoding mac_roman."
        )
    if "\0" in next(lines(path, encoding), "")[:16]:
        raise EncodingError(f"{path.name} is not a text table in UTF-8. Save it as .xlsx or as CSV in UTF-8.")
    if suffix in JSON_FORMATS:
        return {"": [_json_rows(path, encoding, max_rows)]}
    csv.field_size_limit(2**31 - 1)
    return {"": [_csv_rows(path, encoding, separator) for separator in SEPARATORS]}


def _least_rows(file: Iterable[bytes], suffix: str, most: float) -> int:
    """A count of the rows that needs no decoding and no memory, and stops past `most`."""
    rows, quoted = 0, False
    for line in file if most < math.inf else ():
        if suffix in JSON_FORMATS:
            rows += line.startswith(b"{")
        else:
            rows += not quoted and bool(line.strip(b',;|" \t\r\n\0'))
            quoted ^= line.count(b'"') % 2 == 1
        if rows > most:
            break
    return rows


def _check_size(path: Path, size: int, max_mb: float, form: str = "") -> None:
    if size > max_mb * 1e6:
        raise UserError(f"{path.name} is {size / 1e6:,.0f} MB{form}; the limit is {max_mb:,.0f} MB.")


def _tabs(path: Path, max_mb: float, max_rows: float) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    try:
        filled, merged = 0, False
        with zipfile.ZipFile(path) as archive:  # a look at the XML takes a fraction of the time that loading does
            _check_size(path, sum(part.file_size for part in archive.infolist()), max_mb, " unpacked")
            for xml in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
                filled += max(0, sum(1 for _ in FILLED_ROW.finditer(xml)) - HEADER_WITHIN)
                merged = merged or b"mergeCell " in xml
        if filled > max_rows:
            raise too_many_rows(path.name, max_rows)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            book = load_workbook(file, read_only=not merged, data_only=True)
            return {sheet.title: _tab_rows(sheet, merged=merged) for sheet in book.worksheets}
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise UserError(f"{path.name} is not a readable Excel workbook, or it has a password.") from error


def _tab_rows(sheet: Any, *, merged: bool) -> list[list[str]]:
    """A cell that is merged over several rows stands in each of them."""
    from openpyxl.utils.escape import unescape

    if not merged:
        sheet.reset_dimensions()  # some programs state them wrongly
    rows = [[cell_text(unescape(c) if isinstance(c, str) else c) for c in row] for row in sheet.values]
    for block in sheet.merged_cells.ranges if merged else ():
        for row in rows[block.min_row : block.max_row]:
            row[block.min_col - 1] = rows[block.min_row - 1][block.min_col - 1]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _csv_rows(path: Path, encoding: str, separator: str) -> Rows:
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines(path, encoding):
            record.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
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


def _json_rows(path: Path, encoding: str, max_rows: float) -> Rows:
    text = "".join(lines(path, encoding))
    decoder = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)
    records: list[Any] = []
    at, content = 0, re.compile(r"[^\s,\[\]\ufeff]")  # a list is read a record at a time, like JSON lines
    while start := content.search(text, at):
        try:
            record, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UserError(f"Line {error.lineno} of {path.name} is not JSON: {error.msg}.") from error
        except RecursionError:
            raise UserError(f"Record {len(records) + 1} of {path.name} is nested too deeply to be read.") from None
        records.append(record)
        if len(records) > max_rows:
            raise too_many_rows(path.name, max_rows)
    if re.match(r"\s*\[", text) and "]" not in text[at:]:
        raise UserError(f"{path.name} is cut off: its list is never closed.")
    if len(records) == 1 and isinstance(records[0], dict) and path.suffix.lower() == ".json":
        records = _records(records[0])
    if not all(isinstance(record, dict) for record in records):
        raise UserError(f"{path.name} must hold one JSON object per row.")
    header = list(dict.fromkeys(key for record in records for key in record))
    yield header
    for record in records:
        yield [cell_text(record.get(key)) for key in header]


def _records(whole: dict[str, Any]) -> list[Any]:
    """The rows of a table that is one object: `{"rows": [...]}`, or any of the forms that pandas writes."""
    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list)]
    if {"columns", "data"} <= whole.keys() and all(isinstance(row, list) for row in whole["data"]):
        return [dict(zip(map(str, whole["columns"]), row, strict=False)) for row in whole["data"]]
    if values and all(isinstance(value, dict) for value in values):
        by_row = all(map(str.isdigit, whole))
        rows = dict.fromkeys(row for column in values for row in column)
        return values if by_row else [{name: column.get(row) for name, column in whole.items()} for row in rows]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    return lists[0] if len(lists) == 1 else [whole]
