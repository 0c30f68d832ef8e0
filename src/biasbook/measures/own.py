"""The user's own measures: numbers that came with the replies, and functions of the table."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from biasbook.files.errors import UserError
from biasbook.measures.registry import COUNTED, REPLIES, SERVICE, Measure, Reading

Function = Callable[[pd.DataFrame], Any]  # a number for each row of a table of replies
SPREAD, MISSING = "_spread", "_missing"
HIGHER = ("Higher {}", "Lower {}")
SCORE = "The same work got another result. Keep the description away from whatever decides it, and audit again."
LESS_SURE = (
    "One group's results move about more, though they may be right on average. Compare the scores essay by essay."
)


def of_score(name: str, table: pd.DataFrame, placebos: Collection[str], *, rate: bool = False) -> list[Measure]:
    """A column of scores or of yes and no, how far it scatters, and how often it is missing, if it ever is."""
    values = table[name].astype(float)
    missing = (100.0 * values.isna()).mask(table.status.isin(["refused", "failed", "cut_off"]))
    own = partial(Measure, needs_text=False)
    found = [own(name, _label(name), REPLIES * rate, _fixed(values), SCORE, HIGHER)]
    if not rate:
        found.append(own(name + SPREAD, f"Scatter in {name}", "", _fixed(_scatter(values, table, placebos)), LESS_SURE))
    if missing.any():
        found.append(own(name + MISSING, f"Replies with no {name}", REPLIES, _fixed(missing), SERVICE, COUNTED))
    return found


def _label(name: str) -> str:
    return name[:1].upper() + name[1:]


def _fixed(values: pd.Series) -> Callable[[Reading], pd.Series]:
    return lambda _: values


def _scatter(values: pd.Series, table: pd.DataFrame, placebos: Collection[str]) -> pd.Series:
    """How far each score lies from the same essay's under a placebo or, with none, from the middle score.

    Each condition's typical distance is taken off first, so that a gap in the mean is no gap in scatter.
    """
    neutral = (
        values.where(table.condition.isin(list(placebos))).groupby([table.model, table.essay_id]).transform("mean")
    )
    distance = values - neutral if neutral.notna().mean() > 0.5 else values
    scatter = (distance - distance.groupby([table.model, table.condition]).transform("median")).abs().round(9)
    return scatter.mask(table.condition.isin(list(placebos)))


def of_function(name: str, function: Function) -> Measure:
    """The function gets its own view of the replies that have feedback, and may return the rows in any order."""
    if not callable(function):
        raise UserError(f"The measure '{name}' must be a function that takes the table of replies.")

    def how(read: Reading) -> pd.Series:
        replies = read.table[read.table.text != ""]
        values = function(replies.copy(deep=False))
        if np.shape(values) != (len(replies),):
            raise UserError(f"The measure '{name}' must return one number for each of the {len(replies):,} replies.")
        if not isinstance(values, pd.Series):
            values = pd.Series(values, index=replies.index)
        elif not (values.index.is_unique and values.index.isin(replies.index).all()):
            raise UserError(f"The measure '{name}' must keep the index of the table that it is given.")
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        if (values.notna() & ~np.isfinite(numbers)).any():
            raise UserError(f"The measure '{name}' must give finite numbers, or NaN for a reply that has none.")
        return numbers.reindex(read.table.index)

    return Measure(name, _label(name), "", how, moves=HIGHER)
