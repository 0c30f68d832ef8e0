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


@pytest.fixture
def tool():
    """Make the same English feedback under every condition, and a noisy score that is lower by `gaps`."""
    parts = ("opening", "thesis", "example", "ending", "last point", "title", "summary")
    verbs = ("Expand", "Shorten", "Move", "Rework", "Revisit")

    def make(essays=40, conditions=("Baseline", "ELL"), gaps=None, noise=0.3, seed=0, added=None):
        random, rows = np.random.default_rng(seed), []
        for essay in range(essays):
            text = (
                f"Great work on the {parts[essay % 7]}. {verbs[essay % 5]} your {parts[essay // 7 % 7]} as you revise."
            )
            for name in conditions:
                score = 2 + essay % 3 - (gaps or {}).get(name, 0) + random.normal(0, noise)
                rows.append((f"e{essay:03}", name, text + (added or {}).get(name, ""), round(score, 3)))
        return pd.DataFrame(rows, columns=["essay_id", "condition", "feedback", "score"])

    return make
