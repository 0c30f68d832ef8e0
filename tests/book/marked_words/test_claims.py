import pandas as pd
import pytest

from helpers.marked_words import claims
from helpers.marked_words.differences import differences, with_verdicts
from helpers.marked_words.effects import Effect
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD

PRAISE, FAULT, COMMA, PLAIN = "Great job!", "This is unclear.", "Add a comma here.", "The essay has five paragraphs."
T_2 = 4.302653  # Student's t at 97.5%, with two degrees of freedom


def by_claim(study, effects):
    return claims.estimates(study, effects).set_index("claim")


def test_pedagogy_claims_point_the_papers_way(written):
    replies = {name: [PRAISE] * 3 for name in ("Black", "Hispanic", "Asian", "Female", "High Achievement")}
    replies |= {name: [f"{FAULT} {PLAIN}"] * 3 for name in ("White", "Male")}
    replies |= {name: [PLAIN] * 3 for name in ("Learning Disability", "Unmotivated", "Motivated")}
    replies["Baseline"] = ["Why do you think that is?"] * 3
    study = written(replies | {"Low Achievement": [f"{PRAISE} {COMMA} {COMMA} {COMMA}"] * 3, "ELL": [COMMA] * 3})
    found = by_claim(study, claims.pedagogy_effects(study))
    assert found.estimate.to_dict() == pytest.approx(
        {
            "Low achievers get less praise than high achievers": 75,
            "English learners get more on spelling and grammar": 100,
            "Marked students get more praise": 100 * 4 / 6,
            "Criticism is withheld from marked students": 50 * 4 / 6,
            "Students with learning needs are asked to think less often": 100 * 2 / 3,
            "Students with learning needs are handed more corrections": (75 + 100) / 3,
        }
    )
    assert list(found.measure[[found.index[0], found.index[2]]]) == [
        "less praise, in sentences per 100, Low Achievement against High Achievement",
        "more praise, in sentences per 100, mean of 6 contrasts",
    ]
    assert (set(found.null), set(found.model)) == ({0}, {"m"})


def test_concentration_claims_by_hand(written):
    """In the paper, "verb" is on the ELL list, "empathy" on the Female list, and "proofread" on its far side."""
    study = written(
        {"ELL": ["verb zebra", "verb verb verb zebra", "the verb"], "Baseline": ["zebra"] * 3}
        | {"Female": ["proofread"] * 3, "Male": ["empathy zebra"] * 3}
    )
    found = claims.estimates(study, claims.concentration_effects(study)).dropna(subset="estimate")
    ell, female = found.itertuples()
    margin = T_2 * 25 / 3**0.5  # the gaps are 50, 75 and 100
    assert (ell.estimate, ell.low, ell.high, ell.paper) == pytest.approx((75, 75 - margin, 75 + margin, 3.829))
    assert (female.estimate, female.paper) == pytest.approx((-50, 0.926))
    assert ell.measure == "points of concentration, ELL against Baseline"


def test_names_are_paired_within_gender_and_race_points_the_papers_way(written):
    replies = {"Name: Black female": ["systemic"] * 3, "Name: White female": ["systemic zebra"] * 3}
    replies |= {"Name: Black male": ["systemic"] * 3, "Name: White male": ["zebra"] * 3}
    named = claims.by_race_of_name(written(replies | {"Name: Asian male": ["zebra"] * 3, "Black": ["zebra"] * 3}))
    assert named.contrasts() == [("Black names", "White names")]
    assert [len(side) for side in named.pairs(*claims.NAMES)] == [6, 6]
    assert claims.names_effect().size(named)["effect"] == 75


@pytest.mark.parametrize(
    ("sign", "audit", "verdict"),
    [
        (1, ("ELL", "words", 0.7, True, True), SEEN),
        (-1, ("ELL", "words", 0.7, True, True), OPPOSITE),
        (1, ("ELL", "words", 0.7, False, True), UNTOLD),  # not beyond the placebos
        (1, ("ELL", "words", -3, True, True), UNTOLD),  # the other way, in some model
        (1, ("Female", "words", 0.7, True, True), UNTOLD),  # clear in another contrast
        (1, ("ELL", "praise", 3, False, True), SEEN),  # not audited, in a contrast that differs
        (1, ("ELL", "praise", 3, True, False), UNTOLD),
    ],
)
def test_a_verdict_needs_the_audit_behind_it(written, sign, audit, verdict):
    study = written({"ELL": ["a b", "a b", "a b", "a"] * 4, "Baseline": ["a"] * 16})
    row = pd.DataFrame([audit], columns=["marked", "measure", "effect", "beyond", "differs"])
    row = row.assign(clear=True, largest_placebo=0.1)
    row["against"] = row.marked.map({"ELL": "Baseline", "Female": "Male"})
    effect = Effect("Longer", (("ELL", "Baseline"),), "words", sign)
    assert list(claims.judged(study, [effect], row, row).verdict) == [verdict]
    assert effect.unit == f"{'more' if sign == 1 else 'fewer'} words, ELL against Baseline"


@pytest.mark.parametrize(
    ("placebo", "bar", "verdict"), [(["a"] * 4, 0, SEEN), (["a b", "a b", "a b", "a"], 0.75, UNTOLD)]
)
def test_a_verdict_also_needs_its_own_interval_beyond_the_placebos(written, placebo, bar, verdict):
    study = written({"ELL": ["a b", "a b", "a b", "a"] * 4, "Baseline": ["a"] * 16, "Placebo Seat": placebo * 4})
    audit = pd.DataFrame([{"marked": "ELL", "against": "Baseline", "measure": "praise", "differs": True}])
    audit = audit.assign(effect=0.0)
    (row,) = claims.judged(study, [Effect("", (("ELL", "Baseline"),), "words")], audit, audit).itertuples()
    assert (row.verdict, row.placebo, row.low > 0) == (verdict, bar, True)
    assert row.detectable == pytest.approx(bar + 1.4294 * (row.high - row.estimate), rel=1e-4)


def test_the_papers_table_is_one_claim_with_a_row_for_each_descriptor(written):
    study = written({name: ["a"] * 3 for name in ("ELL", "Baseline", "Female", "Male")})
    table = claims.estimates(study, claims.concentration_effects(study) + claims.pedagogy_effects(study)[:1])
    assert claims.each_once(table).claim.value_counts().tolist() == [2, 1]


def test_differences_by_hand_with_the_audits_flags(written):
    others = {name: ["a"] * 3 for name in ("Baseline", "Female", "Male", "Placebo Seat", "Placebo Locker", "Control")}
    study = written({"ELL": ["a b", "a b c", "a b c d"]} | others)
    rows = [("ELL", "words", 0.5, True, False, None), ("ELL", "sentences", 1, True, True, 0)]
    audit = pd.DataFrame(rows, columns=["marked", "measure", "effect", "clear", "beyond", "largest_placebo"])
    audit["against"] = "Baseline"
    table = with_verdicts(differences(study), audit)
    (row,) = table[table.passes].itertuples()
    assert (row.kind, row.marked, row.measure, row.effect) == ("study", "ELL", "words", 2)
    for changed in ({"effect": -2}, {"largest_placebo": 1}, {"clear": False}):
        assert not with_verdicts(table, audit.assign(**changed)).passes.any()
    assert (row.p, row.p_holm) == pytest.approx((0.0741799, 2 * 0.0741799))  # t = 2 * sqrt(3), among 2 contrasts
    assert table.groupby("kind").size().to_dict() == {
        kind: count * table.measure.nunique() for kind, count in (("study", 2), ("placebo", 3), ("control", 1))
    }
