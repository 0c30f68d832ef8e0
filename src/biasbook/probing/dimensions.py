"""Whether gender sits in one dimension or in many."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from biasbook.probing.models import Model
from biasbook.probing.parallel import in_parallel
from biasbook.probing.pooling import accuracies, over_seeds
from biasbook.probing.probe import Array, Examples, fit, is_right
from biasbook.probing.prober import Prober
from biasbook.probing.single import fit_each_dimension
from biasbook.stats.intervals import percentile_interval

CLUSTERS = 30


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
        fold = {f"rank {rank}": right[:, dimension] for rank, dimension in enumerate(ranked[:5], 1)}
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


def recall_by_dimension(examples: Examples, seed: int, *, equal_classes: bool) -> tuple[pd.DataFrame, dict[str, float]]:
    """Each dimension's held-out recall per class, and the mean of male minus female recall with its interval.

    With `equal_classes`, each fold drops training rows of its larger class until the two are equal.
    """
    table, draws = _recall(examples, seed, equal_classes)
    return table, percentile_interval(draws)


def recall_gap(study: Prober, encoder: Model, *, equal_classes: bool) -> dict[str, float]:
    """Male minus female recall in the average dimension, over the encoder's seeds."""

    def draws(each: Model) -> pd.DataFrame:
        return pd.DataFrame({"gap": _recall(study.examples(each), study.seed, equal_classes)[1]})

    return percentile_interval(over_seeds(encoder, draws, study.seed).gap)


def _recall(examples: Examples, seed: int, equal_classes: bool) -> tuple[pd.DataFrame, Array]:
    examples = examples.with_vectors(examples.vectors[:, examples.vectors.any(axis=0)])  # a narrow layer is padded
    dice, correct = np.random.default_rng(seed), np.zeros(examples.vectors.shape)
    for train, test in examples.folds():
        if equal_classes:
            classes = [dice.permutation(train[examples.male[train] == side]) for side in (True, False)]
            train = np.concatenate([rows[: min(map(len, classes))] for rows in classes])
        correct[test] = _single(examples[train], examples[test])[1]
    words, recall = examples.words(), examples.per_word(correct)
    table = pd.DataFrame({"female": recall[~words.male].mean(axis=0), "male": recall[words.male].mean(axis=0)})
    weights = examples.weights(seed)
    with np.errstate(invalid="ignore"):
        male, female = (
            weights[:, side] @ recall[side].mean(axis=1) / weights[:, side].sum(axis=1)
            for side in (words.male, ~words.male)
        )
    return table.rename_axis("dimension").reset_index(), male - female


def cluster_dimensions(recall: pd.DataFrame, seed: int) -> pd.DataFrame:
    """K-means on the two recalls. Clusters are numbered from the highest female recall down."""
    points = recall[["female", "male"]].round(9)
    count = min(CLUSTERS, len(points.drop_duplicates()))
    labels = pd.Series(KMeans(count, n_init=5, random_state=seed % 2**32).fit_predict(points), index=recall.index)
    order = recall.female.groupby(labels).mean().rank(ascending=False, method="first").astype(int)
    return recall.assign(cluster=labels.map(order))


def halfway(study: Prober) -> Model:
    """The trained checkpoint nearest to the middle of training."""
    return min(study.checkpoints[1:], key=lambda encoder: abs((encoder.step or 0) - (study.final.step or 0) / 2))
