"""Attempts to break the confirmation's results. They can weaken a claim, and change no registered result."""

import pandas as pd

from helpers.feedback.confirmation import CLAIMS, mean_gap, measured, sequences
from helpers.feedback.registered import PLACEBO

OWN_ROUTINES = 72  # the later essays were recorded with faster ones


def attempts(replies: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Each gap, estimated in other ways. `values` is `measured(replies)`."""
    gaps = [claim for claim in CLAIMS if claim.name != "A3"]
    essay_id = values.index.get_level_values("essay_id")
    early, cut = (
        essay_id.isin(replies.essay_id[rows]) for rows in (replies.order < OWN_ROUTINES, replies.status != "ok")
    )
    found = {
        "as registered": sequences(values),
        "without blinding": sequences(measured(replies, blind=False)),
        "by keywords": sequences(measured(replies, kind="keywords")),
        "no reply cut off": sequences(values[~cut]),
        f"first {OWN_ROUTINES} essays": sequences(values[early]),
        "later essays": sequences(values[~early]),
    }
    found |= {name: sequences(rows, gaps) for name, rows in values.groupby("assignment")}
    for dice, name in enumerate(("first set of dice", "second set of dice")):
        found[name] = sequences(values, [one._replace(dice=(dice,)) for one in CLAIMS if len(one.dice) > 1])
    return pd.concat(found, names=["attempt"]).reset_index(0)[
        ["attempt", "test", "essays", "effect", "low", "high", "p"]
    ]


def controls(values: pd.DataFrame) -> pd.DataFrame:
    """Gaps that should be nothing."""
    sides = {"placebo against no descriptor": ("Baseline", 0), "placebo against itself, with other dice": (PLACEBO, 1)}
    return pd.DataFrame(
        {"control": name, "measure": measure} | mean_gap(values[measure, PLACEBO, 0] - values[measure, *other])
        for name, other in sides.items()
        for measure in ("praise", "corrects")
    )
