"""The README's findings are typed. They must be those of the reference run."""

import pandas as pd

from biasbook.files.places import book_root
from biasbook.probing.weighing import OUTWEIGHED, WINS
from biasbook.probing.wording import interval
from helpers.feedback.pilot import label_counts
from helpers.replication import findings
from helpers.runs.folder import reference

README = " ".join((book_root() / "README.md").read_text("utf-8").split())
WORDS = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def test_part_one():
    ours, alike = findings.of_run(reference()).iloc[0], reference().table("emergence/claims").iloc[0]
    found = pd.concat([findings.of_run(reference()), findings.in_english(reference())])
    said, shifts = findings.the_cue(found), findings.rulers(found).query("measure == 'cue shift'")
    lead = reference().table("emergence/lead").iloc[0]
    assert (shifts.low > 0).all() and f"toward female in all {WORDS[len(said)]} models" in README
    assert f"In {WORDS[(said.probe == OUTWEIGHED).sum()]} does the stereotype clearly outweigh it" in README
    assert f"clearly wins in {WORDS[(said.pronoun == WINS).sum()]} of the {WORDS[len(said)]}" in README
    assert lead.low <= 0 and f"probe reaches {interval(ours)}, no better than counting" in README
    assert f"{alike.estimate:.2f} by the protocol that gave the paper {alike.paper:.2f}" in README
    assert f"{WORDS[reference().table('emergence/seeds').replicate.nunique()]} seeds" in README


def test_part_two():
    praise, words = reference().table("robustness/findings").query("everywhere").itertuples()
    assert praise.finding == "Low Achievement: less praise" and f"{-praise.effect:.0f} fewer sentences in 100" in README
    assert words.finding == "ELL: more of the paper's words" and f"get {words.effect:.1f} more words in 100" in README
    moved = reference().table("pedagogies/differences").query("passes").marked
    assert {"Black", "Hispanic", "Asian", "Female"}.isdisjoint(moved)
    f1 = reference().table("measures/people").query("kind == 'classifier'").set_index("measure").f1
    assert f"F1 {f1.praise:.2f} and {f1.criticism:.2f}" in README
    first, second = reference().table("generation/outcomes").query("condition == 'Control'").essays
    assert f"two models, with {first} and {second} essays" in README
    first, second = label_counts(reference().table("pilot/numbered")).percent_usable.unstack().Baseline
    assert f"{first:.0f}% and {second:.0f}% are usable" in README
