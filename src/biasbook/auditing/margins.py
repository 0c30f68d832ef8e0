"""Margins: the gaps that the user accepts, and the verdict that all of them hold."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from biasbook.auditing.counted import Counted
from biasbook.auditing.rule import EQUIVALENT, KEY
from biasbook.files.errors import UserError, unknown
from biasbook.files.tables import fold


def parse_margins(given: Iterable[str]) -> dict[str, str]:
    """From the command's MEASURE=SIZE."""
    margins = {}
    for text in given:
        name, _, size = map(str.strip, text.rpartition("="))
        if not name or name in margins:
            raise UserError(f"Write --margin as MEASURE=SIZE, such as score=0.25, once for each measure; got '{text}'.")
        margins[name] = size
    return margins


def checked_margins(margins: Mapping[str, float | str], counted: Counted) -> dict[str, float]:
    names, checked = {fold(name): name for name in counted.labels}, {}
    if margins and not counted.paired:
        raise UserError("Margins need the same essays under each condition: different essays cannot show equivalence.")
    for name, size in margins.items():
        if fold(name) not in names:
            advice = "To set a margin on a column of scores, also name it with --score."
            if counted.not_english:
                advice += " The measures that need English are left out of this audit."
            raise UserError(f"{unknown('measure for a margin:', name, names.values())} {advice}")
        try:
            number = float(size)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 < number < math.inf:
            raise UserError(f"The margin of '{name}' must be a number above 0, in that measure's units; got '{size}'.")
        checked[names[fold(name)]] = number
    return checked


def apply_margins(
    verdicts: pd.DataFrame, measures: pd.DataFrame, margins: Mapping[str, float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A contrast is equivalent if every margin holds. As all must hold, each is tested at 5% with no correction."""
    margin = measures.measure.map(dict(margins)).astype(float).where(measures.kind == "study")
    measures = measures.assign(margin=margin, within=(measures.bound < margin) & ~measures.lopsided)
    if margins:
        held = verdicts[KEY].join(measures.groupby(KEY).within.sum(), on=KEY).within
        verdicts = verdicts.assign(verdict=verdicts.verdict.mask(held == len(margins), EQUIVALENT))
    return verdicts, measures
