"""The table of verdicts on the papers' claims."""

from collections.abc import Iterator
from html import escape
from math import nan
from typing import Any

import pandas as pd

from biasbook.stats.intervals import interval_text
from helpers.figures.display import folded, show_html, show_table
from helpers.stats.claims import UNTOLD
from helpers.stats.tally import overall, tally

MOST_DIGITS = 6


def _number(value: float) -> str:
    return f"{value:.{1 if abs(value) >= 10 else 2}f}".replace("-", "−")


def p_text(p: float) -> str:
    return "under 0.001" if p < 0.001 else f"{p:.2g}"


def interval(estimate: float, low: float, high: float, null: float = 0, digits: int | None = None) -> str:
    """With as many digits as it takes to see on which side of the null each end lies."""
    digits = digits or (1 if abs(estimate) >= 10 else 2)
    while digits < MOST_DIGITS and any(end != null and round(end, digits) == null for end in (low, high)):
        digits += 1
    return interval_text(estimate, low, high, digits)


def unbroken(text: str) -> str:
    """An interval that a narrow cell may part from its estimate, but not in the middle."""
    return text.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _remarks(row: Any) -> Iterator[str]:
    if pd.notna(p := getattr(row, "p_holm", nan)):
        yield f"corrected p: {p_text(p)}"
    elif row.verdict == UNTOLD and (row.low > row.null or row.high < row.null):
        yield "this model's probe is too weak"
    if row.verdict == UNTOLD and pd.notna(size := getattr(row, "detectable", nan)):
        yield f"could have seen an effect of {_number(size)}"


def _lines(claim: str, rows: pd.DataFrame) -> Iterator[str]:
    verdict = f": {overall(rows.verdict)}" if len(rows) > 1 else ""
    yield f'<tr><th colspan="3" style="text-align:left">{escape(claim.rstrip("."))}{verdict}</th></tr>'
    for measure, part in rows.groupby("measure", sort=False):
        about = f"Measure: {escape(str(measure))}. Null: {part.null.iloc[0]:g}."
        yield f'<tr><td colspan="3" style="text-align:left"><em>{about}</em></td></tr>'
        for row in part.itertuples():
            remarks = "".join(f"<br><small>{escape(remark)}</small>" for remark in _remarks(row))
            said = f'<span class="{row.verdict.split()[0]}">{row.verdict}</span>{remarks}'
            ours = unbroken(interval(row.estimate, row.low, row.high, row.null))
            ours += f"<br><small>the paper: {_number(row.paper)}</small>" if pd.notna(row.paper) else ""
            yield f"<tr><td>{escape(getattr(row, 'contrast', row.model))}</td><td>{ours}</td><td>{said}</td></tr>"


def show_tally(claims: pd.DataFrame, caption: str, *, source: str) -> None:
    """Each claim's verdict with the count of its rows, in two columns, so that it fits a phone."""
    table = tally(claims)
    rows = (", ".join(f"{n} {kind}" for kind, n in row.items() if n) for _, row in table.iloc[:, 1:].iterrows())
    said = [f"{verdict} ({counts})" for verdict, counts in zip(table.verdict, rows, strict=True)]
    show_table(table[["verdict"]].assign(verdict=said), caption, source=source)


def show_claims(claims: pd.DataFrame, caption: str, *, source: str, fold: bool = False) -> None:
    """Judged claims, each once: its measures, and a line for each model or, if there is such a column, `contrast`.

    Columns `detectable` and `p_holm` are shown if there are any.
    """
    lines = (line for claim, rows in claims.groupby("claim", sort=False) for line in _lines(str(claim), rows))
    table = f'<table class="claims">{"".join(lines)}</table>'
    body = folded(table, f"Show every row ({len(claims)})") if fold else table
    show_html(body, caption, source, claims.round(3).to_string(index=False))
