"""Both parts' claims in two sentences."""

import pandas as pd

from helpers.figures.feedback import listing
from helpers.marked_words.survival import with_checks
from helpers.replication.claims import judged
from helpers.replication.findings import named
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results
from helpers.stats.tally import overall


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


def _tally(results: Results, part: str) -> str:
    counts = pd.concat(claims_of(results, with_claims(part))).groupby("claim").verdict.agg(overall).value_counts()
    return f"{counts.sum()} claims get these verdicts: " + listing(f"“{said}” for {n}" for said, n in counts.items())


def answer(results: Results) -> str:
    return f"The first paper's {_tally(results, 'part1')}. The second paper's {_tally(results, 'part2')}."
