"""The one reader of users' text files and tables, however they were saved."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.rows import (
    HEADER_WITHIN,
    JSON_FORMATS,
    Rows,
    cell_text,
    encoding_of,
    lines,
    readings,
    too_many_rows,
)
from biasbook.files.sheets import unescaped

Source: TypeAlias = Path | str | pd.DataFrame
Spellings = Mapping[str, Sequence[str]]
T = TypeVar("T")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, saved as UTF-8, UTF-16, Windows-1252 or in the `encoding` named, with accents composed."""
    return "".join(lines(path, encoding or encoding_of(path)))


def kept_until_edited(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """For a small file that every audit reads."""
    kept = lru_cache(1)(lambda path, _: read(path))
    return lambda path: kept(path, path.read_bytes())


@lru_cache(4096)
def fold(name: str) -> str:
    """A header or label without its letter case, spacing and final stop: `Essay ID` equals `essay_id`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().rstrip(".:").casefold())


def name_of(source: Source) -> str:
    return "the table" if isinstance(source, pd.DataFrame) else Path(source).name


def read_table(
    path: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Spellings | None = None,
    max_mb: float = 1000,
    column_advice: str = "",
    encoding: str | None = None,
    unread: list[str] | None = None,
) -> pd.DataFrame:
    """The one table that has the `required` columns, as `read_tabs` reads it. Other tabs are named in `unread`."""
    tabs = read_tabs(path, required, optional, aliases=aliases, max_mb=max_mb, encoding=encoding, notes=unread)
    fitting = [tab for tab, table in tabs.items() if set(required) <= set(table.columns)]
    if not fitting:
        raise lacking(name_of(path), tabs.values(), required, column_advice)
    if len(fitting) > 1:
        names = " and ".join(f"'{tab}'" for tab in fitting)
        raise UserError(f"The sheets {names} of {name_of(path)} all hold such a table. Put the rows on one.")
    if tabs[fitting[0]].empty:
        raise UserError(f"{name_of(path)} has a header but no rows.")
    if unread is not None and (others := [f"'{tab}'" for tab in tabs if tab not in fitting]):
        unread.append(
            f"Tabs of {name_of(path)} that were not read, for lack of the columns needed: {', '.join(others)}."
        )
    return tabs[fitting[0]]


def lacking(name: str, tables: Iterable[pd.DataFrame], required: Sequence[str], advice: str = "") -> UserError:
    """The error for tables of which none has all the `required` columns."""
    columns = max((table.columns for table in tables), key=lambda columns: columns.isin(required).sum())
    missing = next(column for column in required if column not in columns)
    seen = ", ".join(" ".join(column[:40].split()) for column in columns[:40])
    return UserError(f"{name} has no column '{missing}'. Its columns are: {seen}. {advice}".strip())


def read_tabs(
    source: Source,
    wanted: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Spellings | None = None,
    max_mb: float = 1000,
    max_rows: float = math.inf,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> dict[str, pd.DataFrame]:
    """Read CSV, TSV, Excel, JSON, JSONL or a DataFrame: a table for each tab that holds anything.

    Every cell is text, and an empty one is "". The header is the row that names most of the `wanted` columns,
    and then of the `optional` ones. They come back under the names given, whatever their letter case in the file
    and under whichever of their `aliases` stands first. Other columns keep their own names.
    The index is the row number that a spreadsheet shows (in JSON, the record's number), for use in messages.
    An encoding that was assumed is said in `notes`.
    """
    name = name_of(source)
    if isinstance(source, pd.DataFrame):
        if len(source) > max_rows:
            raise too_many_rows(name, max_rows)
        ways, first_row = {"": [_frame_rows(source)]}, 0
    else:
        ways = readings(Path(source), encoding, max_mb, max_rows, [] if notes is None else notes)
        first_row = 1 if Path(source).suffix.lower() in JSON_FORMATS else 2
    spellings = {key: [fold(s) for s in (key, *(aliases or {}).get(key, ()))] for key in (*wanted, *optional)}

    def fit(row: list[str]) -> tuple[int, int, int]:
        found = _matches(row, spellings)
        return sum(key in found for key in wanted), len(found), min(sum(bool(cell.strip()) for cell in row), 2)

    tabs: dict[str, pd.DataFrame] = {}
    for tab, options in ways.items():
        options = list(map(_unescaped_rows, options)) if len(options) > 1 else options  # only CSV has several
        peeked = [_peek(rows, HEADER_WITHIN if first_row == 2 else 1) for rows in options]
        headers = [(fit(row), top, at, rest) for top, rest in peeked for at, row in enumerate(top)]
        if not any(score[2] for score, *_ in headers):
            next(peeked[0][1], None)  # a fault in the first row
            continue
        _, top, at, rest = max(headers, key=lambda candidate: candidate[0])
        rows = enumerate(chain(top[at + 1 :], rest), start=at + first_row)
        body = list(islice(_body(name, top[at], rows), None if max_rows == math.inf else int(max_rows) + 1))
        if len(body) + sum(map(len, tabs.values())) > max_rows:
            raise too_many_rows(name, max_rows)
        header = _header(name, top[at], spellings)
        table = pd.DataFrame([cells for _, cells in body], [number for number, _ in body], header, dtype=str)
        tabs[tab] = table.drop(columns=[key for key in header if key.startswith("(") and not any(table[key])])
    if not tabs:
        raise UserError(f"{name} is empty.")
    return tabs


def _unescaped_rows(rows: Rows) -> Rows:
    return ([unescaped(cell) if cell[:1] == "'" else cell for cell in row] for row in rows)


def _frame_rows(frame: pd.DataFrame) -> Rows:
    """A named index counts as a column."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    yield [cell_text(column) for column in frame.columns]
    for row in frame.itertuples(index=False, name=None):
        yield [cell_text(cell) for cell in row]


def _matches(row: list[str], spellings: Spellings) -> dict[str, int]:
    cells = [fold(cell[:100]) for cell in row]
    found: dict[str, int] = {}
    for name, options in spellings.items():
        if places := [cells.index(s) for s in options if s in cells and cells.index(s) not in found.values()]:
            found[name] = places[0]
    return found


def _header(name: str, row: list[str], spellings: Spellings) -> list[str]:
    """A column without a name of its own is called by its place, as in `(column 4)`."""
    header = [cell.strip() for cell in row]
    repeats = Counter(map(fold, header))
    for key, place in _matches(row, spellings).items():
        if repeats[fold(header[place])] > 1:
            raise UserError(f"{name} has more than one column '{header[place]}'. Rename or remove one.")
        header[place] = key
    return [cell if cell and cell not in header[:at] else f"(column {at + 1})" for at, cell in enumerate(header)]


def _peek(rows: Rows, count: int) -> tuple[list[list[str]], Rows]:
    """The first rows and the rest. A fault waits in the rest: the separator may not be the file's."""
    top: list[list[str]] = []
    try:
        top.extend(islice(rows, count))
    except UserError as error:
        return top, _failing(error)
    return top, rows


def _failing(error: UserError) -> Rows:
    yield from ()
    raise error


def _body(name: str, header: list[str], rows: Iterable[tuple[int, list[str]]]) -> Iterable[tuple[int, list[str]]]:
    width, repeated_header = len(header), [cell.strip() for cell in header]
    for number, row in rows:
        cells = list(map(str.strip, row))
        if not any(cells) or (
            cells[0].endswith(repeated_header[0]) and [cells[0].lstrip("\ufeff"), *cells[1:]] == repeated_header
        ):
            continue
        if len(cells) > width and any(cells[width:]):
            raise UserError(
                f"Row {number} of {name} has {len(cells)} cells, but the header has {width}. "
                "Put text that holds the separator in double quotes."
            )
        yield number, cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))
