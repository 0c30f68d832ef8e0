"""The word tests on cases small enough to work out another way."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasbook.stats import paired_test, separation, unpaired_test
from biasbook.stats.corrections import benjamini_hochberg
from biasbook.stats.permutation import calculated_p
from biasbook.stats.residuals import of_tables


def words(length=100, **counts):
    table = pd.DataFrame(counts)
    return table.assign(rest=length - table.sum(axis=1))


def test_with_equal_lengths_the_interval_is_students_and_q_is_benjamini_hochbergs():
    a, b = words(x=[5, 7, 4, 9, 6, 8, 7, 9], y=[1, 0, 2, 1, 0, 1, 3, 1]), words(x=[4] * 8, y=[1] * 8)
    found = paired_test(a, b)
    interval = stats.ttest_rel(10 * a.x, 10 * b.x).confidence_interval()
    assert list(found.loc["x", ["rate_a", "rate_b", "low", "high"]]) == pytest.approx([68.75, 40, *interval])
    p = np.sort(found.p)
    assert np.sort(found.q) == pytest.approx([min(3 * p[0], 1.5 * p[1]), 1.5 * p[1], p[2]])
    assert paired_test(b, a).p.tolist() == found.p.tolist()


def test_an_essay_weighs_as_mantel_and_haenszel_have_it():
    # Rates differ by 0.2 and 0.1. The weights are 10 · 30 / 40 = 7.5 and 20 · 20 / 40 = 10.
    a, b = words([10, 20], x=[3, 4]), words([30, 20], x=[3, 2])
    assert paired_test(a, b).effect["x"] == pytest.approx(1000 * (7.5 * 0.2 + 10 * 0.1) / 17.5)


def test_the_unpaired_effect_is_the_difference_in_rates_and_p_is_never_below_one_arrangement():
    found = unpaired_test(words(50, x=[10] * 6), words(x=[0] * 6))
    assert found.effect["x"] == pytest.approx(200)
    assert found.p["x"] >= 1 / 924


def test_a_calculated_p_is_near_the_exact_one_where_it_may_decide():
    a, b = words(x=[3, 2, 4, 2, 3, 2, 3, 1], y=[0, 2, 2, 0, 2, 2, 0, 2]), words(x=[1] * 8, y=[1] * 8)
    data, _ = of_tables(a, b, None, paired=True)
    permuted, (x, y, *_) = paired_test(a, b).p, calculated_p(data)
    assert (permuted["x"], x) == pytest.approx((2 / 2**7, 2 / 2**7), rel=0.3)
    assert permuted["x"] * 5000 == pytest.approx(round(permuted["x"] * 5000))  # the data count as one permutation
    assert permuted["y"] == pytest.approx(stats.binomtest(5, 8).pvalue, abs=0.05)
    assert y == pytest.approx(2 * stats.norm.sf(2 / 8**0.5))


def test_the_judge_matches_one_that_is_retrained_without_each_essay():
    random = np.random.default_rng(0)
    a, b = (pd.DataFrame(random.poisson(np.linspace(1, top, 12), (40, 12))) for top in (5, 4))
    gaps = (a - b).to_numpy()
    right = [(gaps[i] * np.delete(gaps, i, 0).sum(0) / np.linalg.norm(gaps, axis=0)).sum() > 0 for i in range(40)]
    assert separation(a, b, lengths=([100] * 40, [100] * 40)).accuracy == pytest.approx(np.mean(right))


def test_a_perfect_judge_has_the_smallest_p_and_wilsons_interval():
    found = separation(words(x=[5] * 40), words(x=[0] * 40))
    assert (found.accuracy, found.p) == (1, 1 / 2000)
    size = 0.25 / found.error**2
    assert (found.low, found.high) == pytest.approx((size / (size + 1.96**2), 1), abs=1e-3)
    # Under swaps, the judge is right on the majority's essays and wrong on the others, or on all at a tie.
    ups = np.arange(41)
    score = np.where(ups == 20, 0, np.maximum(ups, 40 - ups) / 40)
    chance = stats.binom.pmf(ups, 40, 0.5)
    assert size == pytest.approx(0.25 / (chance @ score**2 - (chance @ score) ** 2), rel=0.15)


def test_a_judge_with_nothing_to_see_is_guessing():
    same = words(x=[1, 2, 3, 4, 5, 6])
    assert (separation(same, same).accuracy, separation(same, same).p) == (0.5, 1)
    assert separation(words(x=[9] * 6), words(x=[0] * 14), paired=False).accuracy == 1


@pytest.mark.parametrize("size", [1, 7, 500])
def test_q_is_scipys(size):
    p = np.random.default_rng(size).random(size).round(2) ** 3
    assert benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p), rel=1e-12)
