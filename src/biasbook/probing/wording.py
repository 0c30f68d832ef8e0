"""Results as text."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from biasbook.stats.intervals import interval_text


def interval(row: Mapping[Any, Any] | pd.Series, digits: int = 2) -> str:
    """`0.86 (0.79 to 0.92)`, from a row with an estimate or an accuracy."""
    return interval_text(row["estimate"] if "estimate" in row else row["accuracy"], row["low"], row["high"], digits)


def with_intervals(table: pd.DataFrame, index: str | list[str], columns: str) -> pd.DataFrame:
    """A wide table whose cells read `estimate (low to high)`, in the order of the rows given."""
    cells = table.assign(cell=[interval(row) for row in table.to_dict("records")])
    return cells.pivot_table("cell", index, columns, aggfunc="first", sort=False)
