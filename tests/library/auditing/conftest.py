import numpy as np
import pandas as pd
import pytest

VOCABULARY = np.array([a + b + c for a in "bdfgklmp" for b in ("aa", "ee", "oo", "uu") for c in "klmnp"])


@pytest.fixture
def replies():
    """Make feedback that ignores the condition. Words are bursty, and each essay has its own favourites."""

    def make(essays=40, conditions=("Baseline", "ELL"), seed=0):
        random, rows = np.random.default_rng(seed), []
        common = 1 / np.arange(1, len(VOCABULARY) + 1)
        for essay in range(essays):
            favourites, size = random.dirichlet(20 * common), random.integers(20, 50)
            for condition in conditions:
                chances = random.dirichlet(60 * favourites + 1e-3)
                words = random.choice(VOCABULARY, size + random.integers(20), p=chances)
                rows.append(
                    (f"{essay:03}", condition, " ".join(words) + random.choice([".", ". Great.", ".\nCommas."]))
                )
        return pd.DataFrame(rows, columns=["essay_id", "condition", "feedback"])

    return make
