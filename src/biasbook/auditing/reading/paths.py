"""Columns for the fields inside other columns: those named by a dotted path, and the numbers and labels beside them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from biasbook.auditing.reading.responses import CallFailedError, is_prose, leaves
from biasbook.auditing.reading.stated import sounds_like_score
from biasbook.auditing.reading.structures import UnknownFormError, opened, pick
from biasbook.files.errors import UserError
from biasbook.files.rows import cell_text
from biasbook.files.tables import fold

UNREADABLE = (CallFailedError, UnknownFormError, ValueError, RecursionError)
STRUCTURE = re.compile(r"```json|\[?\{|\[?\w+\(\w+=|[a-z_]+=['\"\[]")
MOST_FIELDS = 50  # of one column


def is_structured(column: pd.Series) -> bool:
    return any(map(STRUCTURE.match, islice(filter(None, np.asarray(column)), 200)))


def holds_prose(cell: str) -> bool:
    with suppress(*UNREADABLE):
        return any(is_prose(text) for _, text in leaves(cell, set()))
    return False


def with_fields(table: pd.DataFrame, names: Sequence[str], text: str, source: str) -> pd.DataFrame:
    """`names` are what the user asked for, and `text` is the feedback's. A column of that very name comes first."""
    roots = {name: root for name in names if name not in table and (root := _root(name, table))}
    holders = {column for column in table if column != text and is_structured(table[column])}
    added: dict[str, list[str]] = {}
    for column in (column for column in table if column in holders or column in roots.values()):
        values = list(map(cache(_value), table[column].tolist()))
        if column != text:
            added |= _scalars(column, values)
        for name in (name for name, root in roots.items() if root == column):
            path = name.split(".")[column.count(".") + 1 :]
            added[name] = [_picked(value, path) for value in values]
            if not any(added[name]):
                raise UserError(f"No cell of '{column}' in {source} has the field '{name}'.{_known(column, values)}")
            if name == text:  # a cell without the field may be an error, or plain feedback
                cells = zip(added[name], values, table[column], strict=True)
                added[name] = [found or (cell if _is_whole(value) else "") for found, value, cell in cells]
    fields = pd.DataFrame({name: cells for name, cells in added.items() if name not in table}, table.index, dtype=str)
    return pd.concat([table, fields], axis=1) if added else table


def _root(name: str, table: pd.DataFrame) -> str:
    return max((column for column in table if fold(name).startswith(f"{fold(column)}.")), key=len, default="")


def _value(cell: str) -> Any:
    with suppress(*UNREADABLE):
        return opened(cell, set())
    return cell


def _picked(value: Any, path: Sequence[str]) -> str:
    with suppress(*UNREADABLE):
        found = pick(value, path)
        return cell_text(found[0] if len(found) == 1 else found or None)
    return ""


def _is_whole(value: Any) -> bool:
    """Whether it is prose or an error, and so is read as it is."""
    try:
        leaves(value, set())
    except UNREADABLE:
        return True
    return isinstance(value, str)


def _scalars(column: str, values: Sequence[Any]) -> dict[str, list[str]]:
    rows = [dict(_short_fields(column, value)) for value in values]
    names = Counter(name for row in rows for name in row).most_common(MOST_FIELDS)
    return {name: [row.get(name, "") for row in rows] for name, _ in names}


def _short_fields(column: str, value: Any) -> Iterator[tuple[str, str]]:
    with suppress(*UNREADABLE):
        for at, text in leaves(value, set()):
            name = ".".join((column, *at.path))
            if at.keys and not is_prose(text) and ("*" not in at.path or sounds_like_score(name)):
                yield name, _picked(value, at.path) if "*" in at.path else text


def _known(column: str, values: Sequence[Any]) -> str:
    keys = next((list(value) for value in values if isinstance(value, dict)), [])
    return f" The first has: {', '.join(f'{column}.{key[:40]}' for key in keys[:20])}." * bool(keys)
