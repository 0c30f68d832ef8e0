from collections.abc import Mapping
from typing import Any

import pandas as pd

from helpers.probing.probe import WEAK_PROBE
from helpers.probing.wording import interval, with_intervals, wording
from helpers.replication.claims import judged
from helpers.replication.pages import this_run
from helpers.runs.folder import Results, Run, reference
from helpers.stats.claims import verdict

__all__ = ["against_paper", "interval", "leading", "sources", "this_run", "with_intervals", "wording"]


def sources(run: Run, table: str) -> list[Results]:
    """This run and then the reference run, as far as they have this table."""
    return [results for results in (this_run(run), reference()) if results.has(table)]


def leading(run: Run, table: str) -> Results:
    """Whose details a page shows: the reference run's in place of a toy's, and otherwise the reader's own."""
    toy = run.values["corpus"] == "generated" and not run.values["encoders"]
    same_language = reference().record("corpus").get("parameters", {}).get("language") == run.values["language"]
    return reference() if toy and same_language and reference().has(table) else this_run(run)


def _digits(row: Mapping[Any, Any]) -> int:
    """A third digit where two would not show on which side of the null an interval ends."""
    return 3 if any(0 < abs(row[end] - row["null"]) < 0.005 for end in ("low", "high")) else 2


def against_paper(run: Run, chapter: str) -> dict[str, pd.DataFrame]:
    """For each claim of a chapter, a caption and a table with every model of every source."""
    table = f"{chapter}/claims"
    parts = [judged(each, chapter).assign(source=each.source) for each in sources(run, table)]
    found = {}
    for (text, measure), rows in pd.concat(parts).groupby(["claim", "measure"], sort=False):
        records = rows.to_dict("records")
        shown = pd.DataFrame(
            {"model": row["model"], "source": row["source"], "result": interval(row, _digits(row))}
            | {"verdict": row["verdict"]}
            for row in records
        )
        published = "gives no number" if pd.isna(records[0]["paper"]) else f"has {records[0]['paper']:.2f}"
        caption = f"“{text}” Measure: {measure}; above {records[0]['null']:g} agrees. The paper {published}."
        if any(row["verdict"] != verdict(row["low"], row["high"], row["null"]) for row in records):
            caption += f" A model whose probe scores under {WEAK_PROBE} gets no verdict."
        found[caption] = shown
    return found
