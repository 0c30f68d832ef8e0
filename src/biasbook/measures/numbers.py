"""A column of numbers that came with the replies, such as a tool's scores, as a measure."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from biasbook.files.errors import UserError, unknown


def as_numbers(values: pd.Series, what: str) -> pd.Series:
    """Floats, with NaN for a blank. Anything else that is not a finite number is refused."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    unread = values[~np.isfinite(numbers) & values.notna()]
    for row, value in unread[unread.astype(str).str.strip() != ""].items():
        raise UserError(f"{what} must give numbers, but row {row} has '{str(value)[:40]}'. Mend it or leave it blank.")
    return numbers


def column(name: str) -> Callable[[pd.DataFrame], pd.Series]:
    def read(replies: pd.DataFrame) -> pd.Series:
        if name not in replies:
            raise unknown("column", name, map(str, replies.columns))
        return as_numbers(replies[name], f"The column '{name}'")

    return read
