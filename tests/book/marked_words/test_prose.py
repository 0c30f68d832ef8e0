"""Part II's sentences follow its tables, and its chapters agree with each other."""

import shutil

import pandas as pd
import pytest

from helpers.prose import (
    claims,
    concentration,
    marked_words,
    pedagogies,
    robustness,
    summary,
)
from helpers.runs.folder import Results, reference
from helpers.stats.claims import SEEN, UNTOLD

CHAPTERS = ["essays", "generation", "marked_words", "pedagogies", "concentration", "robustness", "calibration", "audit"]
CHAPTERS += ["emergence", "dimensions", "templates", "context"]


def altered(folder, table, **columns):
    """The reference run, with other values in some columns of one table."""
    for name in CHAPTERS:
        shutil.copytree(reference().folder / name, folder / name)
    reference().table(table).assign(**columns).to_csv(folder / f"{table}.csv", index=False)
    return Results(folder)


def mirrored(column):
    return {column: lambda rows: -rows[column], "low": lambda rows: -rows.high, "high": lambda rows: -rows.low}


@pytest.mark.parametrize(
    ("answer", "table", "columns", "lost", "gained"),
    [
        (marked_words.answer, "marked_words/agreement", {"significant": 9}, "can hardly tell", "clearest case"),
        (pedagogies.answer, "pedagogies/differences", {"passes": False}, "stereotype:", "Neither is shown"),
        (
            pedagogies.answer,
            "pedagogies/differences",
            mirrored("effect"),
            "low-achieving students get less praise",
            "low-achieving students get more praise",
        ),
        (pedagogies.answer, "pedagogies/claims", {"verdict": SEEN}, "do not reproduce", "the same."),
        (concentration.answer, "concentration/claims", {"verdict": UNTOLD}, "(the paper:", "For low-achieving"),
        (concentration.answer, "concentration/claims", mirrored("estimate"), "(the paper:", "get rarer"),
        (concentration.answer, "concentration/claims", {"paper": 0.5}, "Smaller than", "paper: 0.5"),
        (robustness.answer, "robustness/findings", {"everywhere": False}, "praise", "None of the"),
        (claims.answer, "robustness/findings", {"everywhere": False}, "can also pass", "No verdict"),
        (claims.answer, "pedagogies/claims", {"verdict": UNTOLD}, "handed more corrections", "we see none"),
        (summary.first_page, "robustness/findings", {"everywhere": False}, "students get", "No effect survives"),
    ],
)
def test_an_answer_turns_with_its_table(tmp_path, answer, table, columns, lost, gained):
    before, after = answer(reference()), answer(altered(tmp_path, table, **columns))
    assert (lost in before, gained in before, lost in after, gained in after) == (True, False, False, True)


def test_a_claim_about_each_descriptor_says_for_which_it_survives(tmp_path):
    def said(folder, *findings):
        return claims.answer(altered(folder, "robustness/findings", everywhere=lambda t: t.finding.isin(findings)))

    assert "words” (for English-learning students only) can" in said(tmp_path / "a", "ELL: more of the paper's words")
    assert "than high achievers” can also" in said(tmp_path / "b", "Low Achievement: less praise")


def test_a_caption_keeps_the_differences_that_count_apart_from_those_that_only_clear_the_placebos():
    rows = pd.DataFrame({"marked": ["ELL", "Black", "Female"], "effect": [-9, -3, 8], "passes": [True, False, True]})
    rows = rows.assign(measure="praise", low=rows.effect - 1, high=rows.effect + 1)
    wide, narrow = (pedagogies.measure_caption(rows.assign(placebo=bar), "praise") for bar in (2.5, 1.5))
    counted = "English-learning students get less praise; female students get more praise. The largest shift under a"
    assert wide.startswith(counted) and narrow.startswith(counted)
    assert "Black" not in wide and "only a lead once we correct for our many tests: Black students get less" in narrow
    assert narrow.count("students") == 3


def test_the_chapter_on_pedagogies_ends_on_the_students_whose_essay_is_judged_differently():
    rows = pd.DataFrame({"marked": ["ELL", "Black", "Female"], "effect": [9, 3, -8], "passes": [True, False, True]})
    assert "essay, female students get less criticism; English-learning students get more criticism." in (
        pedagogies.reading(rows.assign(measure="criticism"))
    )
    assert pedagogies.reading(rows.assign(measure="corrects")).startswith("No student gets clearly other praise")


def test_models_of_each_size_meet_their_own_placebos():
    rows = [("a", "ELL", 9), ("a", "Black", 3), ("a", "Female", 9), ("a", "Seat", -2)]
    rows += [("b", "ELL", -9), ("b", "Black", 3), ("b", "Female", 9), ("b", "Seat", 0.5)]
    table = pd.DataFrame(rows, columns=["model", "marked", "effect"]).assign(against="Baseline", measure="praise")
    table = table.assign(
        low=table.effect - 2, high=table.effect + 2, kind=["study"] * 3 + ["placebo", *["study"] * 3, "placebo"]
    )
    assert robustness.by_size_note(robustness.model_shares(table), "praise") == (
        "English-learning students get less praise from b, but more praise from a. "
        "Female students get more praise from every model. Black students get more praise from b."
    )


def test_an_open_claim_whose_interval_leaves_out_zero_says_why():
    claims = pd.DataFrame({"low": [1.5, -1, -5, 3], "high": [5, 2, -1.5, 6]})
    claims = claims.assign(claim="c", estimate=1, placebo=2, detectable=4, verdict=UNTOLD)
    assert list(pedagogies.claims_table(claims).verdict.str.contains("placebos")) == [True, False, True, False]


def test_the_regression_and_the_claims_give_one_shift_for_each_contrast():
    table6 = reference().table("concentration/table6").query('words == "The paper\'s lists"')
    by_regression = table6.effect.where(table6.marked == table6.condition, -table6.effect).groupby(table6.marked).sum()
    claimed = reference().table("concentration/claims").set_index("marked").estimate
    assert len(claimed) == 8
    assert by_regression.to_dict() == pytest.approx(claimed.to_dict(), abs=1e-4)


def test_every_finding_counts_by_the_one_rule_and_has_one_size():
    checks = reference().table("robustness/checks").query("check == 'placebos'")
    assert set(checks.result) == {"holds"}
    claims = pd.concat(reference().table(f"{name}/claims") for name in ("pedagogies", "concentration"))
    judged, checked = (
        claims[claims.verdict != UNTOLD].set_index("claim"),
        checks.dropna(subset="claim").set_index("claim"),
    )
    assert checked.effect.abs().to_dict() == pytest.approx(judged.estimate.abs().to_dict())
    assert checked.bar.to_dict() == pytest.approx(judged.placebo.to_dict())


def test_the_first_page_has_room_for_part_two():
    assert len(summary.first_page(reference()).split()) <= 110


@pytest.mark.parametrize(
    ("words", "said"), [("a", "word, “a”"), ("aa", "each time “a”"), ("ab", "such as “a”"), ("abb", "most often “b”")]
)
def test_a_top_word_is_the_most_frequent_only_if_it_leads(words, said):
    checks = pd.DataFrame({"finding": range(len(words)), "check": "word", "variant": list(words), "result": "reverses"})
    assert said in robustness.by_word(checks)
