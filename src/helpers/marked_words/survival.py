"""Try to break each finding: delete its top word, change the measure or the model, and raise the bar."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from biasbook.analysis.study import Study
from biasbook.measures.registry import TextMeasure, both_kinds, main_kind
from biasbook.measures.sentences import Sentences
from biasbook.stats import mean_difference
from helpers.marked_words.claims import each_once
from helpers.marked_words.concentration import concentration
from helpers.marked_words.differences import passing
from helpers.marked_words.effects import CONCENTRATION, Effect
from helpers.marked_words.influence import top_listed_word, top_word, without
from helpers.runs.folder import Results
from helpers.stats.claims import OPPOSITE, UNTOLD

UNMARKED = ("White", "Male")  # comparisons that the paper takes as the default, and that say nothing of the work
HOLDS, SMALL, OPEN, REVERSES = "holds", "too small", "not shown", "reverses"
HOLDS_EVERYWHERE = "holds in every check"
PLACEBOS, DEFAULTS, WORD, KIND, MODEL = "placebos", "unmarked", "word", "kind", "model"
COLUMNS = ["claim", "finding", "check", "variant", "effect", "low", "high", "bar", "result", "scale"]
Gauge = Callable[[pd.DataFrame], pd.Series]  # a number for each of some replies


def stated(claimed: Sequence[Effect], verdicts: Sequence[str], measures: pd.DataFrame) -> list[Effect]:
    """What the book says, each thing once and facing the way that it came out.

    That is every claim with a verdict, and every row of an audit's `measures` that is `passing`.
    """
    effects = [
        replace(effect, sign=-effect.sign) if verdict == OPPOSITE else effect
        for effect, verdict in zip(claimed, verdicts, strict=True)
        if verdict != UNTOLD
    ]
    found = passing(measures).query("kind == 'study' and measure != 'failed'")
    effects += [Effect("", ((r.marked, r.against),), r.measure, 1 if r.effect > 0 else -1) for r in found.itertuples()]
    first: dict[str, Effect] = {}
    for effect in effects:
        first.setdefault(effect.finding, effect)
    return list(first.values())


def result(low: float, high: float, bar: float) -> str:
    """For an interval of an effect that was stated to be above 0."""
    return HOLDS if low > bar else SMALL if low > 0 else REVERSES if high < 0 else OPEN


def checks(everything: Study, effects: Sequence[Effect]) -> pd.DataFrame:
    """A row for each effect and check. Sizes are marked minus comparison.

    A check holds if the whole interval is beyond its `bar`: the largest shift under a placebo, measured in the same
    way, or, for the check of that name, under an unmarked descriptor.
    """
    trials, rows = _Trials(everything), []
    for effect in effects:
        for check, variant, model, gauge in trials.of(effect):
            size = trials.gap(model, effect.contrasts, gauge)
            beside = trials.unmarked if check == DEFAULTS else everything.contrasts("placebo")
            shifts = [abs(trials.gap(model, [contrast], gauge)["effect"]) for contrast in beside]
            bar = np.nanmax([0, *shifts])
            low, high = sorted(effect.sign * size[end] for end in ("low", "high"))
            found = size["effect"], size["low"], size["high"], bar, result(low, high, bar)
            rows.append((effect.claim, effect.finding, check, variant, *found, effect.scale))
    return pd.DataFrame(rows, columns=COLUMNS)


def findings(checked: pd.DataFrame) -> pd.DataFrame:
    """A row per finding: its size as stated, whether it holds `everywhere`, and the checks that it `fails`."""
    names = {PLACEBOS: "the placebos", DEFAULTS: "{}", WORD: "without “{}”", KIND: "by {}", MODEL: "on {}"}
    failed = checked[checked.result != HOLDS]
    said = [
        names[row.check].format(row.variant) + " (reverses)" * (row.result == REVERSES) for row in failed.itertuples()
    ]
    fails = pd.Series(said, failed.finding, dtype=str).groupby(level=0).agg("; ".join)
    table = checked.loc[checked.check == PLACEBOS, ["claim", "finding", "effect", "low", "high"]]
    table = table.assign(
        everywhere=~table.finding.isin(fails.index), fails=[fails.get(one, "") for one in table.finding]
    )
    return table.reset_index(drop=True)


def with_checks(results: Results, chapter: str) -> pd.DataFrame:
    """A chapter's claims, each once, with a `remark` on how it fared in the checks, if the run has made them since."""
    claims = results.table(f"{chapter}/claims")
    made = results.record("robustness").get("built_on", {}).get("marked_words")
    if made != results.record(chapter)["built_on"]["marked_words"] or not results.has("robustness/findings"):
        return each_once(claims)
    found = results.table("robustness/findings").dropna(subset="claim").set_index("claim")
    remarks = ("fails these checks: " + found.fails.fillna("").astype(str)).mask(found.everywhere, HOLDS_EVERYWHERE)
    return each_once(claims.assign(remark=claims.claim.map(remarks)))


def unmarked_contrasts(study: Study) -> list[tuple[str, str]]:
    return [(name, study.baseline) for name in UNMARKED if name in set(study.conditions.condition)]


def with_unmarked(study: Study) -> pd.DataFrame:
    """The conditions for an audit of the unmarked descriptors against the baseline, beside the placebos."""
    table = study.conditions
    against = table.condition.map(dict(unmarked_contrasts(study) + study.contrasts("placebo")))
    return table.assign(against=against.fillna(""))


class _Trials:
    """The ways to measure an effect again. The model "" stands for the main models together."""

    def __init__(self, everything: Study) -> None:
        self.everything, self.main, self.unmarked = everything, everything.main(), unmarked_contrasts(everything)
        self.kinds = both_kinds(everything.lexicon)
        self.studies = {"": self.main} | {
            name: everything.where(everything.replies.model == model)
            for model, name in zip(everything.models, everything.short_names, strict=True)
            if [model] != self.main.models
        }
        self.pairs = cache(lambda model, contrast: self.studies[model].pairs(*contrast))
        self.sentences = Sentences(self.main.replies.text)

    def gap(self, model: str, contrasts: Sequence[tuple[str, str]], gauge: Gauge) -> dict[str, float]:
        a, b = self.sides(model, contrasts)
        return mean_difference(gauge(a).set_axis(a.essay_id), gauge(b).set_axis(b.essay_id))

    def sides(self, model: str, contrasts: Sequence[tuple[str, str]]) -> tuple[pd.DataFrame, pd.DataFrame]:
        a, b = zip(*(self.pairs(model, contrast) for contrast in contrasts), strict=True)
        return (pd.concat(a), pd.concat(b)) if len(a) > 1 else (a[0], b[0])

    def of(self, effect: Effect) -> Iterator[tuple[str, str, str, Gauge]]:
        """Each check that applies, its variant, the model, and the measure to use."""
        study, sides = self.everything, self.sides("", effect.contrasts)

        def as_stated(replies: pd.DataFrame) -> pd.Series:
            return effect.measured(study, replies)

        yield PLACEBOS, "", "", as_stated
        if self.unmarked:
            yield DEFAULTS, " or ".join(name for name, _ in self.unmarked) + " alone", "", as_stated
        if effect.measure == CONCENTRATION:
            word = top_listed_word(study, sides, effect.words, effect.sign)
            yield WORD, word, "", lambda replies: concentration(study, replies, set(effect.words) - {word})
        elif effect.measure in self.kinds:
            others = dict(self.kinds[effect.measure])
            own = others.pop(main_kind(study.lexicon, effect.measure))
            if word := top_word(study, sides, own, effect.sign):
                yield WORD, word, "", self._without(effect, own, word)
            for kind, other in others.items():
                yield KIND, kind, "", _looked_up(100 * pd.Series(other.of(self.sentences), self.main.replies.index))
        for model in filter(None, self.studies):
            yield MODEL, model, model, as_stated

    def _without(self, effect: Effect, measure: TextMeasure, word: str) -> Gauge:
        replies = self.main.replies
        needed = {name for contrast in (*effect.contrasts, *self.main.contrasts("placebo")) for name in contrast}
        replies = replies[replies.condition.isin(needed)]
        values, cut = effect.measured(self.main, replies), replies.assign(text=without(replies.text, word))
        values.update(100 * measure(cut[cut.text != replies.text]))
        return _looked_up(values)


def _looked_up(values: pd.Series) -> Gauge:
    return lambda replies: values[replies.index]
