"""The table of verdicts on the papers' claims."""

from html import escape

import pandas as pd

from helpers.figures.display import show_html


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
