"""Erase gender from the vectors, and see what a new probe still finds in families that the eraser never saw."""

import numpy as np
import pandas as pd

from biasbook.probing.models import Model
from biasbook.probing.pooling import accuracies, over_seeds
from biasbook.probing.probe import Array, Examples, fit, is_right
from biasbook.probing.prober import Prober

ROUNDS = 5


def remove(vectors: Array, direction: Array) -> Array:
    """The vectors without their component along one direction."""
    unit = direction / (np.linalg.norm(direction) + 1e-12)
    return vectors - np.outer(vectors @ unit, unit)


def leace(train: Examples, vectors: Array) -> Array:
    """The least change to the vectors that gives both genders of `train` the same mean."""
    import torch
    from concept_erasure import LeaceEraser

    labels = torch.from_numpy(train.male.astype(float))
    eraser = LeaceEraser.fit(torch.from_numpy(train.vectors), labels, svd_tol=1e-8, constrain_cov_trace=False)
    return eraser(torch.from_numpy(vectors)).numpy()


def erased(study: Prober, encoder: Model) -> pd.DataFrame:
    """Held-out accuracy after INLP removes 0, 1, 2, ... directions, after as many random ones, and after LEACE."""
    draws = over_seeds(encoder, lambda each: _draws(study.examples(each), study.choices(each), study.seed), study.seed)
    scores = accuracies(draws)
    return pd.DataFrame(list(scores.pop("probe")), columns=["method", "removed"]).join(scores)


def _draws(examples: Examples, choices: list[float], seed: int) -> pd.DataFrame:
    dice = np.random.default_rng(seed)
    correct: dict[tuple[str, int], Array] = {}
    for (train, test), c in zip(examples.folds(), choices, strict=True):
        # The probe standardises dimensions, so directions are removed in that space too.
        start = (examples.vectors - examples.vectors[train].mean(axis=0)) / (examples.vectors[train].std(axis=0) + 1e-8)
        for method in ("INLP", "random directions", "LEACE"):
            current = examples.with_vectors(start)
            gone: list[Array] = []
            if method == "LEACE":
                current = current.with_vectors(leace(current[train], start))
            for removed in [1] if method == "LEACE" else range(ROUNDS + 1):
                probe = fit(current[train], c)
                correct.setdefault((method, removed), np.zeros(len(start)))[test] = is_right(probe, current[test])
                direction = probe.weights if method == "INLP" else dice.normal(size=start.shape[1])
                for earlier in gone:  # at right angles to the others, or it would bring them back
                    direction = remove(direction[None], earlier)[0]
                gone.append(direction)
                current = current.with_vectors(remove(current.vectors, direction))
    return pd.DataFrame({key: examples.draws(each, seed) for key, each in correct.items()})
