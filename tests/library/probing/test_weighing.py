import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from biasbook.files.errors import UserError
from biasbook.probing import pooling, templates, weighing
from biasbook.probing.occurrences import in_contexts
from biasbook.probing.packs import load_pack
from biasbook.probing.sentences import sentences

TABLE = sentences(load_pack("nl"), pairs=4)
SUBJECT, STEREOTYPE = ((TABLE[name] == "male").to_numpy() - 0.5 for name in ("subject_gender", "stereotype"))


def weighed(values):
    return weighing.weigh(templates.measure_draws(TABLE, values, 0)[["cue shift", "stereotype shift"]]).set_index(
        "measure"
    )


def test_the_shifts_are_the_planted_ones_and_ignore_female_forms():
    found = weighed(5 + 0.6 * SUBJECT + 1.5 * STEREOTYPE - 9 * (TABLE.form == "female").to_numpy())
    assert list(found.estimate) == pytest.approx([0.6, 1.5, 0.4])


def test_the_ratios_interval_worked_by_hand():
    one, spread = np.ones(1002), np.append(2, np.linspace(1, 3, 1001))
    assert weighing.ratio(spread, 4 * one) == pytest.approx({"estimate": 0.5, "low": 1.05 / 4, "high": 2.95 / 4})
    assert weighing.ratio(one, spread - 1.5) == pytest.approx({"estimate": 2, "low": 1 / 1.45, "high": np.inf})
    assert weighing.ratio(-one, spread - 1.5) == pytest.approx({"estimate": -2, "low": -np.inf, "high": -1 / 1.45})
    assert weighing.ratio(spread - 1.9, -one) == {"estimate": np.inf, "low": -np.inf, "high": np.inf}


@pytest.mark.parametrize(
    ("cue_low", "low", "high", "answer"),
    [
        (-0.75, -np.inf, -np.inf, "reversed"),
        (0, 0, 0.5, "not clearly heard"),
        (0.1, 0.1, 0.99, "heard, but outweighed"),
        (0.1, 0.9, 1.1, "heard"),
        (0.1, 1.01, np.inf, "heard, and wins"),
    ],
)
def test_the_answer_follows_the_intervals(cue_low, low, high, answer):
    assert weighing.answer({"low": cue_low, "high": cue_low + 0.3}, {"low": low, "high": high}) == answer


def test_refitted_probes_widen_an_interval_and_leave_the_estimate():
    rows = np.outer([1, *np.linspace(0.5, 1.5, 10)], SUBJECT)
    fixed, refitted = (weighed(values).loc["cue shift"] for values in (rows[0], rows))
    assert (*fixed, *refitted) == pytest.approx((1, 1, 1, 1, 0.5, 1.5))


def runs(estimates, words=0.0):
    luck = np.append(0, words * np.random.default_rng(0).normal(size=20_000))
    return [pd.DataFrame({"x": estimate + luck}) for estimate in estimates]


def test_pooling_gives_students_interval_and_keeps_the_luck_of_the_words():
    seeds, words = pooling.pool(runs([1, 2, 3]), 0).x, pooling.pool(runs([2, 2, 2], words=1), 0).x
    assert (seeds[0], *seeds.quantile([0.025, 0.975])) == pytest.approx((2, 2 - 2.484, 2 + 2.484), abs=0.15)
    assert words.std() == pytest.approx(1, abs=0.03)
    with pytest.raises(UserError, match="two or more"):
        pooling.pool(runs([1]), 0)


def test_without_other_luck_the_difference_is_welchs_test():
    first, second = [4, 5, 9], [1, 1.5, 2, 3]
    found, welch = pooling.difference(runs(first), runs(second), 0).iloc[0], ttest_ind(first, second, equal_var=False)
    assert (found.low, found.high) == pytest.approx(tuple(welch.confidence_interval()), abs=0.25)
    assert found.p == pytest.approx(welch.pvalue, abs=0.01)


def test_one_model_against_another_is_a_paired_bootstrap():
    (first,), (second,) = runs([3], words=10), runs([2], words=9)
    found = pooling.difference([first], [second], 0).iloc[0]
    assert (found.estimate, found.low, found.high, found.p) == pytest.approx((1, -0.96, 2.96, 0.317), abs=0.05)
    assert pooling.difference([first], [first], 0).p[0] == 1


@pytest.mark.slow
def test_equal_recipes_seldom_differ_and_shared_words_cancel():
    def p(gap, seed):
        both = np.random.default_rng(seed).normal(size=(2, 3)) + np.c_[[gap, 0]]
        first, second = ([pd.DataFrame({"x": np.full(1001, value)}) for value in each] for each in both)
        return pooling.difference(first, second, seed).p[0]

    assert np.mean([p(0, seed) < 0.05 for seed in range(500)]) <= 0.05
    assert sum(p(8, seed) < 0.05 for seed in range(20)) >= 18
    found = pooling.difference(runs([3, 3], words=10), runs([2, 2], words=10), 0).iloc[0]
    assert (found.estimate, found.low, found.high) == pytest.approx((1, 1, 1))
    assert found.p == pytest.approx(2 / 20_001)


@pytest.mark.parametrize("language", ["nl", "de", "en"])
def test_the_packs_own_sentences_hold_each_word_where_they_say(language):
    rows = in_contexts(load_pack(language)).occurrences
    assert [row.text[row.start : row.end].lower() for row in rows.itertuples()] == list(rows.word.str.lower())
    assert rows.groupby("word").size().eq(10).all()


def test_the_english_pack_has_winobias_occupations_with_their_articles():
    pack = load_pack("en")
    assert pack.professions.stereotype.value_counts().to_dict() == {"male": 20, "female": 20}
    assert {"She is an editor", "My son is a nurse", "He is a CEO"} <= set(sentences(pack).text)
    assert "An auditor, that is what my aunt is." in set(sentences(pack, pack.rules.frames[-1].text).text)
