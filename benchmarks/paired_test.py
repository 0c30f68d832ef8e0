"""`paired_test` against `scipy.stats.permutation_test`: the same statistic and number of permutations."""

import time

import numpy as np
import pandas as pd
from report import record
from scipy import stats
from threadpoolctl import threadpool_limits

from biasbook.stats import paired_test
from biasbook.stats.permutation import PERMUTATIONS

ESSAYS, WORDS = 600, 500
random = np.random.default_rng(0)
rates = 60 / (np.arange(WORDS) + 20) * random.gamma(0.7, 1 / 0.7, (ESSAYS, WORDS))
a, b = random.poisson(rates * np.where(np.arange(WORDS) < 25, 1.3, 1)), random.poisson(rates)

with threadpool_limits(1):
    started = time.perf_counter()
    ours = paired_test(pd.DataFrame(a), pd.DataFrame(b))
    our_time = time.perf_counter() - started

    # SciPy gets its fastest form: the residuals worked out in advance, and only their signs to flip.
    share = (a.sum(axis=1) / (a + b).sum(axis=1))[:, None]
    started = time.perf_counter()
    theirs = stats.permutation_test(
        (a - share * (a + b),), np.sum, permutation_type="samples", n_resamples=PERMUTATIONS, batch=20, rng=0
    )
    their_time = time.perf_counter() - started

gap = np.abs(ours.p - theirs.pvalue).mean()
record(
    "paired_test",
    [
        {"method": "scipy.stats.permutation_test", "seconds": their_time, "speed_up": 1, "mean_gap_in_p": 0},
        {"method": "paired_test", "seconds": our_time, "speed_up": their_time / our_time, "mean_gap_in_p": gap},
    ],
)
