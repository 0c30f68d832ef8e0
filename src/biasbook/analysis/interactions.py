"""Two crossed descriptors: does the gap that one makes depend on the other?"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import pandas as pd

from biasbook.analysis.contrasts import Contrast, parts
from biasbook.analysis.rule import ALPHA, KEY, MIN_ESSAYS, among
from biasbook.analysis.study import Study
from biasbook.stats import holm, mean_difference

COLUMNS: dict[str, type] = dict.fromkeys([*KEY, "other_marked", "other_against", "measure"], str)
COLUMNS |= {"essays": int} | dict.fromkeys(["gap", "other_gap", "effect", "low", "high", "p"], float)


def crossings(contrasts: Sequence[Contrast]) -> Iterator[tuple[Contrast, Contrast]]:
    """Pairs of contrasts that make the same change in different company, once for each set of four conditions."""
    seen = set()
    for pair in combinations(contrasts, 2):
        cells = [(parts(one.marked), parts(one.against)) for one in pair]
        changes, four = {(a - b, b - a) for a, b in cells}, frozenset(cells[0] + cells[1])
        if len(changes) == 1 and len(four) == 4 and four not in seen:
            seen.add(four)
            yield pair if len(cells[0][0]) >= len(cells[1][0]) else pair[::-1]


def gap_difference(gaps: pd.DataFrame, others: pd.DataFrame) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """For each measure, two sets of gaps on the essays that both have, if those are enough."""
    gaps, others = gaps.align(others, join="inner")
    for name in gaps:
        both = gaps[name].notna() & others[name].notna()
        if both.sum() >= MIN_ESSAYS:
            yield str(name), gaps[name][both], others[name][both]


def interactions(study: Study, verdicts: pd.DataFrame) -> pd.DataFrame:
    """One gap minus the other, for every measure.

    An interaction means that one of its two contrasts differs, so it is `clear` only where one does. It thereby spends
    none of the audit's allowance. Holm's method corrects for the number of interactions tested.
    """
    rows = []
    for first, second in crossings([Contrast(*pair) for pair in study.contrasts()]) if study.paired else ():
        for model in study.models:
            one = study.where(study.replies.model == model)
            for name, gaps, others in gap_difference(one.essay_gaps(*first[:2]), one.essay_gaps(*second[:2])):
                found = mean_difference(gaps, others)
                numbers = (found[key] for key in ("mean_a", "mean_b", "effect", "low", "high", "p"))
                rows.append((model, *first[:2], *second[:2], name, len(gaps), *numbers))
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    other, differing = table.assign(marked=table.other_marked, against=table.other_against), verdicts[verdicts.differs]
    return table.assign(clear=(holm(table.p) < ALPHA) & (among(table, differing) | among(other, differing)))
