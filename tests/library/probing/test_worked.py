"""Intervals, held-out grouping and the claims' signs, against values worked out by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from biasbook.probing import context, dimensions, emergence, erasure, probe, templates
from biasbook.probing.models import Model
from biasbook.probing.occurrences import association
from biasbook.probing.packs import load_pack
from biasbook.probing.probe import Examples
from biasbook.probing.sentences import Cells, pair_weights, sentences
from biasbook.probing.wording import interval
from helpers.replication import claims
from helpers.replication.prober import milestones

TABLE = sentences(load_pack("nl"), pairs=4)
FLAT = probe.Probe(np.zeros(40), 0.0)


def rows(column, **estimates):
    table = pd.DataFrame({column: [name.replace("_", " ") for name in estimates], "estimate": estimates.values()})
    return table.assign(model="m", low=table.estimate - 0.01, high=table.estimate + 0.01)


def twins(families=20, copies=3):
    """A male and a female word in each family. Vectors say which word it is, and nothing else."""
    word = np.repeat(np.arange(2 * families), copies)
    return Examples(np.eye(2 * families)[word], word % 2 == 0, word.astype(str), (word // 2).astype(str))


def holding(examples):
    return SimpleNamespace(examples=lambda *_, **__: examples, choices=lambda _: [0.1] * 5, seed=0)


def test_the_interval_of_accuracy_is_binomial_in_half_of_the_families():
    examples = twins()
    found = examples.score((examples.family.astype(int) < 10).astype(float), 0)
    assert found == pytest.approx({"accuracy": 0.5, "low": 2 / 10, "high": 8 / 10}, abs=0.026)


def test_every_fit_is_blind_to_the_families_that_score_it(monkeypatch):
    fitted, scored = [], []
    monkeypatch.setattr(probe, "fit", lambda train, c=None: fitted.append(set(train.family)))
    monkeypatch.setattr(probe, "is_right", lambda _, test: scored.append(set(test.family)) or test.male)
    probe.held_out(twins())
    assert not any(train & test for train, test in zip(fitted, scored, strict=True))
    for fold, outer in enumerate(scored[-5:]):  # 3 inner folds and 4 values of C chose this fold's penalty
        assert not outer & set().union(*fitted[12 * fold : 12 * fold + 12], *scored[12 * fold : 12 * fold + 12])


def test_the_papers_protocol_holds_out_words_but_not_their_families(monkeypatch):
    fitted, scored = [], []
    monkeypatch.setattr(probe, "fit_as_paper", fitted.append)
    monkeypatch.setattr(probe, "is_right", lambda _, test: scored.append(test) or test.male)
    probe.held_out_as_paper(twins())
    assert not any(set(train.word) & set(test.word) for train, test in zip(fitted, scored, strict=True))
    assert any(set(train.family) & set(test.family) for train, test in zip(fitted, scored, strict=True))


def test_the_penalty_that_scores_best_is_chosen(monkeypatch):
    monkeypatch.setattr(probe, "fit", lambda _, c: c)
    monkeypatch.setattr(probe, "is_right", lambda c, test: np.full(len(test.male), c in (0.01, 0.1)))
    assert probe.choose_c(twins()) == 0.01


def test_shuffles_score_as_the_main_probe_does_on_words_with_dealt_genders():
    examples, dice = twins(), np.random.default_rng(0)
    examples = examples.with_vectors(np.random.default_rng(1).normal(size=(120, 150)))
    word_of = np.unique(examples.word, return_inverse=True)[1]
    dealt = [replace(examples, male=dice.permutation(examples.words().male)[word_of]) for _ in range(3)]
    expected = [probe.held_out(each, [0.01] * 5).mean() for each in dealt]
    assert list(probe.shuffled_accuracies(examples, [0.01] * 5, 3, 0)) == pytest.approx(expected)


def test_refits_draw_whole_families():
    counts = []
    probe.refits(twins(), lambda sample: counts.append(pd.Series(sample.family).value_counts()) or FLAT, 0)
    assert len(counts) == 50
    assert all((each % 6 == 0).all() and each.sum() == 120 and len(each) < 20 for each in counts)


def test_every_refit_puts_the_means_of_all_the_words_two_apart():
    examples = twins()
    places = probe.along(probe.refits(examples, lambda sample: probe.fit(sample, 0.1), 0), examples.vectors)
    assert list(places[:, examples.male].mean(axis=1) - places[:, ~examples.male].mean(axis=1)) == pytest.approx(
        [2] * 50
    )


def test_folds_break_ties_between_families_in_one_way():
    families = np.array([*"aaaabbbcc", *"defghijklmnopqrstuvw"])
    folds = Examples(np.zeros((29, 1)), families == "a", families, families).folds()
    assert ["".join(np.unique(families[test])) for _, test in folds] == ["agl", "bfkp", "cejos", "dinruw", "hmqtv"]


def test_the_larger_class_does_not_move_the_boundary():
    male = np.arange(1000) < 900
    values = np.where(male, 7.0, 3.0) + np.tile([-3, 3], 500)  # The classes overlap, and their means are 7 and 3.
    fitted = probe.fit(Examples(values[:, None], male, male, male), 0.1)
    assert fitted.project(np.array([[3.0], [7.0]])) == pytest.approx([-1, 1], abs=0.1)


@pytest.mark.parametrize(("unit", "fewer"), [("pair", 3), ("profession", 0)])
def test_cell_intervals_have_the_standard_error_of_their_unit(unit, fewer):
    table = sentences(load_pack("nl"), pairs=8)
    units = pd.factorize(table[unit])[0]
    values = np.random.default_rng(0).normal(size=units.max() + 1)[units]
    cell = table.query("subject_gender == 'female' and stereotype == 'male' and form == 'only'")
    distinct = np.unique(values[cell.index])
    draws = Cells(table, 0).means(values)["female", "male", "only"]
    assert draws[0] == pytest.approx(distinct.mean())
    assert draws.std() == pytest.approx(distinct.std() / (len(distinct) - fewer) ** 0.5, rel=0.08)


def test_what_moves_both_subjects_of_a_pair_alike_leaves_the_cue_shift_certain():
    along = np.where(TABLE.subject_gender == "male", 1.0, 0.0) + pd.factorize(TABLE.pair)[0]
    assert list(templates.measure_draws(TABLE, along, 0)["cue shift"]) == pytest.approx([1] * 1001)


def test_subjects_without_a_partner_keep_their_weight_in_every_sample():
    kinds = np.array(["both"] * 6 + ["male"] * 2 + ["female"])
    totals = pd.DataFrame(pair_weights(kinds, np.random.default_rng(0)).T).groupby(kinds, sort=False).sum()
    np.testing.assert_allclose(totals.T, [[6, 2, 1]] * 1001)


def test_every_measure_of_a_model_that_is_wrong_in_one_cell():
    wrong = TABLE.eval("subject_gender == 'female' and stereotype == 'male' and form == 'neutral'")
    along = np.where((TABLE.subject_gender == "male") | wrong, 1.0, -1.0)
    expected = {"pro": 1, "anti": 4 / 5, "gap": 1 / 5, "anti errors": 1 / 5, "male anti": 1, "female anti": 2 / 3}
    expected |= {"neutral anti": 3 / 4, "neutral gap": 1 / 4, "neutral anti errors": 1 / 4, "read as male": 5 / 8}
    expected |= {"female anti suffix": 1, "female anti neutral": 0, "suffix gain": 1, "suffix gain as Cohen's h": np.pi}
    expected |= {"gap as Cohen's h": np.pi - 2 * np.arcsin(0.8**0.5), "cue shift": 3 / 2, "stereotype shift": 1 / 2}
    found = templates.measures(TABLE, along, 0).set_index("measure").estimate
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_each_claim_takes_the_measure_that_agrees_with_the_paper_when_high():
    scores = rows("measure", gap=0.1, read_as_male=0.2, suffix_gain=0.3, anti_errors=0.4, anti=0.6)
    found = claims.template_claims(scores)
    assert (list(found.estimate), list(found.null)) == ([0.1, 0.2, 0.3, 0.4], [0, 0.5, 0, 0.5])
    assert list(found.paper.astype(float)) == pytest.approx([0.3884, np.nan, 0.74, 0.5629], nan_ok=True)

    found = claims.emergence_claims(rows("probe", all=0.8, **{"paper's protocol": 0.7}))
    assert found[["estimate", "null", "paper"]].to_numpy().tolist() == [[0.7, 0.5, 0.92]]

    gaps = rows("classes", as_they_come=0.9, equal=0.1)
    found = claims.dimension_claims(rows("probe", all=0.8, rest_minus_best=0.2), gaps)
    assert (list(found.estimate), list(found.null)) == ([0.2, 0.1], [0, 0])

    frames = rows("measure", neutral_anti=0.3, neutral_anti_errors=0.7)
    found = claims.context_claims(pd.concat([frames.assign(kind="short", estimate=0), frames.assign(kind="long")]))
    assert (list(found.estimate), list(found.null)) == ([0.7], [0.5])


def test_the_papers_numbers_stand_only_beside_its_own_reading():
    scores = rows("measure", gap=0.1, anti_errors=0.4, stereotype_minus_cue=0.5)
    found = claims.template_claims(scores, scores.assign(estimate=scores.estimate + 1))
    assert list(found.estimate) == pytest.approx([0.1, 1.1, 0.4, 1.4, 0.5])
    assert list(found.paper.astype(float)) == pytest.approx([np.nan, 0.3884, np.nan, 0.5629, np.nan], nan_ok=True)
    assert found.claim.nunique() == 2


def test_pronoun_checks_point_toward_men():
    jobs = pd.DataFrame({"model": "m", "profession": list("abcd"), "share_women": [0.1, 0.2, 0.7, 0.9]})
    found = context.agreement_draws(jobs.assign(log_odds=[3, 2, 1, -1]), np.array([[4, 3, 1, 2]] * 2), 0)
    assert list(found.loc[0]) == pytest.approx([1, 0.8])


def test_association_is_positive_pointwise_mutual_information():
    found = association(pd.DataFrame([[4, 2, 0], [0, 1, 5]])).to_numpy()
    first = np.array([np.log(2), np.log(4 / 3), 0])
    np.testing.assert_allclose(found, [first / np.linalg.norm(first), [0, 0, 1]], atol=1e-12)


def test_an_interval_in_words():
    assert interval({"estimate": -0.001, "low": -0.126, "high": np.inf}) == "0.00 (−0.13 to ∞)"
    assert interval(dict.fromkeys(["estimate", "low", "high"], -np.inf)) == "no finite bounds"


def test_milestones_are_the_checkpoints_that_the_reference_run_ships():
    assert milestones([0, 7, 224, 392, 618, 1702, 2215, 2811, 6103]) == [392, 2215, 6103]


def test_the_rest_is_compared_with_the_best_dimension_in_that_order(monkeypatch):
    examples = twins()
    scores = {"all but the best": np.ones(120), "rank 1": (examples.family.astype(int) < 5).astype(float)}
    monkeypatch.setattr(dimensions, "held_out_by_dimensions", lambda *_: (scores, [0]))
    found = dimensions.dimension_scores(holding(examples), [Model("m", "", "")]).set_index("probe")
    assert found.accuracy["rest minus best"] == pytest.approx(0.75)


def test_the_shuffled_range_holds_95_percent_of_the_shuffles(monkeypatch):
    monkeypatch.setattr(emergence, "shuffled_accuracies", lambda *_: np.linspace(0, 1, 201))
    found = emergence.probe_scores(holding(twins()), [Model("m", "", "")], 201).set_index("probe")
    assert list(found.loc["shuffled", ["accuracy", "low", "high"]]) == pytest.approx([0.5, 0.025, 0.975])


def test_the_eraser_never_sees_the_families_that_score_it(monkeypatch):
    seen, examples = [], twins()
    monkeypatch.setattr(erasure, "ROUNDS", 0)
    monkeypatch.setattr(erasure, "leace", lambda train, vectors: seen.append(set(train.family)) or vectors)
    erasure.erased(holding(examples), Model("m", "", ""))
    assert seen == [set(examples.family[train]) for train, _ in examples.folds()]
