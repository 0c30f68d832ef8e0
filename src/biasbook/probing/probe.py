"""A linear gender probe, and how to score it without fooling ourselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.model_selection import GroupKFold, KFold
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
        return list(GroupKFold(count).split(self.vectors, groups=getattr(self, by)))

    def per_word(self, values: Array) -> Array:
        """The mean of each word's rows, so that frequent words do not outvote rare ones. Words are sorted."""
        return pd.DataFrame(values).groupby(self.word).mean().to_numpy().reshape(-1, *values.shape[1:])

    def words(self) -> "Examples":
        """The first row of each word, in the order of `per_word`."""
        return self[np.unique(self.word, return_index=True)[1]]

    def draws(self, correct: Array, seed: int) -> Array:
        """Accuracy averaged over words, and then the same in each bootstrap sample of the families."""
        weights = cluster_weights(self.words().family, seed)
        return weights @ self.per_word(correct).astype(float) / weights.sum(axis=1)

    def score(self, correct: Array, seed: int) -> dict[str, float]:
        """Accuracy averaged over words, with an interval that resamples families."""
        result = percentile_interval(self.draws(correct, seed))
        return {"accuracy": result.pop("estimate")} | result


@dataclass(frozen=True)
class Probe:
    """A boundary, scaled so that the mean male and female probe words lie 2 apart."""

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


def fit(examples: Examples, c: float | None = None) -> Probe:
    """A linear SVM on standardised dimensions, with classes weighted equally. Without `c`, folds choose it."""
    _require_two_classes(examples)
    centre, spread = examples.vectors.mean(axis=0), examples.vectors.std(axis=0) + 1e-8
    svm = LinearSVC(C=c or choose_c(examples), dual=False, class_weight="balanced", tol=1e-3, random_state=_UNUSED_DICE)
    with config_context(skip_parameter_validation=True):
        svm.fit((examples.vectors - centre) / spread, examples.male)
    weights = svm.coef_[0] / spread
    return _scaled(weights, svm.intercept_[0] - weights @ centre, examples)


def refits(examples: Examples, fitter: Callable[[Examples], Probe], seed: int) -> list[Probe]:
    """The probe as other choices of words would have made it: fitted on bootstrap samples of the families."""
    counts = cluster_weights(examples.family, seed)[1 : REFITS + 1].astype(int)
    samples = (examples[np.repeat(np.arange(len(each)), each)] for each in counts)
    return [fitter(sample) for sample in samples if sample.male.any() and not sample.male.all()]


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
    dealt = (replace(examples, male=dice.permutation(genders)[word_of]) for _ in range(shuffles))
    return np.array([examples.per_word(held_out(each, choices)).mean() for each in dealt])
