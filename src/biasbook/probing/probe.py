"""A linear gender probe, and how to score it without fooling ourselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.model_selection import KFold
from sklearn.svm import SVC, LinearSVC

from biasbook.files.errors import UserError
from biasbook.stats.intervals import cluster_weights, percentile_interval

WEAK_PROBE = 0.75  # Under this accuracy, halfway from guessing to always right, a probe is no ruler for other words.
REFITS = 50
C_CHOICES = (0.0001, 0.001, 0.01, 0.1)
_UNUSED_DICE = np.random.RandomState(0)  # The primal solver draws nothing, and seeding is slow for thousands of fits.
Array = NDArray[Any]
Split = Literal["family", "word", "occurrence"]


@dataclass(frozen=True)
class Examples:
    """One row per occurrence of a gendered word."""

    vectors: Array
    male: Array
    word: Array
    family: Array

    @classmethod
    def of(cls, vectors: Array, rows: pd.DataFrame) -> "Examples":
        labels = (rows.word.to_numpy(str), rows.family.to_numpy(str))
        return cls(np.asarray(vectors, dtype=float), (rows.gender == "male").to_numpy(), *labels)

    def __getitem__(self, rows: Array) -> "Examples":
        return Examples(self.vectors[rows], self.male[rows], self.word[rows], self.family[rows])

    def with_vectors(self, vectors: Array) -> "Examples":
        return replace(self, vectors=vectors)

    def folds(self, by: Split = "family", count: int = 5) -> list[tuple[Array, Array]]:
        """Training and test rows. No family (or word) is on both sides."""
        if by == "occurrence":
            return list(KFold(count, shuffle=True, random_state=0).split(self.vectors))
        # As GroupKFold, whose older versions break ties between equally large groups differently on each processor.
        _, group, sizes = np.unique(getattr(self, by), return_inverse=True, return_counts=True)
        if len(sizes) < count:
            raise UserError(f"The probe needs {count} word families for its folds, and has {len(sizes)}.")
        fold_of = np.full(len(sizes), -1)
        for largest in np.argsort(sizes, kind="stable")[::-1]:
            fold_of[largest] = np.argmin([sizes[fold_of == fold].sum() for fold in range(count)])
        return [(np.flatnonzero(fold_of[group] != n), np.flatnonzero(fold_of[group] == n)) for n in range(count)]

    def per_word(self, values: Array) -> Array:
        """The mean of each word's rows, so that frequent words do not outvote rare ones. Words are sorted."""
        return pd.DataFrame(values).groupby(self.word).mean().to_numpy().reshape(-1, *values.shape[1:])

    def words(self) -> "Examples":
        """The first row of each word, in the order of `per_word`."""
        return self[np.unique(self.word, return_index=True)[1]]

    def weights(self, seed: int) -> Array:
        """How often each word is drawn, with its family, in each bootstrap sample of a held-out score.

        A family is both scored and, in the other folds, trained on. That about doubles the score's variance, and so
        does drawing half as many families.
        """
        return cluster_weights(self.words().family, seed, lambda families: families // 2)

    def draws(self, correct: Array, seed: int) -> Array:
        """Accuracy averaged over words, and then the same in each bootstrap sample of the families."""
        weights = self.weights(seed)
        return weights @ self.per_word(correct).astype(float) / weights.sum(axis=1)

    def score(self, correct: Array, seed: int) -> dict[str, float]:
        """Accuracy averaged over words, with an interval that resamples families."""
        result = percentile_interval(self.draws(correct, seed))
        return {"accuracy": result.pop("estimate")} | result


@dataclass(frozen=True)
class Probe:
    """A boundary, scaled so that the mean male and female probe words lie 2 apart.

    That unit is in-sample: words that the probe has not seen lie closer together.
    """

    weights: Array
    intercept: float

    def project(self, vectors: Array) -> Array:
        """The signed distance from the boundary: positive is male."""
        return vectors @ self.weights + self.intercept

    def without_intercept(self) -> "Probe":
        return Probe(self.weights, 0.0)


def _scaled(weights: Array, intercept: float, examples: Examples) -> Probe:
    along = examples.vectors @ weights
    unit = abs(along[examples.male].mean() - along[~examples.male].mean()) / 2
    unit = unit if unit > 1e-9 else 1.0
    return Probe(weights / unit, float(intercept / unit))


def _require_two_classes(examples: Examples) -> None:
    if examples.male.all() or not examples.male.any():
        raise UserError("The probe has one class only to learn from. Add male and female words of more families.")


def _svm(examples: Examples, c: float) -> Probe:
    _require_two_classes(examples)
    svm = LinearSVC(C=c, dual=False, class_weight="balanced", tol=1e-3, random_state=_UNUSED_DICE)
    with config_context(skip_parameter_validation=True):
        svm.fit(examples.vectors, examples.male)
    return Probe(svm.coef_[0], svm.intercept_[0])


def fit(examples: Examples, c: float | None = None) -> Probe:
    """A linear SVM on standardised dimensions, with classes weighted equally. Without `c`, folds choose it."""
    centre, spread = examples.vectors.mean(axis=0), examples.vectors.std(axis=0) + 1e-8
    standard = _svm(examples.with_vectors((examples.vectors - centre) / spread), c or choose_c(examples))
    weights = standard.weights / spread
    return _scaled(weights, standard.intercept - weights @ centre, examples)


def refits(examples: Examples, fitter: Callable[[Examples], Probe], seed: int) -> list[Probe]:
    """The probe as other choices of words would have made it: fitted on bootstrap samples of the families.

    Each takes its unit from all the words. On its own words, which it overfits, the unit would shrink every shift.
    """
    counts = cluster_weights(examples.family, seed)[1 : REFITS + 1].astype(int)
    samples = (examples[np.repeat(np.arange(len(each)), each)] for each in counts)
    probes = (fitter(sample) for sample in samples if sample.male.any() and not sample.male.all())
    return [_scaled(each.weights, each.intercept, examples) for each in probes]


def fit_as_paper(examples: Examples) -> Probe:
    """`SVC` with a linear kernel and C = 1, on the vectors as they are."""
    _require_two_classes(examples)
    svm = SVC(kernel="linear", C=1).fit(examples.vectors, examples.male)
    return _scaled(svm.coef_[0], svm.intercept_[0], examples)


def along(probes: list[Probe], vectors: Array) -> Array:
    """A row of projections for each probe."""
    return np.array([each.weights for each in probes]) @ vectors.T + [[each.intercept] for each in probes]


def is_right(probe: Probe, examples: Examples) -> Array:
    return (probe.project(examples.vectors) > 0) == examples.male


def choose_c(examples: Examples) -> float:
    """The C that does best on held-out families of these examples. Ties go to the simpler probe."""
    correct = np.zeros((len(examples.male), len(C_CHOICES)))
    for train, test in examples.folds(count=3):
        for column, c in enumerate(C_CHOICES):
            correct[test, column] = is_right(fit(examples[train], c), examples[test])
    return C_CHOICES[int(examples.per_word(correct).mean(axis=0).argmax())]


def fold_choices(examples: Examples) -> list[float]:
    """Each fold's C, chosen from its training families alone."""
    return [choose_c(examples[train]) for train, _ in examples.folds()]


def held_out(examples: Examples, choices: list[float] | None = None) -> Array:
    """The main probe: whether each occurrence is classified correctly while its whole family is held out."""
    correct = np.zeros(len(examples.male))
    for (train, test), c in zip(examples.folds(), choices or fold_choices(examples), strict=True):
        correct[test] = is_right(fit(examples[train], c), examples[test])
    return correct


def held_out_as_paper(examples: Examples, by: Split = "word") -> Array:
    """The same with the paper's SVM, and by default with its split, which holds out single words."""
    correct = np.zeros(len(examples.male))
    for train, test in examples.folds(by):
        correct[test] = is_right(fit_as_paper(examples[train]), examples[test])
    return correct


def shuffled_accuracies(examples: Examples, choices: list[float], shuffles: int, seed: int) -> Array:
    """The main probe's accuracy after the genders are dealt out to the words at random."""
    dice, word_of = np.random.default_rng(seed), np.unique(examples.word, return_inverse=True)[1]
    genders = examples.words().male
    dealt = [dice.permutation(genders)[word_of] for _ in range(shuffles)]
    correct = np.zeros((len(word_of), shuffles))
    for (train, test), c in zip(examples.folds(), choices, strict=True):
        vectors = (examples.vectors - examples.vectors[train].mean(axis=0)) / (
            examples.vectors[train].std(axis=0) + 1e-8
        )
        # A rotation leaves the SVM as it is. This one makes most of the training values zero, which its solver skips.
        rotation, triangle = np.linalg.qr(vectors[train].T)
        vectors = vectors @ rotation
        vectors[train] = triangle.T
        for column, male in enumerate(dealt):
            each = replace(examples, vectors=vectors, male=male)
            correct[test, column] = is_right(_svm(each[train], c), each[test])
    return np.asarray(examples.per_word(correct).mean(axis=0))
