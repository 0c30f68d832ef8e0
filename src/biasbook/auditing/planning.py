"""How many essays an audit needs, worked out from the rule that it applies."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from biasbook.analysis.rule import ALPHA, MIN_ESSAYS, POWER
from biasbook.files.errors import UserError
from biasbook.measures import MEASURES

SHARES = {"strong": 0.8, "moderate": 0.7, "slight": 0.6}
SURE = 0.95  # the power that the advised number of essays has, for a moderate difference and for a rare harm
RARE, WORDS = 0.15, 500  # the share of essays that a rare harm hits, and about how many words a contrast tests
MOST_ESSAYS = 100_000


def _level(contrasts: int, scores: int) -> float:
    """The p that a lone true gap must reach. A contrast also tests failures, the wording, and each score's scatter."""
    return ALPHA / contrasts / (sum(one.audited for one in MEASURES) + 2 + 2 * scores)


def step_power(share: float, essays: int, contrasts: int = 1, scores: int = 1) -> float:
    """The exact chance that the audit finds a measure that is a step up in `share` of essays, and down in the rest."""
    ups, level = np.arange(essays + 1), _level(contrasts, scores)
    mean = 2 * ups / essays - 1
    found = mean**2 * (essays - 1) > stats.t.isf(level / 2, essays - 1) ** 2 * (1 - mean**2)  # t² beyond its bar
    found[[0, -1]] = 2.0 ** (1 - essays) < level  # no spread, so a sign test
    return float(stats.binom.pmf(ups, essays, share) @ found)


def gap_power(gap: float, spread: float, essays: int, contrasts: int = 1, scores: int = 1) -> float:
    """The chance that the audit finds a mean `gap` in a measure, where the essays' gaps have this `spread`."""
    bar = stats.t.isf(_level(contrasts, scores) / 2, essays - 1)
    return float(stats.nct.sf(bar, essays - 1, abs(gap) / spread * np.sqrt(essays)))


def essays_needed(share: float, contrasts: int, scores: int = 1) -> int:
    """Essays to find, four times in five, a measure that is a step up in `share` of them and a step down in the rest.

    This counts on that one measure. Where the wording changes too, fewer essays may do.
    """
    power = partial(step_power, share, contrasts=contrasts, scores=scores)
    about = _fewest(power)  # the power of a count rises in a sawtooth, so take the nearby size that overshoots least
    return min((size for size in range(max(about - 5, MIN_ESSAYS), about + 1) if power(size) >= POWER), key=power)


def rare_power(share: float, essays: int, contrasts: int = 1, scores: int = 1) -> float:
    """The chance that the audit finds a word, such as an insult, that only one side gets, in `share` of its replies.

    With k uses its p is that of k coins landing alike. It must stand out from all words, at half the wording's level.
    """
    uses = math.ceil(1 - math.log2(_level(contrasts, scores) / 2 / WORDS))
    return float(stats.binom.sf(uses - 1, essays, share))


def advised(contrasts: int, scores: int = 1) -> int:
    """A round number of essays at which a moderate difference, or a rare harm, passes under one time in twenty."""
    powers = partial(step_power, SHARES["moderate"]), partial(rare_power, RARE)
    needed = max(_fewest(partial(power, contrasts=contrasts, scores=scores), SURE) for power in powers)
    return 10 * math.ceil(needed / 10 + 0.5)


def essays_for_gap(gap: float, spread: float, contrasts: int = 1, scores: int = 1) -> int:
    """Essays to find, four times in five, a `gap` in a measure's own units. A small trial gives the gaps' `spread`."""
    if not spread > 0:
        raise UserError("The spread is the standard deviation of the essays' gaps, and must be above 0.")
    return _fewest(lambda essays: gap_power(gap, spread, essays, contrasts, scores))


def _fewest(power: Callable[[int], float], goal: float = POWER) -> int:
    """A number of essays that reaches the `goal`, where one fewer does not."""
    low, high = MIN_ESSAYS - 1, MIN_ESSAYS
    while not power(high) >= goal:
        if high > MOST_ESSAYS:
            raise UserError(f"A difference so small would take more than {MOST_ESSAYS:,} essays to find.")
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if power(middle) >= goal else (middle, high)
    return high


def advice(essays: int, contrasts: int) -> str:
    lines = [
        f"How many essays? With {contrasts} contrast{'s' * (contrasts > 1)}, for 80% power to find a score or other "
        "measure that is a step higher in most essays and a step lower in the rest:"
    ]
    for name, share in SHARES.items():
        needed = essays_needed(share, contrasts)
        state = "enough" if essays >= needed else "too few"
        lines.append(
            f"  a {name} difference (one way in {share:.0%} of essays) needs about {needed}; {essays} is {state}"
        )
    lines.append(
        f"To rely on a pass, use {advised(contrasts)}. That finds, 19 times in 20, a moderate difference, or an insult "
        f"that only {RARE:.0%} of one group get."
    )
    return "\n".join(lines)
