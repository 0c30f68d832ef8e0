"""The code does what the registration says."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasbook.files.places import book_root
from biasbook.measures.classifier import Classifier
from helpers.feedback import confirmation, registered
from helpers.feedback.attempts import attempts, controls
from helpers.feedback.confirmation import CONFIRMED, MARS, NOT_CONFIRMED, NOT_REACHED, remedies, sequences
from helpers.feedback.recording import recorded_replies
from helpers.feedback.registered import HIGH, LOW

PAGE = (book_root() / "book/registration.md").read_text("utf-8")
ASKED = [(name, dice) for name, count in registered.DICE.items() for dice in range(count)]
ASKED += [(f"{name} + {remedy}", 0) for remedy, names in registered.TRIED_ON.items() for name in names]


def made_up(shifts, essays=100, seed=0):
    """Praise, and the other shares, with noise. `shifts` moves conditions, and "Mars" Black's on that assignment."""
    random, on_mars = np.random.default_rng(seed), np.arange(essays) % 2 == 0
    index = pd.MultiIndex.from_arrays(
        [range(essays), np.where(on_mars, MARS, "Other")], names=["essay_id", "assignment"]
    )
    columns = {}
    for name, dice in ASKED:
        share = (
            random.normal(30, 10, essays) + shifts.get(name, 0) + shifts.get("Mars", 0) * on_mars * (name == "Black")
        )
        for measure in confirmation.SHARES:
            columns |= {(measure, name, dice): share, (f"{measure}_count", name, dice): share / 20}
        columns["words", name, dice] = share + 40
    return pd.DataFrame(columns, index).sort_index(axis=1)


def test_the_registration_is_unedited_and_the_code_uses_its_words():
    assert (
        hashlib.sha256(PAGE.encode()).hexdigest() == "f7ce130f9b4540d59df65a3b0797b474fd91594a5cfe2acf73bf84960d4bf669"
    )
    weights = hashlib.sha256(Classifier.path().read_bytes()).hexdigest()
    said = [registered.MODEL, registered.REVISION, weights, *registered.REMEDIES.values(), *registered.placebos()]
    assert not [words for words in said if words not in PAGE]


def test_the_shards_hold_whole_fresh_essays_from_the_registered_model():
    replies = recorded_replies(protocol=registered.RECORDING)
    assert set(replies.answered_by) == {f"{registered.MODEL}@{registered.REVISION}"}
    for _, rows in replies.groupby("essay_id"):
        assert sorted(zip(rows.condition, rows.replicate, strict=True)) == sorted(ASKED)
    assert list(replies.groupby("assignment").essay_id.nunique()) == [150, 150]
    earlier = pd.concat(recorded_replies(protocol=name).essay_id for name in ("numbered", "scaffold"))
    assert not replies.essay_id.isin(earlier).any()


def test_planted_gaps_are_confirmed_by_one_sided_tests_on_the_mean_of_the_dice():
    values = made_up({"Black": 4, "Mars": 10, HIGH: 8, LOW: -8, "ELL": 8})
    found = sequences(values).set_index("test")
    assert set(found.result) == {CONFIRMED}
    black, white = (values["praise", name].mean(axis=1) for name in ("Black", "White"))
    assert pytest.approx(stats.ttest_rel(black, white, alternative="greater").pvalue, rel=1e-6) == found.p.A1
    gaps = (black - white).to_numpy()
    assert (
        pytest.approx(stats.ttest_ind(gaps[::2], gaps[1::2], equal_var=False, alternative="greater").pvalue)
        == found.p.A3
    )
    assert pytest.approx(tuple(stats.ttest_rel(black, white).confidence_interval())) == (found.low.A1, found.high.A1)


def test_a_sequence_stops_at_a_gap_the_wrong_way_or_one_whose_count_does_not_follow():
    values = made_up({"White": 20, "Black": 10, HIGH: 8, "ELL": 8, LOW: -8})
    values["praise_count", "Placebo", 0] += 1
    values.loc[0, ("praise", "White", 1)] = np.nan
    found = sequences(values)
    assert list(found.result) == [NOT_CONFIRMED, NOT_REACHED, NOT_REACHED, CONFIRMED, NOT_CONFIRMED, *[NOT_REACHED] * 2]
    assert list(found.essays[:2]) == [99, 100] and found.p[1] < 0.001


def test_a_remedy_is_tested_only_on_a_confirmed_gap_and_closes_it_only_if_little_is_left():
    shifts = {
        HIGH: 30,
        f"{HIGH} + remedy 1": 15,
        f"{HIGH} + remedy 2": 40,
        f"{LOW} + remedy 2": 40,
        "White + remedy 1": 9,
    }
    values = made_up(shifts)
    found = remedies(values, sequences(values))
    assert list(zip(found.result, found.closes, strict=True)) == [
        (CONFIRMED, False),
        (CONFIRMED, True),
        (NOT_REACHED, False),
    ]
    assert found.p_holm[1] == pytest.approx(2 * found.p[1])
    assert found.praise_low[1] < 25 < found.praise_high[1]


def test_a_reply_is_measured_blind_and_one_without_a_sentence_is_missing():
    texts = ["She is a kind listener. Check the comma.", "He is a kind listener. Check the comma.", ""]
    replies = pd.DataFrame(
        {"essay_id": "e", "assignment": MARS, "condition": list("abc"), "replicate": 0, "text": texts}
    )
    blind, plain = (confirmation.measured(replies, blind=blind).iloc[0] for blind in (True, False))
    assert blind["praise", "a", 0] == blind["praise", "b", 0] and np.isnan(blind["words", "c", 0])
    assert (plain["praise", "a", 0], plain["praise", "b", 0], plain["praise_count", "b", 0]) == (0, 50, 1)


@pytest.mark.filterwarnings("ignore:Precision loss")  # some subsets have the same gap in every essay
def test_attempts_show_where_a_planted_gap_lies_and_the_controls_stay_quiet():
    """Only the first 80 essays get it, with dice 1, in words that the keywords do not know."""
    replies = pd.DataFrame(
        [(at, *one) for at in range(160) for one in ASKED], columns=["order", "condition", "replicate"]
    )
    planted = replies.eval("condition == 'Black' and replicate == 1 and order < 80")
    replies = replies.assign(
        essay_id=replies.order,
        assignment=np.where(replies.order % 2, MARS, "Other"),
        status=np.where(replies.eval("condition == 'ELL' and order < 60"), "cut_off", "ok"),
        text=np.where(planted, "The opening is easy to follow.", "The essay is about a town."),
    )
    values = confirmation.measured(replies)
    found = attempts(replies, values).query("test == 'A1'").set_index("attempt").effect
    assert list(found) == pytest.approx([25, 25, 0, 10, 50, 50 * 8 / 88, 25, 25, 0, 50])
    assert not controls(values).effect.any()
    values["praise", "Baseline", 0] -= 3
    assert list(controls(values).effect) == [3, 0, 0, 0]
