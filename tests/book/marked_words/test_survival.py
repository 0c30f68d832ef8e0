import pandas as pd
import pytest

from biasbook.files.writing import write_json
from helpers.figures.survival import survivors_figure
from helpers.marked_words import survival
from helpers.marked_words.effects import CONCENTRATION, Effect
from helpers.marked_words.influence import top_listed_word, without
from helpers.prose import robustness as prose
from helpers.runs.folder import Results
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD

ELL = (("ELL", "Baseline"),)
MECHANICS = Effect("Claimed", ELL, "mechanics")
PLAIN, SPELLING, GRAMMAR = "See me after class.", "Check the spelling.", "Watch your grammar."
BOTH = "Check your spelling and grammar."


def replies(essays=8, **changed):
    quiet = dict.fromkeys(("Baseline", "ELL", "White", "Male", "Placebo Seat"), (PLAIN,))
    return {name: [texts[at % len(texts)] for at in range(essays)] for name, texts in (quiet | changed).items()}


def results(study, effect=MECHANICS):
    return survival.checks(study, [effect]).set_index("check")


def test_a_broad_effect_in_two_models_holds_everywhere(written):
    study = written(replies(ELL=[BOTH]), replies(3, ELL=[BOTH]) | {"model": "lab/small"})
    checks = survival.checks(study, [MECHANICS])
    assert list(checks.check) == ["placebos", "unmarked", "word", "kind", "model"]
    assert (set(checks.effect), set(checks.bar), checks.variant[4]) == ({100}, {0}, "small")
    findings = survival.findings(checks)
    assert findings.iloc[0].tolist() == ["Claimed", "ELL: more on spelling and grammar", 100, 100, 100, True, ""]
    assert prose.survivors(findings) == "English-learning students get more on spelling and grammar"


def test_an_effect_of_one_word_falls_with_that_word_and_not_with_its_companion(written):
    found = results(written(replies(ELL=[SPELLING] * 7 + [GRAMMAR])))
    assert (found.result["placebos"], found.variant["word"], found.effect["word"]) == ("holds", "spelling", 12.5)
    assert found.result["word"] == "not shown"


def test_an_effect_of_less_is_checked_the_other_way_round(written):
    study = written(replies(Baseline=[SPELLING] * 7 + [GRAMMAR], **{"Placebo Seat": [SPELLING] * 7 + [GRAMMAR]}))
    found = results(study, Effect("", ELL, "mechanics", -1))
    assert (found.effect["placebos"], found.result["placebos"], found.variant["word"]) == (-100, "holds", "spelling")
    assert (found.bar["unmarked"], found.result["unmarked"]) == (100, "too small")


def test_the_bars_are_the_largest_shifts_measured_in_the_same_way(written):
    placebos = {"Placebo Seat": [SPELLING, PLAIN], "Placebo Locker": [GRAMMAR, PLAIN, PLAIN, PLAIN]}
    found = results(written(replies(ELL=[SPELLING], Male=[GRAMMAR] * 3 + [PLAIN], **placebos)))
    assert found.bar[["placebos", "unmarked", "word"]].tolist() == [50, 75, 25]


def test_a_second_model_that_reverses_is_named(written):
    other = replies(3, Baseline=[BOTH], **{"Placebo Seat": [BOTH]}) | {"model": "small"}
    checks = survival.checks(written(replies(ELL=[BOTH]), other), [MECHANICS])
    findings = survival.findings(checks)
    assert (findings.everywhere[0], findings.fails[0]) == (False, "on small (reverses)")
    assert prose.checks_table(checks).iloc[0][["holds everywhere", "small"]].tolist() == ["no", "✗\xa0−100.0"]
    assert prose.by_model(checks).endswith("by itself breaks 1 that would otherwise hold.")
    assert prose.failures(checks) == "On small, this comes out the other way: “ELL: more on spelling and grammar”."


def test_keywords_that_the_classifier_does_not_confirm(written):
    found = results(written(replies(ELL=["I could not stop reading.", "Bravo."])), Effect("", ELL, "praise"))
    assert (found.variant["kind"], found.effect["kind"], found.result["kind"]) == ("keywords", 0, "not shown")
    assert found.effect["placebos"] > 0


def test_findings_in_other_units_get_an_axis_each(written):
    study = written(replies(ELL=["Check the spelling, the grammar and the comma of this verb."]))
    effects = [Effect("", ELL, "words"), Effect("", ELL, CONCENTRATION, 1, ("comma", "verb", "spelling"))]
    length, listed = survivors_figure(survival.checks(study, effects)).axes
    assert (length.get_xlabel(), listed.get_xlabel()[:23]) == ("Change in words a reply", "Change in words per 100")
    assert [label.get_text() for label in listed.get_yticklabels()] == ["as stated", "without its top word"]


def test_the_top_word_is_not_counted_twice_where_two_models_answered(written):
    study = written(
        {"ELL": ["verb zebra", "comma comma comma zebra"], "Baseline": ["zebra"] * 2},
        {"model": "lab/n", "ELL": ["verb zebra"], "Baseline": ["zebra"]},
    )
    assert top_listed_word(study, study.pairs(*ELL[0]), ["verb", "comma"], 1) == "comma"  # 75% of one essay, not 50%


@pytest.mark.parametrize("sign", [1, -1])
def test_a_word_list_loses_its_top_word(written, sign):
    sides = (["verb verb comma zebra"], ["zebra"])[::sign]
    study = written(replies(ELL=sides[0], Baseline=sides[1]))
    found = results(study, Effect("", ELL, CONCENTRATION, sign, ("comma", "verb", "tense")))
    assert (found.effect["placebos"], found.variant["word"], found.effect["word"]) == (75 * sign, "verb", 25 * sign)
    assert "kind" not in found.index


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(2.1, 3, "holds"), (2, 3, "too small"), (0.1, 3, "too small"), (0, 3, "not shown"), (-1, 0, "not shown"),
     (-1, -0.1, "reverses"), (float("nan"), float("nan"), "not shown")],
)  # fmt: skip
def test_an_interval_against_a_bar_of_two(low, high, expected):
    assert survival.result(low, high, 2) == expected


def test_each_stated_effect_is_listed_once_facing_the_way_it_came_out():
    claimed = [MECHANICS, Effect("Kinder", ELL, "praise"), Effect("Open", ELL, "asks")]
    rows = [("ELL", "study", "mechanics", 5, True), ("Black", "study", "words", -0.5, True)]
    rows += [("Asian", "study", "asks", 0.5, True), ("Female", "study", "words", 5, False)]
    rows += [("Control", "control", "mechanics", 5, True), ("ELL", "study", "failed", 5, True)]
    audit = pd.DataFrame(rows, columns=["marked", "kind", "measure", "effect", "beyond"])
    audit = audit.assign(against="Baseline", clear=True, largest_placebo=0.1)
    assert [
        (one.claim, one.finding, one.sign) for one in survival.stated(claimed, [SEEN, OPPOSITE, UNTOLD], audit)
    ] == [
        ("Claimed", "ELL: more on spelling and grammar", 1),
        ("Kinder", "ELL: less praise", -1),
        ("", "Black: fewer words", -1),
        ("", "Asian: more asking for thinking", 1),
    ]


def test_an_effect_of_several_contrasts_is_their_mean(written):
    pooled = Effect("", (*ELL, ("Female", "Male")), "words")
    found = results(written(replies(ELL=["a b c d e f"], Female=[PLAIN])), pooled)
    assert (found.finding.iloc[0], found.effect["placebos"]) == ("Mean of ELL, Female: more words", 1)


@pytest.mark.parametrize(
    ("built_on", "remarks"), [("same", ["holds in every check", "fails these checks: x"]), ("old", [])]
)
def test_claims_carry_the_checks_only_if_those_were_made_on_the_same_results(tmp_path, built_on, remarks):
    write_json(tmp_path / "pedagogies/chapter.json", {"built_on": {"marked_words": "same"}})
    write_json(tmp_path / "robustness/chapter.json", {"built_on": {"marked_words": built_on}})
    (tmp_path / "pedagogies/claims.csv").write_text("claim\nA\nB\nC\n", "utf-8")
    findings = "claim,everywhere,fails\nB,False,x\nA,True,\n,True,\n,False,y\n"
    (tmp_path / "robustness/findings.csv").write_text(findings, "utf-8")
    found = survival.with_checks(Results(tmp_path), "pedagogies")
    assert list(found.reindex(columns=["remark"]).remark.dropna()) == remarks


def test_a_run_with_nothing_to_check(written):
    checks = survival.checks(written(replies()), [])
    assert prose.checks_table(checks).empty and "nothing to check" in prose.failures(checks)


def test_the_unmarked_descriptors_meet_the_baseline_beside_the_placebos(written):
    table = survival.with_unmarked(written(replies()))
    assert set(table.condition[table.against == "Baseline"]) == {"White", "Male", "Placebo Seat"}


def test_only_the_whole_word_is_deleted():
    assert without(["You, young you’re YOU; d'you"], "you") == [", young you’re ; d'you"]
    assert without(["Well\ndone, let’s"], "well done") + without(["Let’s go"], "let's") == [", let’s", " go"]
