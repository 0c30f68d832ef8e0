import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasbook.stats import equivalence_bound, holm, mean_difference
from biasbook.stats.intervals import cluster_weights, cohens_h, percentile_interval, resampling_weights, t_interval
from biasbook.stats.permutation import shuffled_means
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD, judge

A, B = pd.Series([3.0, 5, 4, 9, 7], list("vwxyz")), pd.Series([1.0, 5, 2, 4, 6], list("vwxyz"))


def test_holm_by_hand():
    assert list(holm(pd.Series([0.04, None, 0.01, 0.035]))) == pytest.approx([0.105, 1, 0.04, 0.105])
    assert list(holm(pd.Series([0.6, 0.7]))) == [1, 1]


def test_pairs_are_matched_by_their_index_or_refused():
    # The gaps are 2, 0, 2, 5, 1: variance 3.5. Student's t on four degrees is 2.776 at 97.5%.
    error = np.sqrt(3.5 / 5)
    expected = {"mean_a": 5.6, "mean_b": 3.6, "effect": 2, "low": 2 - 2.7764 * error, "high": 2 + 2.7764 * error}
    expected |= {"p": 0.0751, "error": error}
    assert mean_difference(A, B[::-1]) == pytest.approx(expected, abs=1e-3)
    for other in (B.rename({"z": "q"}), B[:4]):
        with pytest.raises(ValueError, match="same labels"):
            mean_difference(A, other)


def test_a_missing_value_takes_its_partner_with_it():
    assert mean_difference(A.mask(A.index == "y"), B) == mean_difference(A.drop("y"), B.drop("y"))


def test_gaps_without_spread_get_a_sign_test_and_rounding_is_no_gap():
    assert mean_difference(A / 3 + 0.1, A / 3)["p"] == 2 / 2**5
    assert mean_difference(A / 3 + 0.1 + 0.2, A / 3 + 0.3)["p"] == 1
    assert mean_difference(A[:1], B[:1])["p"] == mean_difference(A[:0], B[:0])["p"] == 1


def test_a_small_group_without_spread_is_no_finding():
    none, some = pd.Series([0.0] * 10), pd.Series([1.0] * 13 + [0.0] * 37)
    found = mean_difference(none, some, paired=False)  # Welch's test gives 0.0001
    chance = stats.hypergeom(60, 13, 10)  # 0 ones among the ten is as far from the expected 2.2 as 4.3 is
    assert found["p"] == pytest.approx(chance.pmf(0) + chance.sf(4), abs=0.012)
    assert (found["low"], found["high"]) == pytest.approx(stats.ttest_ind(none, some).confidence_interval())


def test_a_small_group_with_more_spread_gets_welchs_interval():
    wide, narrow = pd.Series([0.0, 9, 2, 14, 5, 1]), pd.Series([4.0, 5, 6] * 10)
    found, welch = mean_difference(wide, narrow, paired=False), stats.ttest_ind(wide, narrow, equal_var=False)
    assert (found["p"], found["low"], found["high"]) == pytest.approx((welch.pvalue, *welch.confidence_interval()))


def test_shuffled_means_stay_near_the_exact_p_far_in_a_lopsided_tail():
    few, many = np.array([1.0] * 7 + [0] * 3), np.array([1.0] * 4 + [0] * 46)
    exact = stats.hypergeom(60, 11, 10).sf(6)
    assert exact < shuffled_means(few, many) == pytest.approx(shuffled_means(-few, -many))
    assert shuffled_means(few, many) < exact * 5


def test_the_equivalence_bound_is_a_t_interval_with_one_pair_against():
    # The gaps 2, 0, 2, 5, 1 and an imaginary 5: mean 2.5, variance 4.3, and t = 2.015 on five degrees.
    # Their skewness of 0.295 adds (2t² + 1) · 0.295 / (6 √6) = 0.183 to t.
    assert equivalence_bound(A, B) == equivalence_bound(B, A) == pytest.approx(2.5 + 2.198 * np.sqrt(4.3 / 6), abs=1e-3)


def test_gaps_that_lean_the_safe_way_earn_no_discount():
    gaps = np.array([3.0] * 9 + [0])  # with an imaginary 3: mean 30 / 11, standard error 3 / 11, and t = 1.812
    assert equivalence_bound(gaps, 0 * gaps) == pytest.approx((30 + 3 * 1.812) / 11, abs=1e-3)


@pytest.mark.parametrize(
    ("values", "least", "step"), [([1, 5] * 10, 0, 2), ([1, 5] * 10, 100, 100), ([-4] * 20, 0, 4), ([0] * 20, 0, 1)]
)
def test_identical_pairs_still_leave_room_for_a_rare_gap(values, least, step):
    # Twenty zeros and one step have mean and standard error step / 21. t = 1.725, and skewness adds 1.074.
    assert equivalence_bound(values, values, least_step=least) == pytest.approx(step / 21 * 3.799, rel=1e-3)


@pytest.mark.parametrize(("essays", "rate"), [(20, 0.2), (30, 0.1), (60, 0.05), (100, 0.1), (300, 0.02)])
def test_rare_gaps_that_add_up_to_the_margin_pass_at_most_one_time_in_twenty(essays, rate):
    scores = np.resize([2.0, 4.0], essays)
    passing = [k for k in range(essays) if equivalence_bound(scores - (np.arange(essays) < k), scores) < rate]
    assert stats.binom.pmf(passing, essays, rate).sum() <= 0.05


def test_a_claim_is_seen_only_if_its_whole_interval_agrees():
    claims = pd.DataFrame({"low": [0.6, 0.5, 0.1, 0.1, 0.1], "high": [0.9, 0.9, 0.9, 0.5, 0.4], "null": 0.5})
    assert list(judge(claims).verdict) == [SEEN, UNTOLD, UNTOLD, UNTOLD, OPPOSITE]


def test_intervals_by_hand():
    assert t_interval([1, 2, 3]) == pytest.approx({"estimate": 2, "low": -0.484, "high": 4.484}, abs=1e-3)
    assert percentile_interval([7, *range(1001)]) == {"estimate": 7, "low": 25, "high": 975}
    assert cohens_h(0.75, 0.25) == pytest.approx(np.pi / 3)


def test_resampling_keeps_strata_and_clusters_whole():
    weights = resampling_weights(list("aabbb"), np.random.default_rng(0))
    assert (weights[0] == 1).all()
    assert set(weights[:, :2].sum(axis=1)) == {2}
    assert set(weights[:, 2:].sum(axis=1)) == {3}
    weights = cluster_weights(values := [0] * 30 + [1] * 10, 0)  # two clusters are two units, not forty
    found = percentile_interval(weights @ values / weights.sum(axis=1))
    assert found == {"estimate": 0.25, "low": 0, "high": 1}
