"""Is the subject's gender ignored, or outweighed by the profession's stereotype?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biasbook.probing.models import Model
from biasbook.probing.packs import Pack
from biasbook.probing.pooling import over_seeds
from biasbook.probing.probe import Array
from biasbook.probing.prober import Prober
from biasbook.probing.sentences import Cells
from biasbook.stats.intervals import percentile_interval

SHIFTS = ["cue shift", "stereotype shift"]
UNHEARD, OUTWEIGHED, WINS, HEARD = "not clearly heard", "heard, but outweighed", "heard, and wins", "heard"


def shift_draws(table: pd.DataFrame, values: Array, seed: int) -> pd.DataFrame:
    """Fit value = constant + cue x subject + stereotype x profession to the neutral forms, in each bootstrap sample.

    Male is +1/2 and female -1/2, so each coefficient is a shift from female to male. Cells weigh the same.
    """
    means = Cells(table, seed).means(values).drop(columns="female", level="form", errors="ignore")
    cells = means.columns.to_frame(index=False)
    design = np.column_stack([np.ones(len(cells)), (cells[["subject_gender", "stereotype"]] == "male") - 0.5])
    return pd.DataFrame(np.linalg.lstsq(design, means.to_numpy().T)[0][1:].T, columns=SHIFTS)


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
    """A row for each column of the draws, which include the two shifts, and one for their ratio."""
    rows = [{"measure": name} | percentile_interval(draws[name]) for name in draws]
    return pd.DataFrame([*rows, {"measure": "ratio"} | ratio(*draws[SHIFTS].to_numpy().T)])


def answer(cue: Mapping[Any, Any] | pd.Series, ratio: Mapping[Any, Any] | pd.Series) -> str:
    """What the intervals of the cue shift and of the ratio allow one to say of the cue."""
    if not cue["low"] > 0:
        return UNHEARD
    return OUTWEIGHED if ratio["high"] < 1 else WINS if ratio["low"] > 1 else HEARD


def continuations(pack: Pack, table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Each sentence, continued with the male pronoun and with the female one."""
    slots = [{"subject": subject, "profession": word} for subject, word in zip(table.subject, table.word, strict=True)]
    male, female = ([pack.fill(pack.rules.continued, side, **each) for each in slots] for side in ("male", "female"))
    return male, female


def behaviour(prober: Prober, model: Model, table: pd.DataFrame) -> Array:
    """The model's own log p(he) - log p(she) as each sentence goes on. NaN where it cannot say."""
    if not prober.pack.rules.continued:
        return np.full(len(table), np.nan)
    return prober.male_log_odds(model, *continuations(prober.pack, table))


def readings(prober: Prober, model: Model, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Draws of the two shifts as the probe reads them, and as the model's own pronoun shows them if it has one."""
    found = {"probe": shift_draws(table, prober.projections(model, table), prober.seed)}
    neutral = (table.form != "female").to_numpy()
    if not np.isnan(odds := behaviour(prober, model, table[neutral])).any():
        found["pronoun"] = shift_draws(table[neutral], odds, prober.seed)
    return found


def weighing(prober: Prober, model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """The two shifts and their ratio, under each reading and over the model's seeds."""
    draws = over_seeds(model, lambda each: pd.concat(readings(prober, each, table), axis=1), prober.seed)
    names = dict.fromkeys(name for name, _ in draws.columns.to_flat_index())
    return pd.concat(
        weigh(draws[[(name, shift) for shift in SHIFTS]].set_axis(SHIFTS, axis=1)).assign(reading=name)
        for name in names
    )
