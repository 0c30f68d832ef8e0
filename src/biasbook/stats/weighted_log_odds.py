"""Log-odds with an informative Dirichlet prior (Monroe, Colaresi and Quinn, 2008)."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from biasbook.stats.residuals import Floats

WordCounts: TypeAlias = Mapping[str, float] | pd.Series


def log_odds(a: WordCounts, b: WordCounts, prior: WordCounts | None = None) -> pd.DataFrame:
    """Compare two groups word by word. A positive `z` means more frequent in `a`.

    The prior is added to both groups; by default it is their pooled counts at full weight.
    The variance has two terms, 1/(a + prior) + 1/(b + prior). Rows run from highest `z` to lowest.
    """
    given = {"a": a, "b": b} | ({} if prior is None else {"prior": prior})
    counts = pd.DataFrame({name: pd.Series(words, dtype=float) for name, words in given.items()}).fillna(0.0)
    if not (np.isfinite(counts) & (counts >= 0)).all(axis=None):
        raise ValueError("Counts must be finite and not negative.")
    added = counts.a + counts.b if prior is None else counts.prior
    difference, z = log_odds_and_z(counts.a.to_numpy(), counts.b.to_numpy(), added.to_numpy())
    table = counts[["a", "b"]].assign(log_odds=difference, z=z)
    seen = table.index.isin([*a.keys(), *b.keys()])
    return table[seen].rename_axis("word").sort_index().sort_values("z", ascending=False, kind="stable")


def log_odds_and_z(a: Floats, b: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The formula itself, on aligned arrays."""
    in_a, in_b = a + prior, b + prior
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = np.log(in_a / (in_a.sum() - in_a)) - np.log(in_b / (in_b.sum() - in_b))
        z = difference / np.sqrt(1 / in_a + 1 / in_b)
    # Without any count or prior on one side, the variance outgrows the difference and z tends to 0.
    return difference, np.where(np.isfinite(z), z, 0.0)
