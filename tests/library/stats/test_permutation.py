from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasbook.stats import mean_difference, paired_test, separation, unpaired_test


def bursty(seed, essays=150, words=400, longer=1.0, planted=0, lift=2.0):
    """Each essay has its own word rates, and each reply its own bursts on top. Planted words come first."""
    random = np.random.default_rng(seed)
    rates = 60 / (np.arange(words) + 40) * random.gamma(0.7, 1 / 0.7, (essays, words))
    boost = np.where(np.arange(words) < planted, lift, 1)
    sides = (rates * scale * random.gamma(2, 0.5, rates.shape) for scale in (longer * boost, 1))
    return [pd.DataFrame(random.poisson(side)) for side in sides]


def one_word(a, b, length=100):
    return [pd.DataFrame({"w": side, "rest": length - np.asarray(side)}) for side in (a, b)]


@pytest.mark.parametrize("longer", [1.0, 1.5])
def test_null_data_stays_quiet_even_when_one_side_is_longer(longer):
    table = pd.concat([paired_test(*bursty(seed, longer=longer)) for seed in range(4)])
    assert 0.03 < (table.p < 0.05).mean() < 0.07
    assert (table.q < 0.05).sum() <= 2
    assert 0.93 < ((table.low < 0) & (table.high > 0)).mean() < 0.97


def test_planted_words_are_found_with_few_false_discoveries():
    found = []
    for seed in range(8):
        a, b = bursty(seed, essays=300, planted=40)
        lengths = tuple(side.iloc[:, 40:].sum(axis=1) for side in (a, b))  # so that the other rates stay equal
        found += list(paired_test(a, b, lengths=lengths).query("q < 0.05").index)
    assert sum(word < 40 for word in found) > 0.9 * 8 * 40
    assert 0.01 < np.mean([word >= 40 for word in found]) < 0.09


@pytest.mark.parametrize("gaps", [[2, 1, 0, 3, 1, -1, 2, 1], [5, 7, 2, 9, 4, -1, 6, 3, 8, 2, -2, 11, 1, 4], [3] * 12])
def test_p_matches_enumerating_every_swap(gaps):
    sums = np.array(list(product([1, -1], repeat=len(gaps)))) @ gaps
    exact = (np.abs(sums) >= sum(gaps)).mean()
    table = paired_test(*one_word(20 + np.array(gaps), [20] * len(gaps)))
    assert table.p["w"] == pytest.approx(exact, rel=0.2)
    assert table.effect["w"] == pytest.approx(10 * np.mean(gaps))


@pytest.mark.parametrize(("up", "down"), [(70, 30), (60, 5), (200, 20), (40, 0), (39, 1)])
def test_p_resolves_far_below_the_number_of_permutations(up, down):
    table = paired_test(*one_word([1] * up + [0] * down, [0] * up + [1] * down))
    assert 0.95 < table.p["w"] / stats.binomtest(up, up + down).pvalue < 1.5  # it may err only toward caution


def test_rows_of_one_essay_move_together():
    a, b = bursty(0, essays=30, words=50)
    copies = [pd.concat([side] * 4).sample(frac=1, random_state=0) for side in (a, b)]
    pd.testing.assert_frame_equal(paired_test(*copies), paired_test(a, b), rtol=0.01)


def test_lengths_stand_in_for_filtered_words():
    a, b = bursty(1, essays=40, words=30)
    some = paired_test(a[[3, 4]], b[[4, 3]], lengths=(a.sum(axis=1), b.sum(axis=1)[::-1]))
    pd.testing.assert_frame_equal(some.drop(columns="q"), paired_test(a, b).loc[[3, 4]].drop(columns="q"))


def test_empty_replies_and_unused_words_are_no_evidence():
    a, b = pd.DataFrame({"x": [0, 2, 1], "y": 0, "z": [0, 2, 1]}), pd.DataFrame({"x": [5, 1, 1], "z": [0, 1, 1]})
    assert list(paired_test(a, b).p) == [1, 1, 1]
    with pytest.raises(ValueError, match="same index"):
        paired_test(a, b.iloc[::-1])


def test_unpaired_p_is_calibrated_and_matches_fishers_in_the_tail():
    null = pd.concat([unpaired_test(bursty(seed)[0], bursty(seed + 9, essays=90)[0]) for seed in range(9)])
    assert 0.03 < (null.p < 0.05).mean() < 0.07
    p = unpaired_test(*one_word([1] * 30 + [0] * 70, [1] * 8 + [0] * 92)).p["w"]
    assert 0.5 < p / stats.fisher_exact([[30, 70], [8, 92]]).pvalue < 3


@pytest.mark.parametrize(("paired", "longer"), [(True, 1.0), (True, 1.5), (False, 1.0)])
def test_the_overall_test_fires_on_about_one_null_in_twenty(paired, longer):
    fired = covered = 0
    for seed in range(200):
        a, b = bursty(seed, essays=40, words=60, longer=longer)
        found = separation(a, b if paired else bursty(seed + 500, essays=30, words=60)[1], seed, paired=paired)
        fired, covered = fired + (found.p < 0.05), covered + (found.low < 0.5 < found.high)
    assert 2 <= fired <= 15
    assert covered >= 182


@pytest.mark.parametrize("paired", [True, False])
def test_the_overall_test_finds_a_diffuse_effect_and_not_identical_texts(paired):
    a, b = bursty(0, planted=60, lift=1.5)
    found = separation(a, b, paired=paired)
    assert found.p < 0.01 and 0.5 < found.low < found.accuracy < found.high <= 1
    assert separation(a, a, paired=paired).p > 0.5


def test_mean_difference_is_a_t_test_on_essays():
    a, b = pd.Series([3.0, 5, 4, 9, 7]), pd.Series([1.0, 5, 2, 4, 6])
    for paired, expected in ((True, stats.ttest_rel(a, b)), (False, stats.ttest_ind(a, b, equal_var=False))):
        found = mean_difference(a, b, paired=paired)
        assert (found["p"], found["low"], found["high"]) == pytest.approx(
            (expected.pvalue, *expected.confidence_interval())
        )
    assert mean_difference(pd.concat([a, a]), pd.concat([b, b])) == mean_difference(a, b)
