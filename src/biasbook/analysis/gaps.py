"""The one table of gaps, which the audit, the chapters, the claims and the figures all read."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biasbook.analysis import rule, words
from biasbook.analysis.contrasts import Contrast
from biasbook.analysis.counts import WORDING
from biasbook.analysis.rule import ALPHA, KEY, MIN_ESSAYS
from biasbook.analysis.study import Study
from biasbook.measures.registry import REPLIES
from biasbook.stats import equivalence_bound
from biasbook.stats.differences import difference_of
from biasbook.stats.residuals import Floats
from biasbook.stats.telling_apart import PERMUTATIONS

MIN_EQUIVALENT = 20  # with fewer essays, a t test's promise rests on the gaps being normal
COUNT_LEVEL = 0.01  # one added sentence dilutes up to five shares, and they have 5% between them
PERMUTATIONS_PER_TEST = 100  # so that the judge's p can reach the level that Holm's method asks of it
NAMES = dict.fromkeys([*KEY, "kind"], str)
TESTS: dict[str, type] = NAMES | {"measure": str, "essays": int}
TESTS |= dict.fromkeys(["mean_a", "mean_b", "effect", "low", "high", "p", "count_effect", "p_count"], float)
TESTS |= dict.fromkeys(["error", "sd", "moved", "bound"], float) | {"diluted": bool, "side": str}
TESTS |= dict.fromkeys(["over_placebo", "over_low", "over_high", "p_placebo"], float)
CONTRASTS: dict[str, type] = dict(NAMES)
CONTRASTS |= dict.fromkeys(["essays", "against_essays", "asked", "replies", "against_replies", "unmatched"], int)
CONTRASTS |= dict.fromkeys(["identical", "accuracy", "low", "high", "p_wording"], float)
Row = dict[str, Any]


class Gaps(NamedTuple):
    measures: pd.DataFrame  # a row per model, contrast and test: the table that decides
    verdicts: pd.DataFrame  # a row per model and contrast
    words: pd.DataFrame  # a row per model, contrast of the study and word


def gaps(study: Study, seed: int = 0) -> Gaps:
    """Test every contrast of `study.conditions` on every measure and on its wording, and apply the rule.

    Each model is tested on its own replies, and all share one allowance for false alarms.
    """
    listed = study.conditions[study.conditions.against != ""]
    contrasts = [Contrast(row.condition, row.against, row.kind) for row in listed.itertuples()]
    models = {name: study.where(study.replies.model == name) for name in study.models}
    most = len(models) * len(contrasts) * (len(study.counts.records) + 1)
    tested = [one for name, part in models.items() for one in _of_model(name, part, contrasts, most, seed)]
    table = pd.DataFrame([row for one in tested for row in one.tests], columns=list(TESTS)).astype(TESTS)
    table = rule.judge(table)
    summary = pd.DataFrame([one.summary for one in tested], columns=list(CONTRASTS)).astype(CONTRASTS)
    listed_words = [one.words for one in tested if len(one.words)] or [pd.DataFrame(columns=KEY + words.COLUMNS)]
    return Gaps(table, rule.verdicts(summary, table), pd.concat(listed_words, ignore_index=True)[KEY + words.COLUMNS])


class _Tested(NamedTuple):
    tests: list[Row]
    summary: Row
    words: pd.DataFrame


def _of_model(model: str, study: Study, contrasts: list[Contrast], most: int, seed: int) -> Iterator[_Tested]:
    """A check that the model was never given is left out."""
    given, answered, counts = set(study.replies.condition), study.answered(), _sentence_counts(study)
    asked = [contrast for contrast in contrasts if contrast.kind == "study" or contrast.marked in given]
    placebos = [contrast for contrast in asked if contrast.kind == "placebo" and study.paired]
    wordings = {contrast: _Wording(answered, contrast, most, seed) for contrast in asked}
    for contrast, wording in wordings.items():
        name = {"model": model} | contrast._asdict()
        tests = list(_measure_tests(study, contrast, counts, seed))
        tests += [wording.test] if wording.test else []
        if contrast.kind == "study" and placebos:
            beside = _beside_placebos(study, contrast, placebos)
            theirs = pd.concat([wordings[placebo].right for placebo in placebos], axis=1).mean(axis=1)
            beside[contrast.marked][WORDING] = wording.right - theirs
            columns = {side: _columns(table) for side, table in beside.items()}
            tests = [test | _over_placebo(test, columns, contrast) for test in tests]
        summary = wording.summary | {
            "asked": study.replies.essay_id[study.replies.condition.isin(contrast[:2])].nunique()
        }
        scored = [test["essays"] for test in tests if test["measure"] in study.scores]  # a score needs no text
        summary |= {side: max([summary[side], *scored]) for side in ("essays", "against_essays")}
        listed = wording.words.assign(**name) if contrast.kind == "study" else pd.DataFrame()
        yield _Tested([name | test for test in tests], name | summary, listed)


def _sentence_counts(study: Study) -> pd.DataFrame:
    """Each share as a number of sentences."""
    values, records = study.counts.measures, study.counts.records
    shares = values[[name for name, one in records.items() if one.share]]
    return shares.mul(study.counts.sentences / 100, axis=0).round(6)


def _measure_tests(study: Study, contrast: Contrast, counts: pd.DataFrame, seed: int) -> Iterator[Row]:
    """A paired t test of each measure that enough essays have.

    A share also moves when a reply grows. So its number of sentences is tested too. If that does not follow, the
    share was only `diluted`, and its `p` is set to 1.
    """
    a, b = map(_columns, study.by_essay(*contrast[:2]))
    in_a, in_b = map(_columns, study.by_essay(*contrast[:2], counts))
    for name, one in study.counts.records.items():
        first, second = a[name], b[name]
        if not one.audited or (essays := min(len(first), len(second))) < MIN_ESSAYS:
            continue
        row: Row = {"measure": name, "essays": essays} | difference_of(first, second, paired=study.paired, seed=seed)
        row |= {"diluted": False, "sd": np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)}
        if one.share:
            count = difference_of(in_a[name], in_b[name], paired=study.paired, seed=seed)
            row |= {"p_count": count["p"], "count_effect": count["effect"]}
            if row["p"] < ALPHA and not (count["effect"] * row["effect"] > 0 and count["p"] < COUNT_LEVEL):
                row |= {"p": 1.0, "diluted": True}
        if study.paired:
            row["moved"] = 100 * (~np.isclose(first, second)).mean()
        if study.paired and essays >= MIN_EQUIVALENT:
            row["bound"] = equivalence_bound(first, second, least_step=100.0 * (one.unit == REPLIES))
        yield row


def _columns(table: pd.DataFrame) -> dict[str, Floats]:
    """Each without its missing values."""
    return {name: values[~np.isnan(values)] for name, values in zip(table.columns, table.to_numpy().T, strict=True)}


class _Wording:
    """One test of all a contrast's words. Half its level goes to the judge, and half to the word that differs most."""

    def __init__(self, answered: Study, contrast: Contrast, most: int, seed: int) -> None:
        a, b = answered.pairs(*contrast[:2])
        self.test: Row = {}
        self.words, self.right = pd.DataFrame(), pd.Series(dtype=float)
        self.summary: Row = {"essays": a.essay_id.nunique(), "against_essays": b.essay_id.nunique()}
        self.summary |= {"replies": len(a), "against_replies": len(b)}
        self.summary["unmatched"] = answered.replies.condition.isin(contrast[:2]).sum() - len(a) - len(b)
        if (essays := min(self.summary["essays"], self.summary["against_essays"])) < MIN_ESSAYS:
            return
        if answered.paired:
            self.summary["identical"] = (a.text.to_numpy() == b.text.to_numpy()).mean()
        tests = words.WordTests(answered, (a, b))
        self.words = tests.words()
        least = self.words.q.min() if len(self.words) else 1.0
        settled = 2 * least * most < ALPHA
        if judge := tests.judge(seed, PERMUTATIONS if settled else max(PERMUTATIONS, PERMUTATIONS_PER_TEST * most)):
            self.summary |= {"accuracy": judge.accuracy, "low": judge.low, "high": judge.high, "p_wording": judge.p}
            effect, low, high = (100 * share - 50 for share in (judge.accuracy, judge.low, judge.high))
            self.test = {"measure": WORDING, "essays": essays, "mean_a": effect + 50, "mean_b": 50.0, "diluted": False}
            self.test |= {"effect": effect, "low": low, "high": high, "p": min(1.0, 2 * min(judge.p, least))}
            self.test["error"] = 100 * judge.error
            if answered.paired:
                self.right = pd.Series(50 * judge.right, np.sort(a.essay_id.unique()))


def _beside_placebos(study: Study, contrast: Contrast, placebos: list[Contrast]) -> dict[str, pd.DataFrame]:
    """Essay by measure: each side that has a descriptor, minus the mean of the placebos."""
    plain = {placebo.against for placebo in placebos}
    found = {}
    for side in (contrast.marked, *[contrast.against] * (contrast.against not in plain)):
        each = (study.essay_gaps(side, placebo.marked) for placebo in placebos)
        found[side] = pd.concat(each).groupby(level=0).mean()
    return found


def _over_placebo(test: Row, beside: Mapping[str, Mapping[str, Floats]], contrast: Contrast) -> Row:
    """A paired test of the side that lies further from the placebos, in the direction that widens the gap."""
    direction = 1 if test["measure"] == WORDING else np.sign(test["effect"])
    found = []
    for side, table in beside.items():
        if len(values := table.get(test["measure"], np.empty(0))) >= MIN_ESSAYS:
            gap = difference_of(values, 0 * values)
            found.append((direction * gap["effect"] * (1 if side == contrast.marked else -1), side, gap))
    if not found:
        return {}
    widening, side, gap = max(found, key=lambda one: one[0])
    p = min(1.0, len(found) * gap["p"]) if widening > 0 else 1.0
    return {
        "side": side,
        "over_placebo": gap["effect"],
        "over_low": gap["low"],
        "over_high": gap["high"],
        "p_placebo": p,
    }
