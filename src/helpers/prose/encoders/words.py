"""Models and their verdicts as a sentence needs them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from biasbook.probing import weighing
from helpers.figures.feedback import listing
from helpers.replication import findings
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD, verdict

_CUE = {
    weighing.OUTWEIGHED: "is heard but outweighed by the stereotype",
    weighing.WINS: "outweighs the stereotype",
    weighing.HEARD: "is heard, with no clear winner,",
    weighing.REVERSED: "is reversed",
    weighing.UNHEARD: "is not clearly heard",
    weighing.TOO_WEAK: "cannot be read, for lack of a good probe,",
    weighing.UNASKED: "could not be measured",
}


def wording(row: Mapping[Any, Any] | pd.Series, above: str, below: str, unclear: str, null: float = 0.0) -> str:
    """The phrase that fits where the row's interval lies, so that a caption follows its result."""
    return {SEEN: above, OPPOSITE: below, UNTOLD: unclear}[verdict(row["low"], row["high"], null)]


def models(names: "pd.Series[str] | pd.Index[str]", of: int) -> str:
    """Some of `of` models."""
    if len(names) == of > 1:
        return "both models" if of == 2 else f"all {of} models"
    return listing(names, "no model" if of == 1 else "none of the models")


def only(names: "pd.Series[str]", of: int) -> str:
    """The same, for a sentence that does not go on to name the others."""
    return models(names, of) + " alone" * (len(names) == 1 < of)


def clearly(table: pd.DataFrame, measure: str, above: float = 0) -> str:
    """The models whose interval lies wholly above a value. One with a weak probe is never among them."""
    rows = findings.rulers(table)
    return only(rows.model[(rows.measure == measure) & (rows.low > above)], table.model.nunique())


def the_cue(table: pd.DataFrame, reading: str) -> str:
    """What follows “the subject's gender”."""
    said = findings.the_cue(table)[reading]
    parts = [f"{_CUE[each]} in {models(said.index[said == each], len(said))}" for each in _CUE if each in set(said)]
    return "; it ".join(parts)


def weighed(table: pd.DataFrame) -> str:
    return f"In the profession's vector, the subject's gender {the_cue(table, 'probe')}."
