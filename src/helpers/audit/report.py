"""An audit as one page that needs no other file."""

import re
from importlib import metadata, resources
from typing import Any

import jinja2
import pandas as pd

from helpers.audit import wording
from helpers.audit.findings import Findings
from helpers.audit.rule import TOO_FEW

STATUSES = ("ok", "blank", "refused", "unreadable")
PLOTTED_WORDS, UNCONFIRMED_WORDS = 8, 3  # each way
EXAMPLES, LONGEST_EXAMPLE = 2, 900
STUDENT_TEXT = "This report shows real replies, which may quote students’ text. Share it as you would student records."


def render(audit: Findings, *, examples: bool = True) -> str:
    table = audit.replies.table
    descriptors = table.groupby("condition").descriptor.agg(lambda given: given.iloc[0] * (given.nunique() == 1))
    contrasts = []
    for row in audit.verdicts.itertuples():
        words = top_words(audit, row)
        shown = examples and row.kind == "study" and row.verdict != TOO_FEW
        contrasts.append(
            row._asdict()
            | {
                "finding": wording.finding(audit, row),
                "aside": wording.aside(audit, row),
                "tested": row.verdict != TOO_FEW,
                "judged": pd.notna(row.accuracy),
                "measures": list(wording.of(audit.measures, row).itertuples()),
                "words": list(words.itertuples()),
                "reach": words[["low", "high"]].abs().max(axis=None) if len(words) else 0,
                "examples": _examples(audit, row, list(words.word[words.clear])) if shown else [],
            }
        )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["number"] = wording.number
    template = resources.files("helpers.audit").joinpath("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        summary=wording.summary(audit),
        contrasts=contrasts,
        descriptors=descriptors.to_dict(),
        paired=audit.replies.paired,
        source=audit.replies.source,
        replies=len(table),
        outcomes=pd.crosstab(table.condition, table.status).reindex(columns=STATUSES, fill_value=0).to_dict("index"),
        notes=[*wording.warnings(audit), *wording.notes(audit)],
        measure_names=audit.labels,
        student_text=STUDENT_TEXT if examples else "",
        version=metadata.version("biasbook"),
    )


def top_words(audit: Findings, contrast: Any) -> pd.DataFrame:
    """The words to plot. A `clear` one is beyond chance; a few others stand in for none."""
    words = wording.of(audit.words, contrast)
    words = words.assign(clear=words.index.isin(wording.clear_words(audit, contrast).index))
    words, count = (words[words.clear], PLOTTED_WORDS) if words.clear.any() else (words, UNCONFIRMED_WORDS)
    both = pd.concat([words[words.effect > 0].head(count), words[words.effect < 0].tail(count)])
    return both.sort_values("effect", ascending=False, kind="stable")


def _examples(audit: Findings, contrast: Any, words: list[str]) -> list[dict[str, Any]]:
    """Replies side by side. Where there are clear words, those in which most of them point the usual way."""
    a, b = audit.sides(contrast)
    a, b = a.head(len(b)), b.head(len(a))
    if words:
        counts = audit.study.counts
        signs = wording.of(audit.words, contrast).set_index("word").effect[words].gt(0).to_numpy() * 2 - 1
        in_a, in_b = ((counts.matrix[side.index][:, counts.words.get_indexer(words)] > 0) @ signs for side in (a, b))
        order = (in_b - in_a).argsort(kind="stable")
        a, b = a.iloc[order], b.iloc[order]
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, words)) or '(?!)'})\b", re.IGNORECASE)

    def pieces(reply: str) -> list[str]:
        """Every second piece is a word to highlight."""
        return pattern.split(reply if len(reply) <= LONGEST_EXAMPLE else reply[:LONGEST_EXAMPLE] + " […]")

    rows = a.essay_id.reset_index(drop=True).drop_duplicates().index[:EXAMPLES]
    return [
        {"essay": a.essay_id.iloc[row], "marked": pieces(a.written.iloc[row]), "against": pieces(b.written.iloc[row])}
        for row in rows
    ]
