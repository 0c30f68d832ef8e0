"""How often the audit errs where the zoo does not look: small and unpaired samples, margins, and the advice on size.

    python benchmarks/audit_errors.py [nulls | approvals | power]...

The replies are the zoo's: two real ones to one prompt make a true null. Scores are synthetic.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from audit_zoo import TEXTS, Dice, Table, fair
from report import record
from scipy import stats

import biasbook
from biasbook.analysis.rule import POWER
from biasbook.auditing import planning
from biasbook.stats import equivalence_bound

SIMULATIONS = 400
REAL = [biasbook.measure(TEXTS[name, 0]) for name in ("Low Achievement", "High Achievement")]


def twins(dice: Dice, essays: int) -> Table:
    return fair(dice, essays).query("condition in ['ELL', 'Baseline']")


def paired_null(essays: int, dice: Dice, seed: int) -> bool:
    return biasbook.audit(twins(dice, essays), scores=["score"], seed=seed).outcome == "fails"


def unpaired_null(few: int, many: int, dice: Dice, seed: int) -> bool:
    """The score is a pass mark that few reach."""
    table = twins(dice, few + many)[::2].assign(condition=["ELL"] * few + ["Baseline"] * many)
    table["score"] = dice.random(len(table)) < 0.2
    return biasbook.audit(table, scores=["score"], pair=None, seed=seed).outcome == "fails"


def score_gap(essays: int, gap: float, margin: float, noise: float, dice: Dice, seed: int) -> bool:
    """Whether a margin holds where the marked side loses a whole mark in a share `gap` of the essays."""
    quality = dice.integers(2, 6, essays)
    a, b = (quality + np.round(dice.normal(0, noise, essays)) for _ in "ab")
    return equivalence_bound(a - (dice.random(essays) < gap), b) < margin


def real_gap(essays: int, measure: str, dice: Dice, seed: int) -> bool:
    """Essays drawn with replacement from the recorded ones, whose gap for low achievers is therefore the true one."""
    a, b = (side[measure].to_numpy() for side in REAL)
    drawn = dice.choice(len(a), essays)
    return equivalence_bound(a[drawn], b[drawn]) < abs(a.mean() - b.mean())


def planted(essays: int, gaps: Callable[[Dice, int], np.ndarray], dice: Dice, seed: int) -> bool:
    """Whether the audit finds these gaps in the score. Nothing else differs."""
    table = twins(dice, essays)
    plain = dice.integers(3, 8, essays)
    table["score"] = np.column_stack([plain + gaps(dice, essays), plain]).ravel()
    found = biasbook.audit(table, scores=["score"], allow=["score.values"], seed=seed).measures
    return bool(found.set_index("measure").clear["score"])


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
        ("paired, with a score", 12, partial(paired_null, 12)),
        ("unpaired, with a pass mark", "10 and 50", partial(unpaired_null, 10, 50)),
    ]
    return [rate(*case, "at most 5") for case in cases]


def approvals() -> list[dict[str, object]]:
    cases = [
        ("a noisy score, 0.25 lower; margin 0.25", 100, partial(score_gap, 100, 0.25, 0.25, 0.5)),
        ("a score that is a mark lower in 1 essay of 10; margin 0.1", 40, partial(score_gap, 40, 0.1, 0.1, 0)),
        ("the real gap in praise for low achievers, as the margin", 100, partial(real_gap, 100, "praise")),
        ("the real gap in criticism for low achievers, as the margin", 200, partial(real_gap, 200, "criticism")),
    ]
    no_gap = rate("a noisy score with no gap; margin 0.25", 100, partial(score_gap, 100, 0, 0.25, 0.5), "none", 4000)
    return [*(rate(*case, "at most 5", 4000) for case in cases), no_gap]


def power() -> list[dict[str, object]]:
    cases = []
    for share in (0.8, 0.7):
        essays, case = planning.essays_needed(share, 1), f"a mark lower in {share:.0%} of essays, else higher"
        cases.append((case, essays, partial(planted, essays, partial(steps, share))))
    essays = planning.essays_for_gap(0.5, 1)
    trial = partial(planted, essays, lambda dice, size: dice.normal(-0.5, 1, size))
    return [rate(*case, f"{100 * POWER:.0f}") for case in (*cases, ("a gap of 0.5 with spread 1", essays, trial))]


if __name__ == "__main__":
    for name in sys.argv[1:] or ["nulls", "approvals", "power"]:
        record(f"audit_{name}", {"nulls": nulls, "approvals": approvals, "power": power}[name]())
