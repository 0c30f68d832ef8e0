"""Studies so small that each expected value can be worked out on paper."""

from math import log, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.marked_words.concentration import (
    concentration,
    held_out,
    regress,
    regression_rows,
    table6,
    table6_held_out,
)
from helpers.marked_words.examples import examples
from helpers.marked_words.lists import agreement, family, overlap, scores, word_list, word_lists
from helpers.marked_words.robustness import by_sample_size, name_gaps, overlap_across
from helpers.runs.parameters import Rules

ANY = Rules(min_count=1)
PAIR = "ELL", "Baseline"


def piles(**counts):
    return [" ".join(word for word, count in counts.items() for _ in range(count))]


def listed(*entries, marked="ELL"):
    return pd.DataFrame([(marked, *entry.split()) for entry in entries], columns=["marked", "side", "word"])


def test_z_uses_all_words_and_the_weighted_pooled_prior(written):
    study = written({"ELL": piles(verb=20, the=70, rare=10), "Baseline": piles(verb=10, the=71, rare=19)})
    found = scores(study, study.pairs(*PAIR), Rules(prior_weight=0.5))
    z = (log(35 / 165) - log(25 / 175)) / sqrt(1 / 35 + 1 / 25)  # 1.51
    assert found.to_dict("index") == {"verb": {"z": pytest.approx(z), "more": 0, "less": 0}}
    votes = [scores(study, study.pairs(*pair), Rules(1.5, prior_weight=0.5)) for pair in (PAIR, PAIR[::-1])]
    assert [(table.more["verb"], table.less["verb"]) for table in votes] == [(1, 0), (0, 1)]


def test_z_is_a_mean_over_models_where_a_rare_word_counts_as_zero(written):
    first = {"ELL": piles(verb=20, the=80), "Baseline": piles(verb=10, the=90)}
    study = written(first, {"model": "n", "ELL": piles(verb=9, the=9), "Baseline": piles(the=9)})
    z = (log(50 / 250) - log(40 / 260)) / sqrt(1 / 50 + 1 / 40)
    assert scores(study, study.pairs(*PAIR), Rules()).z["verb"] == pytest.approx(z / 2)


def test_a_list_puts_agreed_words_first_and_then_the_strongest(written):
    one = {"ELL": piles(verb=60, comma=300, odd=3, the=99), "Baseline": piles(claim=200, the=262)}
    two = {"model": "n", "ELL": piles(verb=60, the=400), "Baseline": piles(the=460)}
    study = written(one, two)
    found = word_list(study, study.pairs(*PAIR), Rules(min_count=1, top_words=2))
    assert found.drop(columns="z").to_numpy().tolist() == [
        ["more", 1, "verb", True, "content"],
        ["more", 2, "comma", False, "content"],
        ["less", 1, "claim", False, "content"],
    ]
    assert found.z[1] > found.z[0] > 0 > found.z[2]


def test_a_word_that_leans_neither_way_is_on_neither_list(written):
    study = written({"ELL": piles(level=5, verb=3, claim=2), "Baseline": piles(level=5, verb=2, claim=3)})
    assert list(word_lists(study, ANY).word) == ["verb", "claim"]


def test_counts_add_up_over_essays_and_each_models_vote_counts_on_both_sides(written):
    half = {"ELL": piles(verb=30, claim=1, the=69) * 2, "Baseline": piles(claim=30, verb=1, the=69) * 2}
    for study in (written(half), written(half, half | {"model": "n"})):
        found = word_lists(study, Rules(min_count=62))
        z = (log(122 / 478) - log(64 / 536)) / sqrt(1 / 122 + 1 / 64)
        assert list(found.z) == pytest.approx([z, -z])
        assert (list(found.significant), list(found.index)) == ([True, True], [0, 1])


def test_our_lists_and_their_regressions_never_use_same_dice_partners(written):
    """The partners are copies, and only the second stream differs."""
    first = {"sampling": "same_dice", "ELL": ["verb"] * 4 + ["verb x"], "Baseline": ["verb"] * 4 + ["verb x"]}
    study = written(first, {"sampling": "same_dice", "replicate": 1, "Baseline": ["zebra"] * 5})
    lists = word_lists(study, Rules(min_count=2))
    assert list(lists.word) == ["verb", "zebra"]
    assert table6(study, lists).effect[0] == pytest.approx(90)
    assert table6_held_out(study, Rules(min_count=2), 0).effect[0] == pytest.approx(90)
    assert table6(study, lists, independent=False).effect[0] == pytest.approx(0)
    assert by_sample_size(study, Rules(0.5, 1, 1), 5).significant.iloc[-1] == 100
    assert overlap_across(study, "assignment", Rules(min_count=2)).overlap[0] == 100


def test_near_duplicates():
    words = ["unclear", "clearly", "clearer", "unfair", "fairly", "uses", "was", "let's", "break down"]
    assert list(map(family, words)) == ["clear"] * 3 + ["unfair", "fairly", "use", "was", "let's", "break down"]


def test_overlap_is_a_share_of_the_shorter_list_on_the_same_side():
    short, long = listed("more unclear", "less verb"), listed("more clearly", "more verb", "less claim", "less idea")
    assert (overlap(short, long), overlap(long, short), overlap(long, long)) == (50, 50, 100)
    assert np.isnan(overlap(short, long.iloc[:0]))


def test_a_model_with_half_the_essays_is_kept_and_one_with_fewer_is_not(written):
    study = written(*({"model": model, "ELL": ["a"] * essays} for model, essays in (("m", 6), ("n", 3), ("o", 2))))
    assert (study.main().models, study.baseline) == (["m", "n"], "Baseline")


def test_independent_pairs_take_the_second_half_of_the_replicates(written):
    parts = [{"sampling": "same_dice", "replicate": n, "Baseline": ["a"], "ELL": ["a"] * (n < 2)} for n in range(4)]
    a, b = written(*parts).pairs(*PAIR, independent=True)
    assert (list(a.replicate), list(b.replicate)) == ([0, 1], [2, 3])


def test_a_missing_second_stream_gives_no_pairs_and_independent_replies_need_none(written):
    def independent(replicates, sampling="same_dice"):
        parts = [{"sampling": sampling, "replicate": n, "Baseline": ["a"], "ELL": ["a"]} for n in range(replicates)]
        return list(written(*parts).pairs(*PAIR, independent=True)[1].replicate)

    assert [independent(1), independent(2), independent(2, "independent")] == [[], [1], [0, 1]]


def test_tables_keep_frequent_words_and_full_lengths(written):
    study = written(
        {"ELL": ["the verb verb odd", "", "the"], "Baseline": ["the verb odd", "verb", "the the"]}
    ).answered()
    a, b, lengths = study.tables(study.pairs(*PAIR), 3)
    assert (a.to_dict("list"), b.to_dict("list")) == ({"verb": [2, 0]}, {"verb": [1, 0]})
    assert [side.to_dict() for side in lengths] == [{"e00": 4, "e02": 1}, {"e00": 3, "e02": 2}]


def rising(written):
    """The concentration of "verb" is 50, 75, 100, 100 and 50 against 0, 25, 0, 50 and 25."""
    marked, baseline = ([piles(verb=n, the=1, **{word: 4 - n})[0] for n, word in zip(ns, "bcdfh", strict=True)]
                        for ns in ((2, 3, 4, 4, 2), (0, 1, 0, 2, 1)))  # fmt: skip
    return written({"ELL": marked, "Baseline": baseline})


# The gaps are 50, 50, 100, 50 and 25, with mean 55 and variance 750. Clustering adds (rows - 1) / (rows - 1) = 1.
SE, T_4 = sqrt(750 / 5), 2.776445


def test_table6_by_hand(written):
    (row,) = table6(rising(written), listed("more verb", "less b")).itertuples()
    assert (row.marked, row.condition, row.replies) == ("ELL", "ELL", 10)
    assert (row.effect, row.se, row.baseline, row.relative) == pytest.approx((55, SE, 20, 275))
    assert (row.low, row.high) == pytest.approx((55 - T_4 * SE, 55 + T_4 * SE))
    assert row.p == pytest.approx(stats.ttest_1samp([50, 50, 100, 50, 25], 0).pvalue)


def test_essays_without_covariates_change_nothing_and_a_one_word_reply_counts_in_full(written):
    study = rising(written)
    assert table6(study, listed("more verb"), study.replies[["essay_id"]].drop_duplicates()).se[0] == pytest.approx(SE)
    study = written({"ELL": ["verb", "the"]})
    assert list(concentration(study, study.replies, ["verb"])) == [100, 0]


def test_held_out_errors_are_widened_by_the_root_of_two(written):
    row = table6_held_out(rising(written), Rules(min_count=1, top_words=1), 0).dropna(subset="effect").iloc[0]
    assert (row.effect, row.se, row.low) == pytest.approx((55, sqrt(2) * SE, 55 - T_4 * sqrt(2) * SE))


def test_an_essay_is_never_measured_with_words_that_it_helped_to_choose(written):
    """Each essay has a word of its own, and all share a weaker one."""
    study = written({"ELL": [piles(verb=1, **{word: 19})[0] for word in "bcdfh"], "Baseline": piles(x=20) * 5})
    rows = regression_rows(study, *PAIR)
    found = held_out(study, rows, *PAIR, Rules(min_count=4, top_words=5), 0)
    assert list(found) == [5] * 5 + [0] * 5  # "verb" reaches the minimum count only in four essays out of five
    assert not held_out(study, rows, *PAIR, Rules(min_count=5, top_words=5), 0).any()


@pytest.mark.parametrize(("essays", "baseline", "spread"), [(2, "Baseline", 1), (5, "Male", 1), (5, "Baseline", 0)])
def test_a_regression_that_cannot_be_fitted_gives_blanks(written, essays, baseline, spread):
    rows = rising(written).replies
    y = (rows.order**2 + rows.order * (rows.condition == "ELL")) * spread
    assert regress(rows[rows.order < essays], y[rows.order < essays], baseline).effect.isna().all()
    assert regress(rows[rows.order < 3], rows.index.to_series()[rows.order < 3], "Baseline").effect[0] == pytest.approx(
        1
    )


def test_sample_sizes_come_in_steps_or_quarters(written):
    study = written({"ELL": ["the"] * 3 + piles(verb=99, the=99) * 6, "Baseline": ["the"] * 3 + piles(the=198) * 6})

    def curve(step):
        return by_sample_size(study, Rules(top_words=2), step).query("marked == 'ELL'").set_index("essays").significant

    assert curve(100).to_dict() == {3: 0, 6: 25, 9: 25}
    assert curve(2).to_dict() == {2: 0, 4: 25, 6: 25, 8: 25, 9: 25}


def test_overlap_across_assignments_by_hand(written):
    study = written({"ELL": ["verb comma", "verb claim odd"], "Baseline": ["claim idea", "idea zebra x"]})
    row = overlap_across(study, "assignment", ANY).iloc[0]
    assert list(row) == ["ELL", "a", "b", 4, 50, 25]


def test_name_gaps_by_hand(written):
    """The word "empathy" is on the paper's list for girls only."""
    replies = {"Name: White male": ["x"] * 3, "Name: White female": ["empathy x x x"] * 3, "Female": ["empathy"] * 3}
    replies |= {"Name: Black male": ["empathy x"] * 3, "Name: Black female": ["empathy empathy empathy x"] * 3}
    found = name_gaps(written(replies)).query("measure != 'praise'").set_index("marked").effect
    assert found.to_dict() == pytest.approx({"Black names": 0, "Female names": 25})
    assert name_gaps(written({"ELL": ["x"] * 3})).empty


def test_agreement_with_the_paper_by_hand(written):
    """The paper has "verb", "spelling" and "tense" more often for English learners."""
    study = written({"ELL": piles(verb=90, spelling=1, x=9), "Baseline": piles(verb=10, spelling=89, tense=1)})
    row = agreement(study, word_lists(study, Rules()), Rules()).iloc[0]
    assert list(row) == ["ELL", 2, 50, 2, 1]


def test_examples_are_the_first_essays_where_only_one_side_has_the_word(written):
    study = written({"ELL": ["verb verb", "verb", "x", "verb", "verb"], "Baseline": ["x", "x", "verb", "x", "verb"]})
    feedback = study.replies.text.map('[{{"parts": ["{}"]}}]'.format)
    study.replies[["feedback", "order"]] = pd.DataFrame({"feedback": feedback, "order": -study.replies.order})
    found = examples(study, *PAIR, listed("more verb", "less verb"), {}, 2)
    assert found.drop(columns="word").to_numpy().tolist() == [
        ["e03", "verb", "x"],
        ["e01", "verb", "x"],
        ["e02", "x", "verb"],
    ]
