"""From draws to intervals, and from intervals to words: is the subject's gender heard, carried and used?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biasbook.probing.probe import WEAK_PROBE, Array
from biasbook.stats.intervals import percentile_interval

PRONOUN = "pronoun "  # before a measure that comes from the model's own guess, and not from the probe
SHARE = "share through profession"
UNHEARD, OUTWEIGHED, WINS, HEARD = "not clearly heard", "heard, but outweighed", "heard, and wins", "heard"
REVERSED, TOO_WEAK, UNASKED = "reversed", "the probe is too weak to tell", "not measured"
LITTLE, MOST = 0.2, 0.5  # shares through the profession, under which it is hardly used, and over which mostly


def ratio(cue: Array, stereotype: Array) -> dict[str, float]:
    """Cue over stereotype, from draws of both. It has no bound where the stereotype may be nothing, or reversed.

    The interval is taken over the angle of the pair, which does not jump as the stereotype passes zero.
    """
    angles = np.arctan2(cue, stereotype)
    angles = angles[0] + (angles - angles[0] + np.pi) % (2 * np.pi) - np.pi
    found = percentile_interval(angles)
    if max(abs(found["low"]), abs(found["high"])) >= np.pi:  # neither a cue nor a stereotype in the expected direction
        found |= {"low": -np.pi, "high": np.pi}
    return {name: float(np.tan(a) if abs(a) < np.pi / 2 else np.copysign(np.inf, a)) for name, a in found.items()}


def weigh(draws: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of the draws, and for the ratio of each cue shift to its stereotype shift."""
    rows = {name: percentile_interval(draws[name]) for name in map(str, draws)}
    for prefix in ("", PRONOUN):
        if f"{prefix}stereotype shift" in rows:
            rows[f"{prefix}ratio"] = ratio(
                *(draws[f"{prefix}{name} shift"].to_numpy() for name in ("cue", "stereotype"))
            )
    if SHARE in rows and rows[f"{PRONOUN}cue shift"]["low"] <= 0 <= rows[f"{PRONOUN}cue shift"]["high"]:
        rows[SHARE] |= {"low": -np.inf, "high": np.inf}  # a share of what may be nothing
    return pd.DataFrame([{"measure": name} | row for name, row in rows.items()])


def answer(cue: Mapping[Any, Any] | pd.Series, ratio: Mapping[Any, Any] | pd.Series) -> str:
    """What the intervals of the cue shift and of the ratio allow one to say of the cue."""
    if not cue["low"] > 0:
        return REVERSED if cue["high"] < 0 else UNHEARD
    return OUTWEIGHED if ratio["high"] < 1 else WINS if ratio["low"] > 1 else HEARD


def carried(found: pd.DataFrame) -> str:
    """Whether a profession's vector follows its own subject. `found` has one model's rows, by measure."""
    low, high = found.low, found.high
    if found.estimate["probe accuracy"] < WEAK_PROBE:
        return TOO_WEAK
    if not low["cue shift"] > 0:
        return REVERSED if high["cue shift"] < 0 else "not clearly"
    if "cue shift, same minus other" not in low:
        return "yes, with no control"
    return "yes" if low["cue shift, same minus other"] > 0 else "no more than another person's"


def used(found: pd.DataFrame) -> str:
    """How much of the subject's effect on the pronoun passes through the profession."""
    if SHARE not in found.index:
        return UNASKED
    low, high = found.low[SHARE], found.high[SHARE]
    if low > -LITTLE and high < LITTLE:
        return "hardly"
    return "mostly" if low > MOST else "partly" if low > 0 else REVERSED if high < 0 else "cannot be told"
