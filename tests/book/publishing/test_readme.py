"""The README's findings are typed. They must be those of the reference run."""

import pandas as pd

from biasbook.auditing.planning import advised
from biasbook.files.places import book_root, data_path
from biasbook.probing.weighing import SHARE
from helpers.feedback.pilot import label_counts
from helpers.replication import findings
from helpers.replication.claims import paper
from helpers.runs.folder import reference

README = " ".join((book_root() / "README.md").read_text("utf-8").split())
WORDS = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def test_part_one():
    ours = reference().table("emergence/accuracy").groupby("probe").accuracy.last()
    found = findings.at_end(reference().table("patching/measures"), "measure").set_index("measure")
    carried, share = (found.low["cue shift, same minus other"] > 0).sum(), 100 * found.estimate[SHARE]
    reworded = reference().table("patching/attempts").query("attempt == 'works as, works with'").set_index("measure")
    lead = reference().table("emergence/lead").iloc[0]
    assert f"In all {WORDS[carried]} published models" in README and len(share) == carried + 1
    assert f"only {share.min():.0f} to {share.max():.0f}% of the subject's effect" in README
    assert f"up to {reworded.estimate[SHARE].max():.0%} in another wording" in README
    assert lead.low <= 0 and f"probe reaches {ours['all']:.2f}, no better than counting" in README
    alike = ours["paper's protocol"]
    assert f"{alike:.2f} by the protocol that gave the paper {paper()['probe_accuracy']:.2f}" in README
    assert f"{WORDS[reference().table('emergence/seeds').replicate.nunique()]} seeds" in README


def test_part_two():
    was, now = (reference().table(f"confirmation/{name}").set_index("test") for name in ("first", "fresh"))
    assert list(now.result[["B1", "A1", "B2", "B3"]]) == ["confirmed", "not confirmed", "not confirmed", "not reached"]
    assert f"{now.effect.B1:.1f} fewer sentences in 100" in README and min(was.low.B3, now.low.B3) > 0
    assert f"from {was.effect.A1:.1f} sentences in 100 to {now.effect.A1:.1f}, and just" in README and now.p.A1 < 0.03
    assert f"up to {now.high.A1:.1f} may remain" in README
    assert (reference().table("confirmation/remedies").query("gap == 'B1'").left_low > 0).sum() == 2
    sides = reference().table("robustness/sides").set_index(["model", "marked"]).effect
    assert sides["SmolLM3-3B", "High Achievement"] > -sides["SmolLM3-3B", "Low Achievement"] > 0
    granite = sides["granite-3.3-2b-instruct"]
    assert -granite["Low Achievement"] > granite["High Achievement"] > 0
    f1 = reference().table("measures/people").query("kind == 'classifier'").set_index("measure").f1
    assert f"F1 {f1.praise:.2f} and {f1.criticism:.2f}" in README
    first, second = reference().table("generation/outcomes").query("condition == 'Control'").essays
    assert f"two models, with {first} and {second} essays" in README
    first, second = label_counts(reference().table("pilot/numbered")).percent_usable.unstack().Baseline
    assert f"{first:.0f}% and {second:.0f}% are usable" in README


def test_the_audit():
    zoo = pd.read_csv(data_path("benchmarks", "audit_zoo.csv"), index_col="tool")
    found, missed = (zoo.loc[f"wording: an insult in {share}%"] for share in (15, 10))
    assert found.passes == 0 and f"advised {found.essays} essays" in README and found.essays == advised(1)
    assert f"One in 10% passed {missed.passes} times" in README
