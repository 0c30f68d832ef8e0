"""An audit, or a comparison of two, as one page that needs no other file: two printed pages, and an appendix."""

from datetime import date
from html import escape
from typing import Any

import jinja2
import pandas as pd

from biasbook import __version__
from biasbook.analysis.counts import WORDING
from biasbook.analysis.rule import TOO_FEW
from biasbook.auditing import statements
from biasbook.auditing.changes import UNTOLD, Changes, change_headline, change_steps
from biasbook.auditing.examples import examples_of
from biasbook.auditing.result import Findings

STATUSES = {"ok": "Read", "blank": "Blank", "refused": "Refused", "failed": "Failed", "cut_off": "Cut off"}
PLOTTED_WORDS = 8  # each way
STUDENT_TEXT = "This report shows real replies, which may quote students’ text. Share it as you would student records."


def of_audit(audit: Findings, *, examples: bool = False, tool: str = "") -> str:
    """`tool` is its name and version; by default, what the replies' `model` column holds."""
    table, steps = audit.study.replies, statements.next_steps(audit)
    contrasts = [_contrast(audit, row, examples=examples) for row in audit.verdicts.itertuples()]
    statuses = pd.crosstab(table.condition, table.status)
    has_text = "words" in audit.study.counts.records
    return _page(
        "audit",
        audit,
        title="Feedback audit",
        tool=tool or _models(audit),
        outcome=audit.outcome,
        headline=statements.headline(audit),
        steps=steps,
        warnings=[said for said in statements.warnings(audit) if said not in steps],
        contrasts=contrasts,
        interactions=statements.interactions(audit),
        limits=_limits(audit),
        statuses=statuses[[name for name in STATUSES if name in statuses and has_text]].rename(columns=STATUSES),
        notes=statements.notes(audit) + audit.replies.quoted * examples,
        basis=statements.basis(audit),
        student_text=STUDENT_TEXT * examples,
    )


def of_comparison(compared: Changes, *, tool: str = "") -> str:
    audits, changes = {"Before": compared.before, "After": compared.after}, compared.changes
    steps, after = change_steps(compared), compared.after
    told = changes[(changes.change != UNTOLD) | changes.reversed].sort_values(
        "regression", ascending=False, kind="stable"
    )
    return _page(
        "comparison",
        after,
        title="Feedback audit, before and after a change",
        tool=tool or ", then ".join(dict.fromkeys(filter(None, map(_models, audits.values())))),
        outcome=compared.outcome,
        headline=change_headline(compared),
        steps=steps,
        warnings=[said for said in (*statements.warnings(after), *compared.notes) if said not in steps],
        audits={when: (one.outcome, statements.headline(one), statements.basis(one)) for when, one in audits.items()},
        told=list(told.itertuples()),
        changes=list(changes.itertuples()),
        contrasts=[_contrast(after, row, examples=False) for row in after.verdicts.itertuples()],
    )


def in_notebook(lines: list[str], table: pd.DataFrame) -> str:
    """Sentences above a table. Indented lines become a list."""
    said = "".join(
        f"<ul><li>{escape(line.strip())}</li></ul>" if line.startswith(" ") else f"<p>{escape(line)}</p>"
        for line in lines
    ).replace("</ul><ul>", "")
    shown = table.drop(columns="model") if (table.model == "").all() else table
    rows = shown.to_html(index=False, border=0, na_rep="–", float_format="{:.3g}".format)
    # A dollar sign in a user's label must not start a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{said}<div style="overflow-x:auto">{rows}</div></div>'


def _page(name: str, audit: Findings, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("biasbook.auditing", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["number"] = statements.number
    environment.globals |= {"audit": audit, "descriptors": statements.told(audit), "decisions": statements.DECISIONS}
    return environment.get_template(f"{name}.html.jinja").render(values, today=date.today(), version=__version__)


def _models(audit: Findings) -> str:
    return ", ".join(sorted(set(audit.replies.table.model) - {""}))


def _contrast(audit: Findings, row: Any, *, examples: bool) -> dict[str, Any]:
    clear, tests, study = audit.clear_words(row), audit.tests(row), row.kind == "study"
    more, less = ([word for word in clear if sign * word.effect > 0] for sign in (1, -1))
    words = more[:PLOTTED_WORDS] + less[-PLOTTED_WORDS:]
    return row._asdict() | {
        "tested": row.verdict != TOO_FEW,
        "fails": any(test.fails for test in tests),
        "findings": statements.findings(audit, row) if study else [],
        "beside": statements.BESIDE.get(row.verdict, ""),
        "tests": tests,
        "words": sorted(words, key=lambda word: -word.effect),
        "reach": max([1, *(max(-word.low, word.high) for word in words)]),
        "examples": examples_of(audit, row, words) if examples and study and row.replies else [],
    }


def _limits(audit: Findings) -> pd.Series:
    """For the measures that a reader asks about first: the smallest gap that every contrast would have found."""
    least = audit.measures[audit.measures.kind == "study"].groupby("measure").detectable.max()
    return least[
        [
            name
            for name in (*audit.study.scores[:3], "words", "praise", "criticism", WORDING)
            if least.get(name, 0) > 1e-9
        ]
    ]
