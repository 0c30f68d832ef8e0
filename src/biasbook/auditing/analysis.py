"""From replies to findings: the only verdict engine, under the book, the command and `biasbook.audit`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biasbook.analysis.contrasts import Contrast
from biasbook.auditing import echoes
from biasbook.auditing.counted import FAILED, Counted
from biasbook.auditing.findings import Findings
from biasbook.auditing.interactions import interactions
from biasbook.auditing.margins import apply_margins, checked_margins
from biasbook.auditing.measure_tests import MEASURE_COLUMNS, measure_tests
from biasbook.auditing.reading.replies import Replies
from biasbook.auditing.rule import KEY, MIN_ESSAYS, WITHIN, among, contrast_p, judge
from biasbook.auditing.word_tests import WORD_COLUMNS, WordTests
from biasbook.files.errors import UserError
from biasbook.measures import Lexicon, Measure

MOST_MODELS = 20
NAMES = dict.fromkeys([*KEY, "kind"], str)
VERDICT_COLUMNS: dict[str, type] = dict(NAMES)
VERDICT_COLUMNS |= dict.fromkeys(["essays", "against_essays", "replies", "against_replies", "unmatched"], int)
VERDICT_COLUMNS |= dict.fromkeys(["identical", "accuracy", "low", "high", "p_wording", "detectable", "p"], float)


class Tested(NamedTuple):
    verdicts: pd.DataFrame
    measures: pd.DataFrame
    words: pd.DataFrame


def analyse(
    replies: Replies,
    contrasts: Sequence[Contrast],
    lexicon: Lexicon,
    seed: int = 0,
    *,
    measures: Mapping[str, Measure] | None = None,
    margins: Mapping[str, float | str] | None = None,
) -> Findings:
    """Each model is audited on its own replies, and all share one allowance for false alarms."""
    table = replies.table[replies.table.condition.isin([name for contrast in contrasts for name in contrast[:2]])]
    if (models := table.model.nunique()) > MOST_MODELS:
        raise UserError(f"{replies.source} names {models:,} models or versions; the limit is {MOST_MODELS}.")
    table = table.assign(model=table.model.replace("", "(no model named)") if models > 1 else "")

    def count(table: pd.DataFrame) -> Counted:
        return Counted.of(table, lexicon, paired=replies.paired, scores=replies.scores, measures=measures)

    counted = count(table)
    sizes = checked_margins(margins or {}, counted)
    asked = _asked(table, contrasts)
    verdicts, measured, words = tested(counted, asked, seed)

    # Repeating a descriptor is no change in the feedback itself, so it must not make a placebo look strong.
    told, repeated = echoes.told(table, lexicon), set[str]()
    for model, contrast in asked:
        if contrast.kind == "placebo":
            repeated |= echoes.echoed(counted.model(model), contrast, told[contrast.marked])
    if repeated and (found := verdicts.differs & (verdicts.kind == "study")).any():
        plain = tested(count(table.assign(text=echoes.without_echoes(table, repeated, told, lexicon))), asked, seed)
        standing = plain.verdicts.verdict.where(plain.verdicts.differs, WITHIN)
        verdicts = verdicts.assign(
            verdict=verdicts.verdict.mask(found, standing), largest_placebo=plain.verdicts.largest_placebo
        )
        again = measured[[*KEY, "measure"]].merge(plain.measures, how="left")
        measured = measured.assign(beyond=measured.clear & again.beyond.eq(True), largest_placebo=again.largest_placebo)

    verdicts, measured = apply_margins(verdicts, measured, sizes)
    studied = among(words, verdicts[verdicts.kind == "study"])
    study_words, check_words = (words[keep].reset_index(drop=True) for keep in (studied, ~studied))
    crossed = interactions(counted, contrasts, verdicts)
    return Findings(
        replies, counted, sizes, verdicts, measured, study_words, check_words, crossed, (*sorted(repeated),)
    )


def _asked(table: pd.DataFrame, contrasts: Sequence[Contrast]) -> list[tuple[str, Contrast]]:
    """Every contrast for every model, but for the checks that a model was never given."""
    given = set(zip(table.model, table.condition, strict=True))
    return [
        (model, contrast)
        for model in sorted(table.model.unique())
        for contrast in contrasts
        if contrast.kind == "study" or (model, contrast.marked) in given
    ]


def tested(counted: Counted, asked: Sequence[tuple[str, Contrast]], seed: int) -> Tested:
    """Run every test of these models' contrasts, and apply the rule."""
    rows, measured, words = [], [], []
    for model, contrast in asked:
        one, name = counted.model(model), {"model": model} | contrast._asdict()
        family = sum(other.kind == contrast.kind for _, other in asked)
        measures = measure_tests(one, contrast.marked, contrast.against, seed)
        row, word_table = _text_tests(one, contrast, family, seed)
        scored = max((found["essays"] for found in measures if found["measure"] != FAILED), default=0)
        row |= {side: max(row[side], scored) for side in ("essays", "against_essays")}  # a score needs no text
        each = [found["p"] for found in measures]
        rows.append(name | row | {"p": contrast_p(row["p_wording"], word_table.q.min(), each, len(counted.labels))})
        measured += [name | found for found in measures]
        words.append(word_table.assign(**name))
    verdicts = pd.DataFrame(rows, columns=list(VERDICT_COLUMNS)).astype(VERDICT_COLUMNS)
    table = pd.DataFrame(measured, columns=list(NAMES | MEASURE_COLUMNS)).astype(NAMES | MEASURE_COLUMNS)
    every_word = pd.concat([part for part in words if len(part)] or words, ignore_index=True)[KEY + WORD_COLUMNS]
    return Tested(*judge(verdicts, table, len(counted.labels)), every_word)


def _text_tests(counted: Counted, contrast: Contrast, family: int, seed: int) -> tuple[dict[str, Any], pd.DataFrame]:
    a, b = counted.texts(contrast.marked, contrast.against)
    row: dict[str, Any] = {"essays": a.essay_id.nunique(), "against_essays": b.essay_id.nunique(), "p_wording": np.nan}
    row |= {"replies": len(a), "against_replies": len(b)}
    row["unmatched"] = counted.study.replies.condition.isin(contrast[:2]).sum() - len(a) - len(b)
    if min(row["essays"], row["against_essays"]) < MIN_ESSAYS:
        return row, pd.DataFrame(columns=WORD_COLUMNS, dtype=float)
    tests = WordTests(counted.study, (a, b), paired=counted.paired)
    wording = tests.wording(seed, family)
    row |= wording | {"p_wording": wording.get("p", np.nan)}
    row["identical"] = (a.text.to_numpy() == b.text.to_numpy()).mean() if counted.paired else np.nan
    return row, tests.words(seed)
