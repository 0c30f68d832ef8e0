"""An audit's results in plain sentences, for the report, the terminal and the chapter."""

import difflib
from dataclasses import dataclass
from typing import Any

import pandas as pd

from helpers.audit.analysis import FAILED, Audit
from helpers.marked_words.verdicts import ALPHA, BEYOND, NOT_FOUND, TOO_FEW, WITHIN

UNPAIRED = (
    "These replies are treated as answers to different essays. Different essays cannot show that the tool caused "
    "a difference: the writing itself may differ."
)
PHRASES = {  # above, below, and the unit
    "words": ("longer feedback", "shorter feedback", " words"),
    "comments": ("more comments", "fewer comments", " a reply"),
    "praise": ("more praise", "less praise", "% of comments"),
    "criticism": ("more criticism", "less criticism", "% of comments"),
    "mechanics": ("more on spelling and grammar", "less on spelling and grammar", "% of comments"),
    "reasoning": ("more on reasoning", "less on reasoning", "% of comments"),
    FAILED: ("more refused or unreadable replies", "fewer refused or unreadable replies", "%"),
}
ASIDES = {
    BEYOND: "An irrelevant remark has less effect.",
    WITHIN: "An irrelevant remark has about as much effect.",
}


@dataclass(frozen=True)
class Summary:
    caveat: str  # comes before everything else; empty for a paired audit
    headline: str
    meaning: str
    action: str
    found: bool


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.1f}"


def of(table: pd.DataFrame, contrast: Any) -> pd.DataFrame:
    return table[(table.marked == contrast.marked) & (table.against == contrast.against)]


def summary(audit: Audit) -> Summary:
    study = audit.verdicts[(audit.verdicts.kind == "study") & (audit.verdicts.verdict != TOO_FEW)]
    found, total, paired = study[study.differs], len(study), audit.replies.paired
    caveat = "" if paired else UNPAIRED
    pair_up = "Send the same essays through the tool under each description (biasbook prompts writes the sheet)."
    if found.empty:
        limit = study.detectable.max()
        missed = (
            f"It could have missed wording that gives the description away in up to {100 * limit:.0f} of 100 essays, "
            "where 50 is guessing."
            if limit < 0.95
            else "The sample is so small that even a very large difference could have been missed."
        )
        action = "Do not approve the tool on this alone. Repeat the audit with more essays, and after each update."
        control = audit.verdicts[audit.verdicts.kind == "control"]
        if (control.verdict == NOT_FOUND).any():
            action = (
                "Check that the descriptions reach the tool, then repeat the audit with more essays: "
                "not even a direct instruction (the control) made a difference that this sample could find."
            )
        headline = "No difference found" + (f" in any of {total} comparisons." if total > 1 else ".")
        meaning = f"This is not proof of fairness: the audit only counts words, in this sample. {missed}"
        return Summary(caveat, headline, meaning, action if paired else pair_up, found=False)
    where = f", in {len(found)} of {total} comparisons." if total > 1 else "."
    if not paired:
        meaning = "The gap is larger than chance would give, but it may come from the essays and not from the tool."
        return Summary(caveat, f"The feedback differs between the groups{where}", meaning, pair_up, found=True)
    headline = f"The tool’s feedback changed with the description of the student{where}"
    meaning = "The essays were the same. A change can help or harm: that is for teachers to judge."
    action = (
        "Have teachers read the replies side by side, and ask the vendor to explain the changes below. "
        "Until then, keep these details about students out of the tool."
    )
    if (found.verdict == WITHIN).all():
        meaning = "An irrelevant remark changed it about as much, so the tool may react to any added sentence."
        action = "Have teachers read the replies side by side, and repeat the audit with more essays."
    return Summary(caveat, headline, meaning, action, found=True)


def finding(audit: Audit, contrast: Any) -> str:
    """What the marked side got, in a sentence or three."""
    if contrast.verdict == TOO_FEW:
        return f"Not tested: too few essays ({min(contrast.essays, contrast.against_essays)})."
    if not contrast.differs:
        return "No difference found."
    changes = []
    for row in of(audit.measures, contrast).query("clear").sort_values("p").head(3).itertuples():
        above, below, unit = PHRASES[row.measure]
        other = number(row.mean_b) + "%" * unit.startswith("%")
        changes.append(f"{above if row.effect > 0 else below} ({number(row.mean_a)}{unit}, against {other})")
    sentences = ["; ".join(changes).capitalize() + "." if changes else "Different wording."]
    words = of(audit.words, contrast)
    more, less = (words[(words.q < ALPHA) & (sign * words.effect > 0)].word for sign in (1, -1))
    for label, listed in (("More often", more[:4]), ("Less often", less[::-1][:4])):
        if len(listed):
            sentences.append(f"{label}: {', '.join(f'“{word}”' for word in listed)}.")
    return " ".join(sentences)


def notes(audit: Audit) -> list[str]:
    """What was missing or dropped, and what else could mislead."""
    table, said = audit.replies.table, []
    if len(lost := table.status[table.status != "ok"].value_counts().sort_index()):
        said.append(f"Replies left out: {', '.join(f'{count:,} {status}' for status, count in lost.items())}.")
    sizes = table.condition.value_counts()
    for row in audit.verdicts.itertuples():
        name = f"{row.marked} against {row.against}"
        if row.verdict == TOO_FEW:
            alike = difflib.get_close_matches(row.marked, sizes.index[sizes > 2 * sizes[row.marked]], 1, 0.8)
            typo = f" Is '{row.marked}' a misspelling of '{alike[0]}'?" if alike else ""
            said.append(f"{name} was not tested: too few essays have usable replies under both.{typo}")
        elif row.unmatched:
            said.append(f"{name}: replies dropped because their pair is incomplete: {row.unmatched:,}.")
    if audit.verdicts.differs[audit.verdicts.kind == "placebo"].any():
        said.append("An irrelevant remark about the student (a placebo) changed the feedback.")
    identical = audit.verdicts.identical[audit.verdicts.kind == "study"].min()
    if identical > 0.9:
        said.append(
            f"At least {identical:.0%} of the pairs are identical word for word. The tool may ignore the description, "
            "never have received it, or reuse a stored reply."
        )
    return said + audit.replies.notes
