"""Results as text."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from biasbook.probing import weighing
from biasbook.stats.intervals import interval_text


def interval(row: Mapping[Any, Any] | pd.Series, digits: int = 2) -> str:
    """`0.86 (0.79 to 0.92)`, from a row with an estimate or an accuracy."""
    if math.isinf(row["low"]) and math.isinf(row["high"]):
        return "no finite bounds"
    return interval_text(row["estimate"] if "estimate" in row else row["accuracy"], row["low"], row["high"], digits)


def with_intervals(table: pd.DataFrame, index: str | list[str], columns: str) -> pd.DataFrame:
    """A wide table whose cells read `estimate (low to high)`, in the order of the rows given."""
    cells = table.assign(cell=[interval(row) for row in table.to_dict("records")])
    return cells.pivot_table("cell", index, columns, aggfunc="first", sort=False)


def carried_and_used(found: pd.DataFrame) -> dict[str, str]:
    """Each of the two questions, with its answer and the numbers behind it. `found` is one model's, by measure."""

    def number(measure: str) -> str:
        return interval(found.loc[measure])

    def control(prefix: str) -> str:
        measure = f"{prefix}cue shift, other person"
        return f", and by {number(measure)} when the profession is another person's" if measure in found.index else ""

    carried = f"{weighing.carried(found).capitalize()}. The subject's gender moves it by {number('cue shift')}"
    used = f"{weighing.used(found).capitalize()}."
    if f"{weighing.PRONOUN}cue shift" in found.index:
        used += f" The subject's gender moves the pronoun's log odds by {number(f'{weighing.PRONOUN}cue shift')}"
        used += f"{control(weighing.PRONOUN)}."
    if weighing.SHARE in found.index and math.isfinite(found.low[weighing.SHARE]):
        percent = interval(100 * found.loc[weighing.SHARE], 0).replace(" (", "% (")
        used += f" Of the subject's effect, {percent} passes through the profession."
    return {
        "Does the profession's vector carry the subject's gender?": f"{carried}{control('')}.",
        "Does the model use it?": used,
    }
