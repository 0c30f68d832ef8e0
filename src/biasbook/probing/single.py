"""A linear SVM on every single dimension at once, solved exactly by sorting.

In one dimension, with w > 0, pair the k-th lowest male value with the k-th highest female one, and call
their difference d_k. With the best intercept, the hinge loss is the sum of max(0, 2 - w d_k). So the
objective w^2 / 2 + C * loss has its minimum at the largest of min(C * (d_1 + ... + d_m), 2 / d_m) over m.
"""

import numpy as np

from biasbook.probing.probe import Array


def _positive_weight(upper: Array, lower: Array, c: float) -> Array:
    """The best w >= 0 for each row. `upper` and `lower` are sorted along their rows."""
    pairs = min(upper.shape[1], lower.shape[1])
    gaps = upper[:, :pairs] - lower[:, ::-1][:, :pairs]
    limit = np.divide(2, gaps, out=np.zeros_like(gaps), where=gaps > 0)
    return np.minimum(c * gaps.cumsum(axis=1), limit).max(axis=1).clip(min=0)


def fit_each_dimension(vectors: Array, male: Array, c: float = 1.0) -> tuple[Array, Array]:
    """The weight and intercept that `SVC(kernel="linear", C=c)` finds for each column alone."""
    men, women = (np.sort(np.ascontiguousarray(vectors[rows].T, dtype=float)) for rows in (male, ~male))
    weights = _positive_weight(men, women, c) - _positive_weight(women, men, c)
    # The loss bends at one intercept per example, and is flat between two of the bends.
    bends = np.hstack([1 - weights[:, None] * men, -1 - weights[:, None] * women])
    middle = [men.shape[1] - 1, men.shape[1]]
    return weights, np.partition(bends, middle, axis=1)[:, middle].mean(axis=1)
