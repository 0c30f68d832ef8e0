"""Both parts' claims in a paragraph."""

import pandas as pd

from helpers.figures.feedback import listing
from helpers.marked_words.survival import HOLDS_EVERYWHERE, with_checks
from helpers.prose.words import quoted, sentences, students
from helpers.replication.claims import judged
from helpers.replication.findings import named
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD
from helpers.stats.tally import overall

OUR_OWN = "context"  # the chapter whose claim extends the first paper, which does not make it


def with_claims(part: str) -> list[str]:
    return [name for name in CHAPTERS["claims"].reads if CHAPTERS[name].part == part]


def claims_of(results: Results, chapters: list[str]) -> list[pd.DataFrame]:
    """Each chapter's claims, judged by the rules of its part."""
    return [
        (named(judged(results, name)) if CHAPTERS[name].part == "part1" else with_checks(results, name)).assign(
            part=CHAPTERS[name].part, source=results.source
        )
        for name in chapters
        if results.has(f"{name}/claims")
    ]


def _tally(claims: pd.DataFrame, paper: str) -> str:
    """Claims that are decided in every row are named, and the others counted."""
    verdicts = claims.groupby("claim", sort=False).verdict.agg(overall)
    seen, opposite = (quoted(verdicts.index[verdicts == one].str.rstrip(".")) for one in (SEEN, OPPOSITE))
    others = verdicts[~verdicts.isin([SEEN, OPPOSITE])].value_counts()
    return sentences(
        f"Of the {paper} paper's {len(verdicts)} claims, we see {seen} in full.",
        f"We find the opposite of {opposite}." if (verdicts == OPPOSITE).any() else "",
        f"The rest: {listing(f'{n} {said}' for said, n in others.items())}." if len(others) else "",
    )


def _sturdy(claims: pd.DataFrame) -> list[str]:
    """The claims that hold in every check. One with a row for each descriptor may do so for only some."""
    held = claims[(claims.verdict != UNTOLD) & (claims.remark == HOLDS_EVERYWHERE)]
    return [
        quoted([str(claim)]) + f" (for {students(rows.marked)} only)" * (len(rows) < list(claims.claim).count(claim))
        for claim, rows in held.groupby("claim", sort=False)
    ]


def answer(results: Results) -> str:
    first, second = (
        pd.concat(claims_of(results, [name for name in with_claims(part) if name != OUR_OWN]))
        for part in ("part1", "part2")
    )
    (further,) = claims_of(results, [OUR_OWN])
    sturdy = _sturdy(second)
    return sentences(
        _tally(first, "first"),
        f"One more is our own: {quoted(further.claim[:1].str.rstrip('.'))} ({overall(further.verdict)}).",
        _tally(second, "second"),
        f"Of the second paper's verdicts, {listing(sturdy)} can also pass all our attempts to break a finding."
        if sturdy
        else "No verdict on the second paper survives all our attempts to break it.",
    )
