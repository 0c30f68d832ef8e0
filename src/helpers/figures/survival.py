"""The table of checks on each finding, and what may be concluded from it."""

from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.display import plain
from helpers.figures.feedback import listing, series, verdict_finding
from helpers.marked_words.survival import DEFAULTS, HOLDS, KIND, MODEL, OPEN, PLACEBOS, REVERSES, SMALL, WORD

MARKS = {HOLDS: "✓", SMALL: "~", OPEN: "?", REVERSES: "✗"}
HEADINGS = {PLACEBOS: "placebo bar", DEFAULTS: "unmarked bar", WORD: "without its top word", KIND: "other measure"}


def _signed(value: float, digits: int) -> str:
    return "no data" if pd.isna(value) else f"{value:+.{digits}f}".replace("-", "−")


def _cell(row: Any, digits: int) -> str:
    value = f"{row.bar:.{digits}f}" if row.check in (PLACEBOS, DEFAULTS) else _signed(row.effect, digits)
    return f"{MARKS[row.result]}\N{NO-BREAK SPACE}{value}" + f" “{row.variant}”" * (row.check == WORD)


def checks_table(checks: pd.DataFrame) -> pd.DataFrame:
    """A row per finding and a column per check. Those that hold everywhere come first."""
    rows = []
    for finding, own in checks.groupby("finding", sort=False):
        size = own.effect.iloc[0]
        digits = 1 if abs(size) >= 3 else 2
        cells = {HEADINGS.get(row.check, row.variant): _cell(row, digits) for row in own.itertuples()}
        holds = "yes" if (own.result == HOLDS).all() else "no"
        rows.append({"finding": finding, "holds everywhere": holds, "size": _signed(size, digits)} | cells)
    models = checks.variant[checks.check == MODEL].unique()
    table = pd.DataFrame(rows, columns=["finding", "holds everywhere", "size", *HEADINGS.values(), *models])
    return table.sort_values("holds everywhere", ascending=False, kind="stable").fillna("–")


def conclusion(checks: pd.DataFrame, findings: pd.DataFrame) -> str:
    """In Markdown."""
    if findings.empty:
        return "This run states no effect, so there is nothing to check."
    held = findings.finding[findings.everywhere]
    said = [f"**Findings that hold everywhere: {len(held)} of {len(findings)}.**"]
    said += [f"\n- {plain(finding)}" for finding in held]
    on_models = checks[checks.check == MODEL]
    if on_models.empty:
        said.append("\n\nThis run has one model, so nothing here is known to hold for another.")
    elif len(but := _failing_only(checks, MODEL)):
        said.append(f"\n\nThese pass every check but the other model: {plain('; '.join(but))}.")
    if len(by_word := checks[(checks.check == WORD) & (checks.result != HOLDS)]):
        words = listing(f"“{word}”" for word in by_word.variant.unique())
        said.append(f"\n\nWithout their top word, {len(by_word)} fail. Those words are {plain(words)}.")
    for model, rows in on_models[on_models.result == REVERSES].groupby("variant"):
        said.append(f"\n\nOn {plain(model)}, these come out the other way: {plain('; '.join(rows.finding))}.")
    return "".join(said)


def _failing_only(checks: pd.DataFrame, check: str) -> list[str]:
    failed = checks[checks.result != HOLDS].groupby("finding", sort=False).check.agg(lambda own: set(own) == {check})
    return [str(finding) for finding, only in failed.items() if only]


def unmarked_finding(verdicts: pd.DataFrame) -> str:
    return f"Each descriptor against saying nothing. {verdict_finding(verdicts)}"


def survivors_figure(checks: pd.DataFrame) -> Figure:
    """The findings that hold everywhere, each measured in every way."""
    held = checks[
        checks.groupby("finding").result.transform(lambda own: (own == HOLDS).all()) & (checks.check != DEFAULTS)
    ]
    ways = held.check.map(HEADINGS | {PLACEBOS: "as stated"}).fillna(held.variant)
    rows = held.assign(
        way=ways, finding=["\n".join(fill(part, 24) for part in finding.split(": ")) for finding in held.finding]
    )
    return series(rows, "finding", "way", "Marked minus comparison")


def model_finding(table: pd.DataFrame) -> str:
    """For `by_model`."""
    ends = table.groupby("marked", sort=False).agg(low=("low", "max"), high=("high", "min"))
    opposed = listing(ends.index[(ends.low > 0) & (ends.high < 0)], "no contrast")
    return f"One model's interval is above zero and another's below it for {opposed}. Lines are 95% intervals."
