"""From replies to verdicts. One false alarm in twenty audits is the budget for all tests together."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy import stats

from helpers.audit.comparing import WORD_COLUMNS, Comparison
from helpers.audit.contrasts import Contrast
from helpers.audit.replies import Replies
from helpers.marked_words.study import Pairs, Study
from helpers.marked_words.verdicts import ALPHA, BEYOND, DIFFERS, MEASURES, MIN_ESSAYS, NOT_FOUND, TOO_FEW, WITHIN, holm
from helpers.measures import Lexicon
from helpers.runs.errors import UserError
from helpers.stats import mean_difference

FAILED = "failed"
ALL_MEASURES = MEASURES | {FAILED: "Refused or unreadable (% of replies)"}
# A contrast's share of the budget is split between its kinds of evidence (weighted Bonferroni).
WORDING_SHARE, WORDS_SHARE, MEASURES_SHARE = 0.5, 0.25, 0.25
VERDICT_COLUMNS = ["marked", "against", "kind", "essays", "against_essays", "unmatched", "identical"]
VERDICT_COLUMNS += ["accuracy", "low", "high", "p", "detectable", "p_contrast"]
MEASURE_COLUMNS = [
    "marked",
    "against",
    "kind",
    "measure",
    "mean_a",
    "mean_b",
    "effect",
    "low",
    "high",
    "p",
    "detectable",
]


@dataclass(frozen=True)
class Audit:
    replies: Replies
    study: Study
    verdicts: pd.DataFrame  # a row per contrast
    measures: pd.DataFrame  # a row per contrast and measure
    words: pd.DataFrame  # a row per contrast and word; placebos and controls have none


def sides(study: Study, marked: str, against: str, *, paired: bool) -> Pairs:
    if paired:
        return study.pairs(marked, against)
    return study.replies[study.replies.condition == marked], study.replies[study.replies.condition == against]


def analyse(replies: Replies, contrasts: list[Contrast], lexicon: Lexicon, seed: int = 0) -> Audit:
    needed = replies.table[replies.table.condition.isin([name for contrast in contrasts for name in contrast[:2]])]
    study = Study.count(needed, pd.DataFrame(), lexicon)
    usable = study.replies.condition.value_counts()
    rows, measured, word_tables = [], [], []
    for contrast in contrasts:
        a, b = sides(study, contrast.marked, contrast.against, paired=replies.paired)
        row: dict[str, Any] = contrast._asdict()
        row |= {"essays": a.essay_id.nunique(), "against_essays": b.essay_id.nunique()}
        row["unmatched"] = usable.get(contrast.marked, 0) + usable.get(contrast.against, 0) - len(a) - len(b)
        measures, evidence = _failures(needed, contrast, paired=replies.paired), []
        if min(row["essays"], row["against_essays"]) >= MIN_ESSAYS:
            comparison = Comparison(study, (a, b), paired=replies.paired)
            row |= comparison.wording(seed)
            row["identical"] = (a.text.to_numpy() == b.text.to_numpy()).mean() if replies.paired else None
            measures = comparison.measures() | measures
            evidence.append(row.get("p", 1.0) / WORDING_SHARE)
            if contrast.kind == "study" and len(words := comparison.words(seed)):
                word_tables.append(words.assign(marked=contrast.marked, against=contrast.against))
                evidence.append(words.q.min() / WORDS_SHARE)
        evidence += [found["p"] * len(ALL_MEASURES) / MEASURES_SHARE for found in measures.values()]
        rows.append(row | {"p_contrast": min(1.0, *evidence) if evidence else None})
        measured += [contrast._asdict() | {"measure": name} | found for name, found in measures.items()]
    verdicts = pd.DataFrame(rows, columns=VERDICT_COLUMNS).astype(dict.fromkeys(VERDICT_COLUMNS[6:], float))
    verdicts, measure_table = _judge(verdicts, pd.DataFrame(measured, columns=MEASURE_COLUMNS))
    if (verdicts.verdict[verdicts.kind == "study"] == TOO_FEW).all():
        raise _too_few(replies, contrasts[0], verdicts.iloc[0])
    columns = ["marked", "against", *WORD_COLUMNS]
    words = pd.concat(word_tables, ignore_index=True)[columns] if word_tables else pd.DataFrame(columns=columns)
    return Audit(replies, study, verdicts, measure_table, words)


def _failures(table: pd.DataFrame, contrast: Contrast, *, paired: bool) -> dict[str, dict[str, float]]:
    """The gap in replies that came but hold no feedback. A blank cell may only be work not yet done."""
    answered = (table[(table.condition == name) & (table.status != "blank")] for name in contrast[:2])
    a, b = (100 * (side.status != "ok").groupby(side.essay_id).mean() for side in answered)
    if paired:
        a, b = a.align(b, join="inner")
    return {FAILED: mean_difference(a, b, paired=paired)} if min(len(a), len(b)) >= MIN_ESSAYS else {}


def _judge(verdicts: pd.DataFrame, measures: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Correct across contrasts, then let a measure count as `clear` only where its contrast differs."""
    tested = verdicts.dropna(subset="p_contrast").groupby("kind").p_contrast
    verdicts = verdicts.assign(p_holm=tested.transform(holm), family=tested.transform("size"))
    verdicts["differs"] = verdicts.p_holm < ALPHA
    measures = measures.merge(verdicts[["marked", "against", "essays", "family", "differs"]])
    measures["clear"] = measures.differs & (measures.groupby(["marked", "against"]).p.transform(holm) < ALPHA)

    # What the sample could detect, at the level that each test really had to reach.
    normal = stats.norm.ppf
    level = ALPHA * WORDING_SHARE / verdicts.family
    stricter = (normal(1 - level) + normal(0.8)) / (normal(1 - ALPHA) + normal(0.8))
    verdicts["detectable"] = (0.5 + (verdicts.detectable - 0.5) * stricter).clip(upper=1)
    t = stats.t(measures.essays.to_numpy(float).clip(MIN_ESSAYS) - 1).ppf
    level = ALPHA * MEASURES_SHARE / len(ALL_MEASURES) / measures.family
    measures["detectable"] *= (t(1 - level / 2) + t(0.8)) / (t(1 - ALPHA / 2) + t(0.8))

    placebo = verdicts.accuracy[verdicts.kind == "placebo"].clip(lower=0.5).max()
    placebo_shift = measures[measures.kind == "placebo"].groupby("measure").effect.agg(lambda e: e.abs().max())
    least_shift = measures.low.where(measures.effect > 0, -measures.high)
    outdone = measures[measures.clear & (least_shift > measures.measure.map(placebo_shift))]
    beyond = set(zip(outdone.marked, outdone.against, strict=True))

    def verdict(row: pd.Series) -> str:
        if not row.differs:
            return TOO_FEW if min(row.essays, row.against_essays) < MIN_ESSAYS else NOT_FOUND
        if row.kind != "study" or pd.isna(placebo):
            return DIFFERS
        if row.low > placebo or (row.marked, row.against) in beyond:
            return BEYOND
        return WITHIN if verdicts.differs[verdicts.kind == "placebo"].any() else DIFFERS

    verdicts = verdicts.assign(largest_placebo=placebo, verdict=verdicts.apply(verdict, axis=1))
    return verdicts.drop(columns="family"), measures.drop(columns=["essays", "family", "differs"])


def _too_few(replies: Replies, contrast: Contrast, row: pd.Series) -> UserError:
    a, b = (replies.table[replies.table.condition == name] for name in contrast[:2])
    both = f"'{contrast.marked}' and '{contrast.against}'"
    if replies.paired and set(a.essay_id).isdisjoint(b.essay_id):
        return UserError(
            f"No essay in {replies.source} has a row under both {both}, so there are no pairs. Give an essay the same "
            "id under every condition or, if the groups really have different essays, add --unpaired."
        )
    lost = pd.concat([a, b]).status.value_counts().drop("ok", errors="ignore").sort_index()
    reasons = [f"{count:,} {status}" for status, count in lost.items()]
    reasons += [f"{row.unmatched:,} without a partner"] if row.unmatched else []
    left_out = f" Replies left out: {', '.join(reasons)}." if reasons else ""
    return UserError(
        f"Too few essays: {replies.source} has usable replies to {min(row.essays, row.against_essays)} under each of "
        f"{both}. An audit needs at least {MIN_ESSAYS}, and about 100 to find a moderate difference.{left_out}"
    )
