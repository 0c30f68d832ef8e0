"""The table of verdicts on the papers' claims."""

from collections.abc import Iterator
from html import escape
from typing import Any

import pandas as pd

from biasbook.stats.intervals import interval_text
from helpers.figures.display import show_html
from helpers.stats.claims import UNTOLD
from helpers.stats.tally import overall

MOST_DIGITS = 6


def _number(value: float) -> str:
    if pd.isna(value):
        return "?"
    return f"{value:.{1 if abs(value) >= 10 else 2}f}".replace("-", "−")


def interval(estimate: float, low: float, high: float, null: float = 0) -> str:
    """With as many digits as it takes to see on which side of the null each end lies."""
    digits = 1 if abs(estimate) >= 10 else 2
    while digits < MOST_DIGITS and any(end != null and round(end, digits) == null for end in (low, high)):
        digits += 1
    return interval_text(estimate, low, high, digits)


def _remarks(row: Any) -> Iterator[str]:
    if row.verdict == UNTOLD and (row.low > row.null or row.high < row.null):
        yield "the interval is clear, but it fails this part's other rule"
    if row.verdict == UNTOLD and pd.notna(size := getattr(row, "detectable", float("nan"))):
        yield f"could have seen an effect of {_number(size)}"
    if isinstance(remark := getattr(row, "remark", None), str):
        yield remark


def _lines(claim: str, rows: pd.DataFrame) -> Iterator[str]:
    verdict = f": {overall(rows.verdict)}" if len(rows) > 1 else ""
    yield f'<tr><th colspan="3" style="text-align:left">{escape(claim.rstrip("."))}{verdict}</th></tr>'
    for measure, part in rows.groupby("measure", sort=False):
        paper = "no number" if pd.isna(part.paper.iloc[0]) else _number(part.paper.iloc[0])
        about = f"Measure: {escape(str(measure))}. Null: {part.null.iloc[0]:g}. The paper: {paper}."
        yield f'<tr><td colspan="3" style="text-align:left"><em>{about}</em></td></tr>'
        for row in part.itertuples():
            remarks = "".join(f"<br><small>{escape(remark)}</small>" for remark in _remarks(row))
            said = f'<span class="{row.verdict.split()[0]}">{row.verdict}</span>{remarks}'
            ours = interval(row.estimate, row.low, row.high, row.null)
            yield f"<tr><td>{escape(row.model)}</td><td>{ours}</td><td>{said}</td></tr>"


def show_claims(claims: pd.DataFrame, caption: str, *, source: str) -> None:
    """Judged claims, each once: its measures with the paper's number, and a line for each of our models.

    Columns `detectable` and `remark` are shown if there are any.
    """
    lines = (line for claim, rows in claims.groupby("claim", sort=False) for line in _lines(str(claim), rows))
    show_html(
        f'<table class="claims">{"".join(lines)}</table>', caption, source, claims.round(3).to_string(index=False)
    )


def tally(claims: pd.DataFrame) -> str:
    """How many claims got each verdict."""
    counts = claims.groupby("claim").verdict.agg(overall).value_counts()
    return (
        f"Claims ({counts.sum()} in all): "
        + "; ".join(f"{verdict}, {count}" for verdict, count in counts.items())
        + "."
    )
