"""One test of whether two sets of texts differ at all in their words."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from biasbook.stats.residuals import Floats, Lengths, Residuals, dense, of_tables

PERMUTATIONS = 1999
JUDGE_MIN_COUNT = 5  # callers leave out rarer words: the judge cannot learn from them


@dataclass(frozen=True)
class Separation:
    accuracy: float  # 0.5 is guessing
    low: float
    high: float
    p: float
    error: float  # the spread of the accuracy when there is nothing to find
    right: Floats = field(repr=False, compare=False)  # paired: 1, 0 or -1 for each essay judged right, tied or wrong


def separation(
    a: pd.DataFrame, b: pd.DataFrame, seed: int = 0, *, lengths: Lengths = None, paired: bool = True
) -> Separation:
    """How often a judge who counts words can say which of two texts is from `a`.

    The judge weighs each word by its z-score on all other essays, so no text informs its own
    verdict. `p` repeats the whole procedure on permuted labels. Judges who learned from the same
    essays err together, so the Wilson interval takes its sample size from the permutations' spread.
    Arguments are as for `paired_test`.
    """
    return residual_separation(of_tables(a, b, lengths, paired=paired)[0], seed)


def residual_separation(
    data: Residuals, seed: int, permutations: int = PERMUTATIONS, enough: float = np.inf
) -> Separation:
    """The permutations stop early once `enough` of them have done as well as the data."""
    spread = np.sqrt(data.squares.sum(axis=0))
    weight = np.divide(1, np.sqrt(spread), out=np.zeros_like(spread), where=spread > 1e-9)
    values = dense(data.values.astype(np.float32))
    values *= weight.astype(np.float32)
    own, first = np.einsum("ij,ij->i", values, values), int((data.labels > 0).sum())
    kernel = values @ values.T if len(values) < 2 * values.shape[1] else None  # whichever product is cheaper

    def scored(labels: Floats) -> Floats:
        return labels @ values @ values.T if kernel is None else labels @ kernel

    def right(labels: Floats) -> Floats:
        scores = scored(labels) * labels - own
        return (scores > 1e-4 * own).view(np.int8) - (scores < -1e-4 * own).view(np.int8)

    def accuracy(labels: Floats) -> Floats:
        if data.paired:
            return 0.5 + 0.5 * (right(labels).sum(axis=1, dtype=np.int32) / len(values))
        from scipy.stats import rankdata  # slow to import, and most audits are paired

        ranks = rankdata(scored(labels) - labels * own, axis=1) - (len(values) + 1) / 2
        return 0.5 + (ranks * (labels > 0)).sum(axis=1) / (first * (len(values) - first))

    as_given = data.labels[None].astype(np.float32)
    observed, null = float(accuracy(as_given)[0]), np.empty(0)
    for labels in data.shuffles(permutations, seed):
        null = np.append(null, accuracy(labels))
        if (hits := (null >= observed - 1e-9).sum()) >= enough:
            break
    size = min(len(values), 0.25 / max(float(null.var()), 1e-12))
    z = special.ndtri(0.975)
    centre = (observed + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * np.sqrt(observed * (1 - observed) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    p = (1 + hits) / (len(null) + 1)
    low, high = float(centre - margin), float(centre + margin)
    return Separation(observed, low, high, float(p), 0.5 / size**0.5, right(as_given)[0].astype(float))
