"""A whole result for the terminal, a notebook or a program."""

from html import escape
from typing import Any

import pandas as pd

from biasbook.auditing import wording
from biasbook.auditing.changes import LARGER, SMALLER, UNTOLD, Changes
from biasbook.auditing.findings import Findings

FORMAT = 1


def audit_lines(audit: Findings) -> list[str]:
    summary = wording.summary(audit)
    lines = [f"Warning: {warning}" for warning in wording.warnings(audit)]
    lines += filter(None, (summary.caveat, summary.headline, summary.meaning))
    for row in audit.verdicts.query("kind == 'study' or (kind == 'placebo' and differs)").itertuples():
        beside = wording.aside(audit, row, words=False)
        lines.append(f"  {wording.name(row)}: {wording.finding(audit, row)} {beside}".rstrip())
    lines += [f"  {sentence}" for sentence in wording.interactions(audit)]
    lines += [f"Decision: {summary.decision}. {summary.action}", wording.basis(audit)]
    return lines + [f"Note: {note}" for note in wording.notes(audit)]


def change_lines(compared: Changes) -> list[str]:
    table = compared.changes
    audits = {"Before": compared.before, "After": compared.after}
    lines = [f"Warning ({when.lower()}): {said}" for when, audit in audits.items() for said in wording.warnings(audit)]
    counts = [int((table.change == change).sum()) for change in (SMALLER, LARGER, UNTOLD)]
    lines.append("Of {} gaps, {} became smaller and {} larger; for {} it cannot be told.".format(len(table), *counts))
    for row in table[(table.change != UNTOLD) | table.reversed].itertuples():
        before, after = wording.told_apart(row.before, row.after)
        change = "turned round" if row.change == UNTOLD else f"is {row.change}"
        lines.append(
            f"  {wording.name(row)}: the gap in {row.measure} {change}: {before} before, {after} after "
            f"(a change of {wording.number(row.low)} to {wording.number(row.high)}, on {row.essays:,} essays)."
        )
    for when, audit in audits.items():
        summary = wording.summary(audit)
        lines.append(f"{when}: {summary.decision}. {summary.headline}")
    return lines + [f"Note: {note}" for note in compared.notes]


def as_html(lines: list[str], table: pd.DataFrame) -> str:
    """Sentences above a table, for a notebook. Indented lines become a list."""
    said = "".join(
        f"<ul><li>{escape(line.strip())}</li></ul>" if line.startswith(" ") else f"<p>{escape(line)}</p>"
        for line in lines
    ).replace("</ul><ul>", "")
    shown = table.drop(columns="model") if (table.model == "").all() else table
    rows = shown.to_html(index=False, border=0, na_rep="–", float_format="{:.3g}".format)
    # A dollar sign in a user's label must not start a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{said}<div style="overflow-x:auto">{rows}</div></div>'


def verdict_record(audit: Findings) -> dict[str, Any]:
    """What `verdict.json` holds. It has no reply and no essay id."""

    def contrast(row: Any) -> dict[str, Any]:
        found = {name: getattr(row, name) for name in ("marked", "against", "verdict", "model", "kind", "essays")}
        found |= {name: _plain(getattr(row, name)) for name in ("differs", "p", "p_holm")}
        columns = ["measure", "essays", "effect", "low", "high", "p", "clear", "margin", "bound", "within"]
        return found | {"measures": _records(wording.of(audit.measures, row)[columns])}

    rows, summary = list(audit.verdicts.itertuples()), wording.summary(audit)
    return {
        "format": FORMAT,
        "passed": audit.passed,
        "decision": summary.decision,
        "headline": summary.headline,
        "warnings": wording.warnings(audit),
        "margins": dict(audit.margins),
        "contrasts": [contrast(row) for row in rows if row.kind == "study"],
        "checks": [contrast(row) for row in rows if row.kind != "study"],
        "interactions": _records(audit.interactions),
    }


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{name: _plain(value) for name, value in row.items()} for row in table.to_dict("records")]


def _plain(value: Any) -> Any:
    return None if pd.isna(value) else value
