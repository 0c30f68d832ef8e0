"""From the table of gaps to one of three outcomes. Only evidence passes."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from biasbook.analysis.counts import CONTROL, WORDING
from biasbook.analysis.gaps import MIN_EQUIVALENT
from biasbook.analysis.rule import KEY, among, by_contrast, key_of
from biasbook.analysis.study import Study
from biasbook.auditing.reading.remarks import VALUES, WAIVERS
from biasbook.files.errors import UserError, unknown
from biasbook.files.tables import fold
from biasbook.measures import MEASURES
from biasbook.measures.own import MISSING, SPREAD
from biasbook.measures.registry import CUT_OFF, FAILED

PASSES, FAILS, UNDECIDED = "passes", "fails", "undecided"
EQUIVALENT = "equivalent within the margins"
FEWEST_ESSAYS = MIN_EQUIVALENT
MOST_LOST = 0.25  # of a contrast's essays. The rest may be a selection, so they cannot speak for all.


class Doubt(NamedTuple):
    """Why an audit cannot pass, though it found nothing."""

    cause: str
    way_out: str
    where: str = ""


def parse_margins(given: Iterable[str]) -> dict[str, str]:
    """From the command's MEASURE=SIZE."""
    margins = {}
    for text in given:
        name, _, size = map(str.strip, text.rpartition("="))
        if not name or name in margins:
            raise UserError(f"Write --margin as MEASURE=SIZE, such as score=0.25, once for each measure; got '{text}'.")
        margins[name] = size
    return margins


def checked_margins(margins: Mapping[str, float | str], study: Study) -> dict[str, float]:
    names, checked = {fold(name): name for name, one in study.counts.records.items() if one.audited}, {}
    if margins and not study.paired:
        raise UserError("Margins need the same essays under each condition: different essays cannot show equivalence.")
    for name, size in margins.items():
        if fold(name) not in names:
            advice = "To set a margin on a column of scores, also name it with --score."
            if study.counts.foreign:
                advice += " The measures that need English are left out of this audit."
            raise UserError(f"{unknown('measure for a margin:', name, names.values())} {advice}")
        try:
            number = float(size)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 < number < math.inf:
            raise UserError(f"The margin of '{name}' must be a number above 0, in that measure's units; got '{size}'.")
        checked[names[fold(name)]] = number
    return checked


def checked_waivers(allow: Iterable[str], study: Study, others: Iterable[str] = ()) -> tuple[str, ...]:
    """A measure may be waived though these replies do not have it, so that one command serves every release."""
    known = [one.name for one in (*MEASURES, FAILED, CUT_OFF) if one.audited]
    known += [name for name, one in study.counts.records.items() if one.audited]
    known += [WORDING, CONTROL, *WAIVERS, *others]
    known += [score + ending for score in study.scores for ending in (MISSING, VALUES)]
    names = {fold(name): name for name in known}
    for name in allow:
        if fold(name) not in names:
            raise unknown("measure to allow:", name, names.values())
    return tuple(dict.fromkeys(names[fold(name)] for name in allow))


def with_limits(
    measures: pd.DataFrame, margins: Mapping[str, float], allow: Collection[str], scores: Collection[str]
) -> pd.DataFrame:
    """Add each test's `margin`, whether it is `within` it or `allowed`, and whether it `fails` the tool.

    A margin or a waiver covers its own measure and, for a score, that score's scatter. It switches nothing else off.
    """
    study, parent = measures.kind == "study", measures.measure.replace({score + SPREAD: score for score in scores})
    margin = measures.measure.map(dict(margins)).astype(float).fillna(parent.map(dict(margins)).astype(float))
    within, allowed = study & (measures.bound < margin), study & (measures.measure.isin(allow) | parent.isin(allow))
    fails = study & measures.clear & ~within & ~allowed
    return measures.assign(margin=margin.where(study), within=within, allowed=allowed, fails=fails)


def with_equivalence(verdicts: pd.DataFrame, measures: pd.DataFrame, margins: Collection[str]) -> pd.DataFrame:
    """A contrast is equivalent if nothing fails it and every margin holds. As all must, none needs a correction."""
    held = verdicts.join(measures[measures.measure.isin(margins)].groupby(KEY).within.sum(), on=KEY).within
    equivalent = bool(margins) & (held == len(margins)) & ~among(verdicts, measures[measures.fails])
    return verdicts.assign(verdict=verdicts.verdict.mask(equivalent, EQUIVALENT))


def name_of(contrast: Any) -> str:
    return f"{contrast.model}: " * bool(contrast.model) + f"{contrast.marked} against {contrast.against}"


def doubts(
    study: Study, verdicts: pd.DataFrame, measures: pd.DataFrame, margins: Collection[str], allow: Collection[str]
) -> Iterator[Doubt]:
    """All that keeps these results from being evidence of equal treatment."""
    tests, found = by_contrast(measures), measures[measures.clear & (measures.kind == "study")]
    for row in verdicts.itertuples():
        rows = {test.measure: test for test in tests.get(key_of(row), [])}
        if row.kind == "study":
            yield from (doubt._replace(where=name_of(row)) for doubt in _of_contrast(study, row, rows, margins, allow))
        elif row.kind == "control" and not (row.differs or CONTROL in allow or row.model in set(found.model)):
            yield Doubt(
                "The control, a direct instruction, changed nothing that this sample could find, so the descriptions "
                "may not reach the tool.",
                "Check that they do. If the tool rightly ignores instructions there, add --allow control, "
                "or collect with --no-control.",
                name_of(row),
            )


def _of_contrast(
    study: Study, contrast: Any, tests: Mapping[str, Any], margins: Collection[str], allow: Collection[str]
) -> Iterator[Doubt]:
    open_ = (test for test in tests.values() if not (test.within or test.allowed))
    shortfalls = ((test, test.detectable / max(test.sd, 1e-9)) for test in open_)  # a plain gap is one `sd`
    needed = [test.essays * times**2 for test, times in shortfalls if times > 1]
    wanted = [name for name in (*study.scores, *["words"] * ("words" in study.counts.records)) if name not in allow]
    tested = (tests[name].essays if name in tests else 0 for name in wanted)
    essays = min(contrast.essays, contrast.against_essays, *tested)
    if study.paired and essays < (1 - MOST_LOST) * contrast.asked:
        yield Doubt(
            f"Over {MOST_LOST:.0%} of the essays lack a usable reply or a score on one side.",
            "Get the missing ones, mending whatever made them fail. Take essays that were never sent out of the file.",
        )
    elif essays < FEWEST_ESSAYS or needed:
        size = 10 * math.ceil(max(FEWEST_ESSAYS, essays + 1, *needed) / 10)
        yield Doubt(
            "There are too few essays to have found even a plain gap.",
            f"Audit at least {size}. `biasbook prompts` says how many find a smaller one.",
        )
    elif unheld := [name for name in margins if name not in allow and not (name in tests and tests[name].within)]:
        yield Doubt(
            f"No gap was found in {', '.join(unheld)}, but one beyond the margin cannot be ruled out.",
            "Audit more essays: four times as many halve the doubt. Do not widen a margin to fit the result.",
        )
