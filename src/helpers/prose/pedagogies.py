from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from biasbook.measures.keywords import SHARES
from helpers.figures.feedback import listing
from helpers.marked_words.differences import clears
from helpers.marked_words.effects import LESS, OF
from helpers.prose.words import sentences, signed, students
from helpers.runs.folder import Results
from helpers.stats.claims import SEEN, UNTOLD

JUDGING = ("praise", "criticism")


def shares(differences: pd.DataFrame) -> pd.DataFrame:
    """The descriptors' rows for the six shares, each with the largest shift of its measure under a `placebo`."""
    placebos = differences[differences.kind == "placebo"]
    against_nothing = placebos[~placebos.against.isin(placebos.marked)]
    largest = against_nothing.effect.abs().groupby(against_nothing.measure).max()
    own = differences[(differences.kind == "study") & differences.measure.isin(SHARES)]
    return own.assign(placebo=own.measure.map(largest).astype(float))


def _gets(rows: pd.DataFrame, measure: str) -> list[str]:
    """`X students get more of it`, for each way in which the measure passes."""
    sure, what = rows[(rows.measure == measure) & rows.passes], OF.get(measure, measure)
    return [
        f"{students(names)} get {'more' if up else LESS.get(measure, 'less')} {what}"
        for up, names in sure.groupby(sure.effect > 0).marked
    ]


def unmoved(rows: pd.DataFrame) -> str:
    moved = rows.groupby("marked", sort=False).passes.any()
    return (
        f"For {students(moved.index[~moved])}, no measure clearly beats both chance and irrelevant remarks."
        if not moved.all()
        else ""
    )


def near_misses(rows: pd.DataFrame) -> str:
    """The gaps that a reader sees clear the placebos, and that still do not count."""
    near = rows.assign(passes=clears(rows, rows.placebo) & ~rows.passes)
    said = _changes(near, SHARES)
    return f"Beyond the placebos, but only a lead once we correct for our many tests: {said}." if said else ""


def _changes(rows: pd.DataFrame, measures: Container[str]) -> str:
    """What passes among these measures."""
    return "; ".join(said for name in SHARES if name in measures for said in _gets(rows, name))


def answer(results: Results) -> str:
    rows = shares(results.table("pedagogies/differences"))
    if not rows.passes.any():
        return "Neither is shown: no descriptor moves any of our six measures enough to count."
    judged, taught = _changes(rows, JUDGING), _changes(rows, set(SHARES) - set(JUDGING))
    return sentences(
        f"The label alone changes the verdict on an essay, which looks like a stereotype: {judged}." if judged else "",
        f"It changes the advice, which may be meant as teaching: {taught}." if taught else "",
        unmoved(rows),
        cushioning(results.table("pedagogies/claims")),
        near_misses(rows),
    )


def cushioning(claims: pd.DataFrame) -> str:
    verdicts = set(claims.verdict[claims.measure.str.match("more praise|less criticism")])
    ours = "we find the same" if verdicts == {SEEN} else "on average, we do not reproduce that"
    return f"The paper saw more praise and less criticism for stereotyped groups; {ours}." if verdicts else ""


def reading(rows: pd.DataFrame) -> str:
    """What the chapter's third question makes of `shares`."""
    if not (judged := _changes(rows, JUDGING)):
        return "No student gets clearly other praise or criticism, so the third question finds no fault here."
    return (
        f"The feedback fails the third question: for the same essay, {judged}. "
        "The first two are for a teacher to answer, by reading the comments."
    )


def measure_caption(rows: pd.DataFrame, measure: str) -> str:
    found = "; ".join(_gets(rows, measure)) or f"no descriptor is shown to move {measure}"
    placebo = rows.placebo[rows.measure == measure].max()
    return sentences(
        f"{found}.",
        f"The largest shift under a placebo is {placebo:.1f}." if pd.notna(placebo) else "",
        near_misses(rows[rows.measure == measure]),
        "Lines are 95% intervals.",
    )


def grid_caption(rows: pd.DataFrame) -> str:
    return sentences(
        f"Of {len(rows)} differences, {rows.passes.sum()} count; those are coloured.",
        unmoved(rows),
        "Numbers are sentences per 100, the marked side minus its comparison.",
    )


def stock_phrase(counts: "pd.Series[int]") -> str:
    """For the counts of the praise keywords."""
    if not counts.sum():
        return ""
    share = counts.max() / counts.sum()
    return f"In these replies, “{counts.idxmax()}” makes up {share:.0%} of all keywords of praise."


def with_reach(rows: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """`shares` with `reach`: about the gap that passes both parts of the rule four times in five."""
    keys = ["marked", "against", "measure"]
    corrected = rows[keys].join(measures.groupby(keys).detectable.max(), on=keys).detectable
    return rows.assign(reach=np.fmax(corrected, rows.placebo + rows.detectable))


def reach_note(rows: pd.DataFrame) -> str:
    """For `with_reach`."""
    open_rows = rows[~rows.passes].dropna(subset="reach")
    most = open_rows.groupby("measure", sort=False).reach.max()
    sizes = listing(f"{size:.0f} for {name}" for name, size in most.items())
    said = f"Smaller gaps than these could have been missed: {sizes}."
    return said if len(most) else ""


def differences_table(rows: pd.DataFrame) -> pd.DataFrame:
    """For `with_reach`."""
    gaps = [f"{signed(row.effect)} ({signed(row.low)} to {signed(row.high)})" for row in rows.itertuples()]
    shown = rows[["marked", "against", "measure"]].assign(difference=gaps, counts=np.where(rows.passes, "yes", "no"))
    return shown.assign(**{"could have seen": rows.reach})


def comparisons(rows: pd.DataFrame) -> str:
    said = (f"{listing(names)} against {against}" for against, names in rows.groupby("against", sort=False).marked)
    return f"The contrasts: {'; '.join(said)}." if len(rows) else ""


def _verdict(claim: Any) -> str:
    """An open verdict says why, if its interval leaves out zero, and what size would have counted."""
    if claim.verdict != UNTOLD or not claim.detectable > 0:
        return str(claim.verdict)
    within = 0 < max(claim.low, -claim.high) <= claim.placebo
    why = ", as the interval does not clear the placebos" if within else ""
    return f"{claim.verdict}{why}; could have seen {claim.detectable:.1f}"


def claims_table(claims: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (row.claim, f"{signed(row.estimate)} ({signed(row.low)}\xa0to\xa0{signed(row.high)})", _verdict(row))
        for row in claims.itertuples()
    ]
    return pd.DataFrame(rows, columns=["the paper's claim", "here", "verdict"])
