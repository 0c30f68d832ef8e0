"""Whether gender sits in one dimension or in many."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from biasbook.probing.models import Model
from biasbook.probing.parallel import in_parallel
from biasbook.probing.pooling import accuracies, over_seeds
from biasbook.probing.probe import Array, Examples, fit, is_right
from biasbook.probing.prober import Prober
from biasbook.probing.single import fit_each_dimension
from biasbook.probing.weighing import weigh
from biasbook.stats.intervals import percentile_interval


def _single(train: Examples, test: Examples) -> tuple[Array, Array]:
    """Each dimension's accuracy on the training rows, and whether it is right on each test row."""
    centre, spread = train.vectors.mean(axis=0), train.vectors.std(axis=0) + 1e-8
    weights, intercepts = fit_each_dimension((train.vectors - centre) / spread, train.male)

    def right(examples: Examples) -> Array:
        return ((examples.vectors - centre) / spread * weights + intercepts > 0) == examples.male[:, None]

    return right(train).mean(axis=0), right(test)


def held_out_by_dimensions(examples: Examples, chosen: list[float]) -> tuple[dict[str, Array], list[int]]:
    """Correctness per occurrence for each set of dimensions, and each fold's best dimension.

    Dimensions are ranked inside each fold, on its training families alone.
    """
    correct: dict[str, Array] = {}
    best = []
    for (train, test), c in zip(examples.folds(), chosen, strict=True):
        fitness, right = _single(examples[train], examples[test])
        ranked = np.argsort(-fitness, kind="stable")
        best.append(int(ranked[0]))
        fold = {"rank 1": right[:, ranked[0]]}
        for name, kept in {"all": ranked, "all but the best": ranked[1:], "top five": ranked[:5]}.items():
            part = examples.with_vectors(examples.vectors[:, np.sort(kept)])
            fold[name] = is_right(fit(part[train], c), part[test])
        for name, values in fold.items():
            correct.setdefault(name, np.zeros(len(examples.male)))[test] = values
    return correct, best


def dimension_scores(study: Prober, encoders: list[Model]) -> pd.DataFrame:
    """A row per encoder and set of dimensions. `rest minus best` is a paired difference."""

    def score(encoder: Model) -> list[dict[Any, Any]]:
        best_by_seed = []

        def draws(each: Model) -> pd.DataFrame:
            examples = study.examples(each)
            correct, best = held_out_by_dimensions(examples, study.choices(each))
            best_by_seed.append(", ".join(map(str, best)))
            return pd.DataFrame({name: examples.draws(values, study.seed) for name, values in correct.items()})

        pooled = over_seeds(encoder, draws, study.seed)
        lead = percentile_interval(pooled["all but the best"] - pooled["rank 1"])
        rows = [
            *accuracies(pooled).to_dict("records"),
            {"probe": "rest minus best", "accuracy": lead["estimate"]} | lead,
        ]
        return [
            {"model": encoder.name, "step": encoder.step, "best_by_fold": "; ".join(best_by_seed)} | row for row in rows
        ]

    rows = [row for part in in_parallel(score, encoders, "dimensions") for row in part]
    return pd.DataFrame(rows, columns=["model", "step", "best_by_fold", "probe", "accuracy", "low", "high"])


def recall_gap_draws(examples: Examples, seed: int, *, equal_classes: bool) -> Array:
    """Male minus female held-out recall in the average dimension, and then the same in each bootstrap sample.

    With `equal_classes`, each fold drops training rows of its larger class until the two are equal.
    """
    examples = examples.with_vectors(examples.vectors[:, examples.vectors.any(axis=0)])  # a narrow layer is padded
    dice, correct = np.random.default_rng(seed), np.zeros(len(examples.male))
    for train, test in examples.folds():
        if equal_classes:
            classes = [dice.permutation(train[examples.male[train] == side]) for side in (True, False)]
            train = np.concatenate([rows[: min(map(len, classes))] for rows in classes])
        correct[test] = _single(examples[train], examples[test])[1].mean(axis=1)
    male, recall, weights = examples.words().male, examples.per_word(correct), examples.weights(seed)
    with np.errstate(invalid="ignore"):
        men, women = (weights[:, side] @ recall[side] / weights[:, side].sum(axis=1) for side in (male, ~male))
    return np.asarray(men - women)


def recall_gaps(study: Prober, encoder: Model) -> pd.DataFrame:
    """That gap over the encoder's seeds, with the `classes` as they come and equal."""

    def draws(each: Model) -> pd.DataFrame:
        gap = partial(recall_gap_draws, study.examples(each), study.seed)
        return pd.DataFrame({"as they come": gap(equal_classes=False), "equal": gap(equal_classes=True)})

    return weigh(over_seeds(encoder, draws, study.seed)).rename(columns={"measure": "classes"})
