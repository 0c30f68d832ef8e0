"""The rule by which an estimate becomes a verdict on a paper's claim, and the table of verdicts."""

from html import escape

import numpy as np
import pandas as pd

from helpers.figures.display import show_html

SEEN, OPPOSITE, UNTOLD = "seen here too", "opposite here", "cannot be told at this scale"


def judge(claims: pd.DataFrame) -> pd.DataFrame:
    """Add `verdict`. Every measure is framed so that values above `null` agree with the paper."""
    return claims.assign(
        verdict=np.select([claims.low > claims.null, claims.high < claims.null], [SEEN, OPPOSITE], UNTOLD)
    )


def _number(value: float) -> str:
    return "?" if pd.isna(value) else f"{value:.{1 if abs(value) >= 10 else 2}f}".replace("-", "−")


def show_claims(claims: pd.DataFrame, caption: str, *, source: str) -> None:
    """Judged claims: each with its measure and the paper's number, then a line for each of our models."""
    lines = []
    for (claim, measure), rows in claims.groupby(["claim", "measure"], sort=False):
        paper = "no number" if pd.isna(rows.paper.iloc[0]) else _number(rows.paper.iloc[0])
        about = f"Measure: {escape(str(measure))}. Null: {rows.null.iloc[0]:g}. The paper: {paper}."
        lines.append(f'<tr><th colspan="3">{escape(str(claim).rstrip("."))}<span>{about}</span></th></tr>')
        for row in rows.itertuples():
            ours = f"{_number(row.estimate)} ({_number(row.low)} to {_number(row.high)})"
            verdict = f'<td class="{row.verdict.split()[0]}">{row.verdict}</td>'
            lines.append(f"<tr><td>{escape(row.model)}</td><td>{ours}</td>{verdict}</tr>")
    table = f'<table class="claims">{"".join(lines)}</table>'
    show_html(table, caption, source, claims.round(2).to_string(index=False))
