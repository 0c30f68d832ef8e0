import pandas as pd

from biasbook.auditing import wording
from biasbook.auditing.findings import Findings
from helpers.figures.feedback import listing
from helpers.prose.words import sentences, signed, students
from helpers.runs.folder import Results


def answer(results: Results) -> str:
    own = results.table("audit/verdicts").query("kind == 'study'")
    return sentences(
        "Send it the same essays under different descriptions of the student, and test the replies.",
        f"With {own.essays.max()} essays, that shows a difference for {students(own.marked[own.differs])} in our model."
        if own.differs.any()
        else f"With {own.essays.max()} essays, that shows no difference in our model.",
        "Finding no difference does not clear a tool.",
        "Approve it only when the data rule out every gap that you would not accept.",
    )


def findings_table(audit: Findings) -> pd.DataFrame:
    rows = [(wording.name(row), wording.finding(audit, row)) for row in audit.verdicts.itertuples()]
    return pd.DataFrame(rows, columns=["comparison", "what the first got"])


def headline(audit: Findings) -> str:
    summary, own = wording.summary(audit), audit.verdicts[audit.verdicts.kind == "study"]
    found = f"Differences are found for {students(own.marked[own.differs])}." if own.differs.any() else ""
    return sentences(*wording.warnings(audit), summary.caveat, summary.headline, found)


def missed_note(small: pd.DataFrame, full: pd.DataFrame) -> str:
    """For the verdicts of a `small` audit of one recorded model, and of the `full` one in the calibration chapter."""
    known = full.marked[(full.kind == "study") & full.differs]
    missed = small.marked[small.marked.isin(known) & ~small.differs]
    return (
        f"The calibration chapter, with the same tests, finds more than chance for {students(missed)}. It has "
        "more essays, and gives both replies the same dice. This audit, like anyone who audits a vendor, has "
        "independent dice. So its percentages are not those of earlier chapters either."
        if len(missed)
        else ""
    )


def below_guessing_note(verdicts: pd.DataFrame) -> str:
    lowest = verdicts.accuracy.min()
    return (
        f"In the report, the judge scores as low as {lowest:.0%}. With little to learn, it learns noise, and makes the "
        "same error on many essays. So its score swings further from 50% than coin tosses would. "
        "The p value allows for this."
        if lowest < 0.45
        else ""
    )


def progress_note(changes: pd.DataFrame, after: pd.DataFrame) -> str:
    score = changes[changes.measure == "score"].iloc[0]
    return (
        f"The gap in the score went from {signed(score.before, 2)} to {signed(score.after, 2)} marks, where the truth "
        f"is −1 and −0.5. Smaller is not the same as small: the second audit's verdict is “{after.verdict.iloc[0]}”."
    )


def story_caption(story: pd.DataFrame) -> str:
    return (
        f"{listing(story.version[story.passed].unique(), 'No version')} passed. Each gap is ELL minus baseline, "
        "with its 95% interval. The band is the margin, and a circle marks a gap shown to lie inside it."
    )


def confounded_note(audit: Findings) -> str:
    row = audit.verdicts.iloc[0]
    return sentences(
        f"The judge tells the two groups apart {row.accuracy:.0%} of the time, and the verdict is “{row.verdict}”.",
        wording.finding(audit, row),
    )
