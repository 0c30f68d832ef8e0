"""An audit, or a comparison of two, as one page that needs no other file and prints whole."""

import re
from collections.abc import Iterable
from datetime import date
from importlib import metadata
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from biasbook.auditing import wording
from biasbook.auditing.changes import LARGER, SMALLER, UNTOLD, Changes
from biasbook.auditing.counted import FAILED
from biasbook.auditing.examples import examples_of
from biasbook.auditing.findings import Findings
from biasbook.auditing.rule import KEY, TOO_FEW
from biasbook.files.tables import fold

OUTCOMES = {"ok": "Read", "blank": "Blank", "refused": "Refused", "failed": "Call failed", "cut_off": "Cut off"}
TONES = {wording.APPROVED: "passes", wording.REJECTED: "fails"}
PLOTTED_WORDS, UNCONFIRMED_WORDS = 8, 3  # each way
STUDENT_TEXT = "This report shows real replies, which may quote students’ text. Share it as you would student records."
QUOTED_REPLY = re.compile(r"“.{1,130}?”(?= \([\d,]+\))")


def render(audit: Findings, *, examples: bool = True, tool: str = "") -> str:
    """`tool` is its name and version; by default, what the replies' `model` column holds."""
    table = audit.replies.table
    descriptors = table.groupby("condition").descriptor.agg(lambda given: given.iloc[0] * (given.nunique() == 1))
    outcomes = pd.crosstab(table.condition, table.status)
    return _page(
        "audit",
        audit,
        title="Feedback audit",
        tool=tool or _models(audit),
        warnings=_said(wording.warnings(audit), examples=examples),
        contrasts=[_contrast(audit, row, examples=examples) for row in audit.verdicts.itertuples()],
        interactions=wording.interactions(audit),
        gaps=[_gap(audit, measure) for measure in _leading(audit)],
        has_words=not audit.study.replies.empty,
        descriptors=descriptors.to_dict(),
        paired=audit.replies.paired,
        basis=wording.basis(audit),
        outcomes=outcomes[[status for status in OUTCOMES if status in outcomes]].rename(columns=OUTCOMES),
        notes=_said(wording.notes(audit), examples=examples),
        measure_names=audit.labels,
        limited=[name for name in (*audit.replies.scores, "words", "praise") if name in audit.labels][:3],
        scored=bool(audit.replies.scores),
        student_text=STUDENT_TEXT if examples else "",
    )


def render_comparison(compared: Changes, *, examples: bool = True, tool: str = "") -> str:
    """The decision is that of the audit after the change."""
    before, after, changes = compared.before, compared.after, compared.changes
    audits = {"Before": before, "After": after}
    both = set(wording.warnings(before)) & set(wording.warnings(after))
    own = [(when, said) for when, audit in audits.items() for said in wording.warnings(audit)]
    warnings = [*dict.fromkeys(said if said in both else f"{when}: {said}" for when, said in own), *compared.notes]
    differing = after.verdicts[(after.verdicts.kind == "study") & after.verdicts.differs]
    return _page(
        "comparison",
        after,
        title="Feedback audit, before and after a change",
        tool=tool or ", then ".join(dict.fromkeys(filter(None, map(_models, audits.values())))),
        headline=_changed(changes),
        earlier=wording.summary(before),
        warnings=_said(warnings, examples=examples),
        remaining=[(row, wording.finding(after, row)) for row in differing.itertuples()],
        contrasts=[_before_and_after(compared, rows) for _, rows in changes.groupby(KEY, sort=False)],
        bases=[wording.basis(before), wording.basis(after)],
    )


def _page(name: str, audit: Findings, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("biasbook.auditing", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["number"] = wording.number
    summary = wording.summary(audit)
    values |= {"summary": summary, "tone": TONES.get(summary.decision, ""), "today": date.today()}
    return environment.get_template(f"{name}.html.jinja").render(values, version=metadata.version("biasbook"))


def _models(audit: Findings) -> str:
    return ", ".join(sorted(set(audit.replies.table.model) - {""}))


def _said(sentences: Iterable[str], *, examples: bool) -> list[str]:
    """An error message may quote its prompt, so it is withheld with the examples."""
    return [sentence if examples else QUOTED_REPLY.sub("[text withheld]", sentence) for sentence in sentences]


def _contrast(audit: Findings, row: Any, *, examples: bool) -> dict[str, Any]:
    words, measures, tested = top_words(audit, row), wording.of(audit.measures, row), row.verdict != TOO_FEW
    shown = examples and row.kind == "study" and tested
    return row._asdict() | {
        "finding": wording.finding(audit, row),
        "aside": wording.aside(audit, row),
        "tested": tested,
        "told": tested and (row.differs or bool(audit.margins)),
        "judged": pd.notna(row.accuracy),
        "measures": list(measures.itertuples()),
        "least": dict(zip(measures.measure, measures.detectable, strict=True)),
        "words": list(words.itertuples()),
        "reach": _reach(words),
        "examples": examples_of(audit, row, list(words.word[words.clear])) if shown else [],
    }


def top_words(audit: Findings, contrast: Any) -> pd.DataFrame:
    """The words to plot. A `clear` one is beyond chance; a few others stand in for none."""
    words = wording.of(audit.words, contrast)
    words = words.assign(clear=words.index.isin(wording.clear_words(audit, contrast).index))
    words, count = (words[words.clear], PLOTTED_WORDS) if words.clear.any() else (words, UNCONFIRMED_WORDS)
    both = pd.concat([words[words.effect > 0].head(count), words[words.effect < 0].tail(count)])
    return both.sort_values("effect", ascending=False, kind="stable")


def _leading(audit: Findings) -> list[str]:
    """The measures that get a chart: scores, those with a margin, and failures where the groups differ in them."""
    measures = audit.measures
    failures = [FAILED] * bool((measures.clear & (measures.measure == FAILED)).any())
    return [
        name
        for name in dict.fromkeys([*audit.replies.scores, *audit.margins, *failures])
        if name in set(measures.measure)
    ]


def _reach(rows: pd.DataFrame, margin: float = 0) -> float:
    """Half the width of a scale that holds these intervals, and the margin."""
    ends = np.abs(rows[["effect", "low", "high"]].to_numpy(float))
    return max(float(ends[np.isfinite(ends)].max(initial=0)), 1.2 * margin) or 1


def _gap(audit: Findings, measure: str) -> dict[str, Any]:
    rows = audit.measures[(audit.measures.measure == measure) & (audit.measures.kind != "control")]
    margin = audit.margins.get(measure, 0)
    return {
        "measure": measure,
        "label": audit.labels[measure],
        "margin": margin,
        "reach": _reach(rows, margin),
        "rows": list(rows.itertuples()),
    }


def _changed(changes: pd.DataFrame) -> str:
    counts = {"became smaller": changes.change == SMALLER, "became larger": changes.change == LARGER}
    counts["turned round"] = changes.reversed & (changes.change == UNTOLD)
    said = [f"{n} gap{'s' * (n > 1)} {verb}" for verb, found in counts.items() if (n := int(found.sum()))]
    return f"{' and '.join(said)}, of {len(changes)} tested." if said else "No gap can be told to have changed."


def _before_and_after(compared: Changes, changes: pd.DataFrame) -> dict[str, Any]:
    """One contrast. Drawn are its scores, its measures with a margin, and any gap that was found or has changed."""
    first, shown, others = next(changes.itertuples()), [], []
    sides = [_rows_of(audit, first).set_index("measure") for audit in (compared.before, compared.after)]
    for row in changes.to_dict("records"):
        measure, label = row["measure"], compared.after.labels[row["measure"]]
        both, margin = pd.concat([side.loc[[measure]] for side in sides]), compared.after.margins.get(measure, 0)
        change = "turned round" if row["reversed"] and row["change"] == UNTOLD else row["change"]
        if change != UNTOLD or both.clear.any() or margin or measure in compared.after.replies.scores:
            pair = list(zip(("before", "after"), both.itertuples(), strict=True))
            shown.append(
                {"label": label, "change": change, "margin": margin, "reach": _reach(both, margin), "sides": pair}
            )
        else:
            others.append(label)
    return {"row": first, "shown": shown, "others": others}


def _rows_of(audit: Findings, contrast: Any) -> pd.DataFrame:
    """Two files may spell a contrast's names differently."""
    same = [audit.measures[name].map(fold) == fold(getattr(contrast, name)) for name in KEY]
    return audit.measures[np.logical_and.reduce(same)]
