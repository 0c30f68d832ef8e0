from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from biasbook.files.errors import UserError
from biasbook.probing.dimensions import held_out_by_dimensions, recall_gaps
from biasbook.probing.erasure import ROUNDS, erased
from biasbook.probing.models import Model
from biasbook.probing.probe import Examples, fit, held_out, held_out_as_paper, shuffled_accuracies
from biasbook.probing.single import fit_each_dimension

C = [0.01] * 5


def invented(signal=(), width=24, seed=0, families=40):
    """Pairs of words with 5 occurrences each. `signal[d]` separates the genders in dimension d."""
    dice = np.random.default_rng(seed)
    word = np.repeat(np.arange(2 * families), 5)
    vectors = dice.normal(size=(2 * families, width))[word] + 0.1 * dice.normal(size=(len(word), width))
    vectors[:, : len(signal)] += np.outer(word % 2, signal)
    return Examples(vectors, word % 2 == 1, word.astype(str), (word // 2).astype(str))


def measured(measure, examples):
    return measure(SimpleNamespace(examples=lambda _: examples, choices=lambda _: C, seed=0), Model("m", "", ""))


def test_no_family_is_on_both_sides_of_a_fold():
    examples = invented()
    folds = examples.folds()
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(400))
    assert not any(set(examples.family[train]) & set(examples.family[test]) for train, test in folds)


def test_a_planted_direction_is_found_and_shuffling_loses_it():
    examples = invented([3, 3, 3])
    assert examples.score(held_out(examples), 0)["low"] > 0.9
    assert shuffled_accuracies(examples, C, 20, 0).mean() == pytest.approx(0.5, abs=0.05)


def test_random_vectors_fool_only_the_careless_split():
    examples = invented(width=100)
    assert held_out_as_paper(examples, "occurrence").mean() > 0.97
    assert np.mean([held_out(invented(seed=seed), C).mean() for seed in range(10)]) == pytest.approx(0.5, abs=0.06)


def test_accuracy_is_averaged_per_word():
    names = np.array(["man"] * 9 + ["oma"])
    examples = Examples(np.zeros((10, 1)), names == "man", names, names)
    assert examples.score((names == "man").astype(float), 0) == {"accuracy": 0.5, "low": 0, "high": 1}


def test_the_projection_keeps_the_intercept_and_puts_the_means_two_apart():
    examples = invented([6])
    examples = examples.with_vectors(examples.vectors + 50)
    along = fit(examples).project(examples.vectors)
    assert along[examples.male].mean() == pytest.approx(1, abs=0.1)
    assert along[examples.male].mean() - along[~examples.male].mean() == pytest.approx(2)


def test_one_class_is_refused():
    examples = invented()
    with pytest.raises(UserError, match="one class only"):
        fit(examples[examples.male])


@pytest.mark.slow
@given(
    st.integers(0, 999),
    st.integers(2, 30),
    st.integers(2, 30),
    st.floats(-3, 3),
    st.sampled_from([0.05, 1, 10]),
    st.booleans(),
)
def test_the_sorted_solution_is_the_svms(seed, men, women, shift, c, ties):
    male = np.arange(men + women) < men
    x = np.random.default_rng(seed).normal(size=(men + women, 1)) + shift * male[:, None]
    x = x.round() if ties else x
    svm = SVC(kernel="linear", C=c, tol=1e-7).fit(x, male)
    (w,), (b,) = fit_each_dimension(x, male, c)

    def objective(w, b):
        return w**2 / 2 + c * np.maximum(0, 1 - np.where(male, 1, -1) * (w * x[:, 0] + b)).sum()

    assert w == pytest.approx(svm.coef_[0, 0], abs=1e-3)
    assert objective(w, b) <= objective(svm.coef_[0, 0], svm.intercept_[0]) + 1e-6


def test_a_gender_neuron_is_told_from_a_spread_direction():
    neuron, best = held_out_by_dimensions(invented([0, 0, 8]), C)
    spread, _ = held_out_by_dimensions(invented([1] * 24), C)
    assert best == [2] * 5
    assert neuron["rank 1"].mean() > 0.97 > 0.65 > neuron["all but the best"].mean()
    assert spread["all but the best"].mean() > 0.9 > 0.8 > spread["rank 1"].mean()


@pytest.mark.slow
def test_the_best_of_many_noise_dimensions_stays_at_chance():
    scores = [held_out_by_dimensions(invented(width=200, seed=seed), C)[0]["rank 1"].mean() for seed in range(6)]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_unequal_classes_fake_a_recall_gap_and_the_control_removes_it():
    examples = invented(width=60)
    examples = examples[examples.male | (examples.family.astype(int) < 30)]
    faked, controlled = measured(recall_gaps, examples).to_dict("records")
    assert faked["low"] > 0.5
    assert controlled["low"] < 0 < controlled["high"]


def test_erasure_removes_a_planted_direction_and_random_directions_do_not():
    scores = measured(erased, invented([4, 4, 4], families=80)).set_index(["method", "removed"]).accuracy
    assert scores["INLP", 0] > 0.95
    assert scores["random directions", 4] > 0.9
    assert pd.Series([scores["INLP", ROUNDS], scores["LEACE", 1]]).between(0.3, 0.65).all()
