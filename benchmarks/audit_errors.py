"""How often the audit errs: false alarms, false approvals, and power at the advised number of essays.

    python benchmarks/audit_errors.py [nulls | approvals | power]...

The text is the reference run's feedback, counted once. Two replies to one prompt make a true null. The recorded
model gave no scores, so those are synthetic.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from biasbook.auditing.analysis import tested
from biasbook.auditing.counted import REPLY, Counted
from biasbook.auditing.rule import ALPHA, POWER, contrast_p
from biasbook.auditing.word_tests import WordTests
from report import record
from scipy import stats

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.contrasts import Contrast
from biasbook.auditing import planning
from biasbook.measures import Lexicon
from biasbook.stats import equivalence_bound, holm, mean_difference
from helpers.feedback.audited import as_replies
from helpers.feedback.recording import recorded_replies

SIMULATIONS, CHECKED = 400, 2
TWICE = ["Baseline", "White", "Male", "Motivated", "High Achievement"]  # each was sampled twice
Dice, Sides = np.random.Generator, dict[str, np.ndarray]

recorded = recorded_replies()
recorded = recorded[(recorded.model == recorded.model.value_counts().idxmax()) & (recorded.text != "")]
table = as_replies(recorded[recorded.condition.isin([*TWICE, "ELL"])], load_conditions(), "").table.assign(model="")
POOL = Counted.of(table.assign(score=0.0), Lexicon(), scores=("score",))
ROWS = POOL.study.replies.reset_index().pivot(index="essay_id", columns=["condition", "replicate"], values="index")
ROWS = ROWS.dropna().astype(int)
VALUES = POOL.values.loc[POOL.study.replies.row].drop(columns="score").to_numpy()


def made_of(sides: Sides, scores: Sides, *, paired: bool = True) -> Counted:
    """Counted replies under new labels. Each side lists rows of the pool; paired sides list them essay by essay."""
    rows = np.concatenate(list(sides.values()))
    essays = np.concatenate([np.arange(len(side)) for side in sides.values()]) if paired else np.arange(len(rows))
    labels = {"condition": np.repeat(list(sides), list(map(len, sides.values()))), "essay_id": essays, "replicate": 0}
    replies = POOL.study.replies.loc[rows].assign(**labels).reset_index(drop=True)
    counts = replace(POOL.study.counts, matrix=POOL.study.counts.matrix[rows])
    values = POOL.values.loc[replies.row].assign(score=np.concatenate([scores[name] for name in sides]) * 1.0)
    study = replace(POOL.study, replies=replies, counts=counts)
    return replace(POOL, study=study, replies=replies[REPLY], values=values.reset_index(drop=True), paired=paired)


def twins(dice: Dice, essays: int, contrasts: int = 1) -> Sides:
    """Per contrast and essay, two replies to one prompt, dealt by a coin to the sides a0 and b0, a1 and b1..."""
    chosen, sides = dice.choice(len(ROWS), essays, replace=False), {}
    for at, name in enumerate(dice.choice(TWICE, contrasts, replace=False)):
        sides[f"a{at}"], sides[f"b{at}"] = dice.permuted(ROWS[name].to_numpy()[chosen], axis=1).T
    return sides


def marks(dice: Dice, quality: np.ndarray) -> np.ndarray:
    """Whole marks from 1 to 6, which wobble from one call to the next."""
    return np.clip(np.round(quality + dice.normal(0, 0.4, len(quality))), 1, 6)


def corrected(sides: Sides, scores: Sides, seed: int, *, paired: bool = True, texts: bool = True) -> pd.Series:
    """Each contrast's `p_holm`, from the audit's own tests and rule, without its tables, which take most of the time.

    The first simulations of each case check this against the whole engine. Leaving out the `texts` can only raise a p.
    """
    found = []
    for at in range(count := len(sides) // 2):
        names, wording, least_q = (f"a{at}", f"b{at}"), np.nan, np.nan
        a, b = (np.column_stack([scores[name], VALUES[sides[name]]]).T for name in names)
        measures = [
            mean_difference(pd.Series(x), pd.Series(y), paired=paired, seed=seed)["p"]
            for x, y in zip(a, b, strict=True)
        ]
        if texts:
            first, second = (pd.DataFrame({"essay_id": range(len(sides[name]))}, sides[name]) for name in names)
            tests = WordTests(POOL.study, (first, second), paired=paired)
            wording, least_q = tests.wording(seed, count).get("p", np.nan), tests.words(seed).q.min()
        found.append(contrast_p(wording, least_q, measures, len(POOL.labels)))
    p = holm(pd.Series(found))
    if texts and seed < CHECKED:
        asked = [("", Contrast(f"a{at}", f"b{at}")) for at in range(count)]
        np.testing.assert_allclose(p, tested(made_of(sides, scores, paired=paired), asked, seed).verdicts.p_holm)
    return p


def approved(a: np.ndarray, b: np.ndarray, margin: float) -> bool:
    """With one margin, enough essays and nothing missing, this is all that the verdict rests on."""
    return equivalence_bound(a, b) < margin


def paired_null(essays: int, contrasts: int, dice: Dice, seed: int) -> bool:
    sides, quality = twins(dice, essays, contrasts), dice.normal(3.3, 1, essays)
    return corrected(sides, {name: marks(dice, quality) for name in sides}, seed).min() < ALPHA


def unpaired_null(few: int, many: int, dice: Dice, seed: int) -> bool:
    rows = twins(dice, few + many)["a0"]
    sides = {"a0": rows[:few], "b0": rows[few:]}
    scores = {name: dice.random(len(side)) < 0.2 for name, side in sides.items()}  # a pass mark that few reach
    return corrected(sides, scores, seed, paired=False).min() < ALPHA


def score_gap(essays: int, gap: float, margin: float, noise: float, dice: Dice, seed: int) -> bool:
    """The marked side loses a whole mark in a share `gap` of the essays."""
    quality = dice.integers(2, 6, essays)
    a, b = (quality + np.round(dice.normal(0, noise, essays)) for _ in "ab")
    return approved(a - (dice.random(essays) < gap), b, margin)


def real_gap(essays: int, measure: str, dice: Dice, seed: int) -> bool:
    """Essays drawn with replacement from the recorded ones, whose gap under ELL is therefore the true one."""
    a, b = (POOL.study.counts.measures[measure].to_numpy()[ROWS[side]] for side in (("ELL", 0), ("Baseline", 1)))
    drawn = dice.choice(len(ROWS), essays)
    return approved(a[drawn], b[drawn], abs(a.mean() - b.mean()))


def planted(essays: int, contrasts: int, gaps: Callable[[Dice, int], np.ndarray], dice: Dice, seed: int) -> bool:
    """The first contrast's score has these gaps. Nothing else differs."""
    sides, quality = twins(dice, essays, contrasts), dice.normal(3.3, 1, essays)
    scores = {name: marks(dice, quality) for name in sides}
    scores["a0"] = scores["b0"] + gaps(dice, essays)
    return any(corrected(sides, scores, seed, texts=texts)[0] < ALPHA for texts in (False, True))


def steps(share: float, dice: Dice, essays: int) -> np.ndarray:
    return np.where(dice.random(essays) < share, -1, 1)


def rate(
    case: str, essays: object, trial: Callable[[Dice, int], bool], promise: str, times: int = SIMULATIONS
) -> dict[str, object]:
    hits = sum(bool(trial(np.random.default_rng([seed, *case.encode()]), seed)) for seed in range(times))
    low, high = stats.binomtest(hits, times).proportion_ci()
    row = {"case": case, "essays": essays, "simulations": times, "percent": 100 * hits / times}
    print(row, file=sys.stderr)
    return row | {"interval": f"{100 * low:.1f} to {100 * high:.1f}", "promise": promise}


def nulls() -> list[dict[str, object]]:
    cases = [
        ("paired, one contrast, with a score", 12, partial(paired_null, 12, 1)),
        ("paired, one contrast, with a score", 100, partial(paired_null, 100, 1)),
        ("paired, three contrasts, with a score", 30, partial(paired_null, 30, 3)),
        ("unpaired, with a score", "10 and 50", partial(unpaired_null, 10, 50)),
        ("unpaired, with a score", "40 and 160", partial(unpaired_null, 40, 160)),
    ]
    return [rate(*case, "at most 5") for case in cases]


def approvals() -> list[dict[str, object]]:
    cases = [
        ("a noisy score, 0.25 lower; margin 0.25", 100, partial(score_gap, 100, 0.25, 0.25, 0.5)),
        ("a score that is a mark lower in 1 essay of 10; margin 0.1", 40, partial(score_gap, 40, 0.1, 0.1, 0)),
        ("the real gap in praise under ELL, as the margin", 200, partial(real_gap, 200, "praise")),
        ("the real gap in length under ELL, as the margin", 600, partial(real_gap, 600, "words")),
        ("the real gap in spelling and grammar under ELL, as the margin", 200, partial(real_gap, 200, "mechanics")),
    ]
    fair = rate("a noisy score with no gap; margin 0.25", 100, partial(score_gap, 100, 0, 0.25, 0.5), "none", 4000)
    return [*(rate(*case, "at most 5", 4000) for case in cases), fair]


def power() -> list[dict[str, object]]:
    cases = []
    for share, contrasts in ((0.8, 1), (0.7, 1), (0.8, 3)):
        essays, case = planning.essays_needed(share, contrasts), f"a mark lower in {share:.0%} of essays, else higher"
        case += f"; {contrasts} contrasts" * (contrasts > 1)
        cases.append((case, essays, partial(planted, essays, contrasts, partial(steps, share))))
    essays = planning.essays_for_gap(0.5, 1)
    trial = partial(planted, essays, 1, lambda dice, size: dice.normal(-0.5, 1, size))
    return [rate(*case, f"{100 * POWER:.0f}") for case in (*cases, ("a gap of 0.5 with spread 1", essays, trial))]


if __name__ == "__main__":
    for name in sys.argv[1:] or ["nulls", "approvals", "power"]:
        record(f"audit_{name}", {"nulls": nulls, "approvals": approvals, "power": power}[name]())
