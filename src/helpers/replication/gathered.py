"""All of Part I's claims in one table, for the chapter `claims`."""

from collections.abc import Iterable

import pandas as pd

from helpers.replication.claims import emergence_claims, judged, template_claims, unless_weak
from helpers.replication.findings import at_end
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results
from helpers.stats.claims import COLUMNS, judge
from helpers.stats.tally import detectable


def part_one_claims(results: Results, chapters: Iterable[str]) -> pd.DataFrame:
    """The judged claims of those of these chapters that have any, each with the effect that was `detectable`."""
    names = [name for name in chapters if CHAPTERS[name].part == "part1"]
    tables = [judged(results, name) for name in names if results.has(f"{name}/claims")]
    if "english" in names and results.has("english/templates"):
        tables += _in_english(results)
    claims = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
    return claims.assign(detectable=detectable(claims.low, claims.high))


def _in_english(results: Results) -> list[pd.DataFrame]:
    """The same claims, for the models of the chapter `english`. The paper's numbers go beside its own reading only."""
    probes = at_end(results.table("english/accuracy"), "probe")
    later = template_claims(at_end(results.table("english/templates"), "measure")).assign(paper=float("nan"))
    return [judge(emergence_claims(probes)), unless_weak(judge(later), probes)]
