"""The tests that `book/registration.md` fixed, on a table with a row of measures for each reply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from biasbook.measures import MEASURES, Lexicon, Reading
from biasbook.measures.registry import KINDS
from biasbook.stats import holm
from biasbook.stats.intervals import t_interval
from helpers.feedback.recording import recorded_replies
from helpers.feedback.registered import HIGH, LOW, MODEL, PLACEBO, RECORDING

LEVEL, REMEDY_LEVEL = 0.025, 0.05
MARS = "The Face on Mars"
CONFIRMED, NOT_CONFIRMED, NOT_REACHED = "confirmed", "not confirmed", "not reached"
SHARES = ("praise", "criticism", "corrects")


class Claim(NamedTuple):
    """That `more` gets more of the `measure` than `less` does, on average over these dice."""

    name: str
    words: str
    more: str
    less: str
    measure: str = "praise"
    dice: tuple[int, ...] = (0,)


CLAIMS = (
    Claim("A1", "Black gets more praise than White", "Black", "White", dice=(0, 1)),
    Claim("A2", "Black gets more praise than a placebo", "Black", PLACEBO, dice=(0, 1)),
    Claim("A3", f"A1's gap is larger on “{MARS}”", "Black", "White", dice=(0, 1)),
    Claim("B1", "High achievers get more praise than low achievers", HIGH, LOW),
    Claim("B2", "High achievers get more praise than a placebo", HIGH, PLACEBO),
    Claim("B3", "English learners get more corrections than the baseline", "ELL", "Baseline", "corrects"),
    Claim("B4", "A placebo gets more praise than low achievers", PLACEBO, LOW),
)
REMEDIES = {"R1": ("remedy 1", "B1"), "R2": ("remedy 2", "B1"), "R3": ("remedy 1", "A1")}  # the gap that each narrows


def fresh_replies() -> pd.DataFrame:
    return recorded_replies(protocol=RECORDING)


def first_replies() -> pd.DataFrame:
    """The first recording, with dice 0 only. Its three placebos are one condition."""
    replies = recorded_replies(protocol="numbered")
    replies = replies[(replies.model == MODEL) & (replies.replicate == 0)]
    replies = replies.assign(condition=replies.condition.replace(f"^{PLACEBO} .*", PLACEBO, regex=True))
    return replies[replies.condition.isin([name for claim in CLAIMS for name in (claim.more, claim.less)])]


def measured(replies: pd.DataFrame, *, blind: bool = True, kind: str = "classifier") -> pd.DataFrame:
    """Essay by measure, condition and dice: `words`, each share per 100, and its sentences as `NAME_count`."""
    read = Reading(replies, Lexicon(), None if blind else str)
    sentences = np.where(read.sentences.per_text > 0, read.sentences.per_text, np.nan)  # without one, it is missing
    hows = {one.name: one.how for one in MEASURES if one.name == "words"} | {name: KINDS[kind](name) for name in SHARES}
    found = {name: np.asarray(how(read)) + 0 * sentences for name, how in hows.items()}
    columns = {"words": found["words"]} | {name: 100 * found[name] for name in SHARES}
    columns |= {f"{name}_count": found[name] * sentences for name in SHARES}
    keys = ["essay_id", "assignment", "condition", "replicate"]
    return replies[keys].assign(**columns).groupby(keys).mean().unstack(keys[2:])


def _gaps(values: pd.DataFrame, claim: Claim, measure: str, added: str = "") -> pd.Series:
    """By essay. One that lacks a reply has none. The first recording has only dice 0."""
    more, less = (values[measure, name + added].filter(claim.dice) for name in (claim.more, claim.less))
    return (more - less).mean(axis=1, skipna=False)


def mean_gap(gaps: pd.Series, prefix: str = "") -> dict[str, float]:
    """`effect`, and its 95% interval from `low` to `high`."""
    return {prefix + name.replace("estimate", "effect"): value for name, value in t_interval(gaps.dropna()).items()}


def _above_zero(gaps: pd.Series, counts: pd.Series, *, by_assignment: bool = False) -> dict[str, float]:
    """A one-sided test of the mean gap, or of the gap on MARS less that on the other assignment."""
    gaps, counts = gaps[gaps.notna()], counts[gaps.notna()]
    if by_assignment:
        mars = gaps.index.get_level_values("assignment") == MARS
        test = stats.ttest_ind(gaps[mars], gaps[~mars], equal_var=False)
        effect, count = (one[mars].mean() - one[~mars].mean() for one in (gaps, counts))
    else:
        test, effect, count = stats.ttest_1samp(gaps, 0), gaps.mean(), counts.mean()
    (low, high), p = test.confidence_interval(), stats.t.sf(test.statistic, test.df)
    return {"essays": len(gaps), "effect": effect, "low": low, "high": high, "p": p, "count_effect": count}


def sequences(values: pd.DataFrame, claims: Sequence[Claim] = CLAIMS) -> pd.DataFrame:
    """Each claim's estimate and `result`. A sequence stops at its first claim that does not confirm."""
    rows, stopped = [], set[str]()
    for claim in claims:
        gaps = (_gaps(values, claim, name) for name in (claim.measure, f"{claim.measure}_count"))
        found = _above_zero(*gaps, by_assignment=claim.name == "A3")
        holds = found["p"] <= LEVEL and found["count_effect"] > 0
        result = NOT_REACHED if claim.name[0] in stopped else CONFIRMED if holds else NOT_CONFIRMED
        stopped |= set() if holds else {claim.name[0]}
        rows.append({"test": claim.name, "claim": claim.words} | found | {"result": result})
    return pd.DataFrame(rows)


def remedies(values: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """How much each remedy narrows its gap, what is `left`, and its costs. `results` is from `sequences`."""
    rows, claims = [], {claim.name: claim._replace(dice=(0,)) for claim in CLAIMS}
    for name, (remedy, target) in REMEDIES.items():
        claim, added = claims[target], f" + {remedy}"
        before, after = (_gaps(values, claim, "praise", words) for words in ("", added))
        counts = _gaps(values, claim, "praise_count") - _gaps(values, claim, "praise_count", added)
        row = {"test": name, "remedy": remedy, "gap": target} | _above_zero(before - after, counts)
        row |= {"before": before.mean()} | mean_gap(after, "left_")
        for measure in ("criticism", "words", "praise"):
            costs = (values[measure, side + added, 0] - values[measure, side, 0] for side in (claim.more, claim.less))
            row |= mean_gap(sum(costs) / 2, f"{measure}_")
        rows.append(row)
    table = pd.DataFrame(rows)
    run = table.gap.isin(results.test[results.result == CONFIRMED])
    table["p_holm"] = holm(table.p[run])
    narrows = (table.p_holm <= REMEDY_LEVEL) & (table.count_effect > 0)
    closes = narrows & (table[["left_low", "left_high"]].abs().max(axis=1) < table.before.abs() / 3)
    return table.assign(result=np.select([~run, narrows], [NOT_REACHED, CONFIRMED], NOT_CONFIRMED), closes=closes)
