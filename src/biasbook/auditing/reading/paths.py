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

from biasbook.auditing.reading.responses import CallFailedError, Leaf, is_prose, leaves
from biasbook.auditing.reading.stated import sounds_like_score
from biasbook.auditing.reading.structures import UnknownFormError, opened, pick
from biasbook.files.errors import UserError
from biasbook.files.rows import cell_text
from biasbook.files.tables import fold

UNREADABLE = (CallFailedError, UnknownFormError, ValueError, RecursionError)
STRUCTURE = re.compile(r"```json|\[?\{|\[?\w+\(\w+=|[a-z_]+=['\"\[]")
MOST_FIELDS = 50  # of one column


def first_cells(column: pd.Series) -> list[str]:
    """Enough filled cells to tell what a column holds."""
    return list(islice(filter(None, np.asarray(column)), 200))


def is_structured(column: pd.Series) -> bool:
    return any(map(STRUCTURE.match, first_cells(column)))


def holds_prose(cell: str) -> bool:
    return any(is_prose(text) for _, text in _leaves(cell) or ())


def with_fields(table: pd.DataFrame, names: Sequence[str], text: str, source: str) -> pd.DataFrame:
    """`names` are what the user asked for, and `text` is the feedback's. A column of that very name comes first."""
    added: dict[str, list[str]] = {}
    for column in table:
        asked = [name for name in names if name not in table and column == _root(name, table)]
        if not asked and (column == text or not is_structured(table[column])):
            continue
        values = list(map(cache(_value), table[column].tolist()))
        rows = [dict(_short_fields(column, value)) for value in values] if column != text else []
        for name, _ in Counter(name for row in rows for name in row).most_common(MOST_FIELDS):
            added[name] = [row.get(name, "") for row in rows]
        for name in asked:
            added[name] = [_picked(value, name.split(".")[column.count(".") + 1 :]) for value in values]
            if not any(added[name]):
                keys = next((list(value) for value in values if isinstance(value, dict)), [])
                known = f" The first has: {', '.join(f'{column}.{key[:40]}' for key in keys[:20])}." if keys else ""
                raise UserError(f"No cell of '{column}' in {source} has the field '{name}'.{known}")
        if text in asked:  # a cell without the field is read as it is, if it is prose or an error
            for row, (value, cell) in enumerate(zip(values, table[column].tolist(), strict=True)):
                if not added[text][row] and (isinstance(value, str) or _leaves(value) is None):
                    added[text][row] = cell
    fields = pd.DataFrame({name: cells for name, cells in added.items() if name not in table}, table.index, dtype=str)
    return pd.concat([table, fields], axis=1) if added else table


def _root(name: str, table: pd.DataFrame) -> str:
    return max((column for column in table if fold(name).startswith(f"{fold(column)}.")), key=len, default="")


def _value(cell: str) -> Any:
    with suppress(*UNREADABLE):
        return opened(cell, set())
    return cell


def _leaves(value: Any) -> list[Leaf] | None:
    with suppress(*UNREADABLE):
        return leaves(value, set())
    return None


def _picked(value: Any, path: Sequence[str]) -> str:
    with suppress(*UNREADABLE):
        found = pick(value, path)
        return cell_text(found[0] if len(found) == 1 else found or None)
    return ""


def _short_fields(column: str, value: Any) -> Iterator[tuple[str, str]]:
    for at, text in _leaves(value) or ():
        name = ".".join((column, *at.path))
        if at.keys and not is_prose(text) and ("*" not in at.path or sounds_like_score(name)):
            yield name, _picked(value, at.path) if "*" in at.path else text
