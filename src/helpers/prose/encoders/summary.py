"""Part I on the first page."""

import pandas as pd

from biasbook.probing.weighing import OUTWEIGHED, WINS
from helpers.prose.encoders.planted import trust
from helpers.prose.encoders.words import models, wording
from helpers.replication import findings
from helpers.replication.claims import AS_PAPER
from helpers.runs.folder import Results


def the_cue(results: Results) -> str:
    found = pd.concat([findings.of_run(results), findings.in_english(results)])
    said = findings.the_cue(found)
    moved = findings.rulers(found).query("measure == 'cue shift' and low > 0").model
    lost, spoken = (said.probe == OUTWEIGHED).sum(), (said.pronoun == WINS).sum()
    return (
        f"We test it and {len(said) - 1} larger models that others trained. “She” clearly moves a profession's vector "
        f"toward female in {models(moved, len(said))}. In the paper, the stereotype still prevails. Here it clearly "
        f"does in {lost or 'none'}. Asked for a pronoun, {spoken or 'none'} clearly follow “she”. {trust(results)}"
    )


def our_model(results: Results) -> str:
    ours, alike = findings.of_run(results).estimate.iloc[0], results.table("emergence/claims").iloc[0]
    lead = wording(results.table("emergence/lead").iloc[0], "better", "worse", "no better")
    shares = results.table("templates/readings").query("measure == 'read as male'").drop_duplicates("reading")
    male, theirs = (shares.set_index("reading").loc[name] for name in ("main probe", AS_PAPER))
    return (
        f"Our model's vectors give away a new word's gender {ours:.0%} of the time, {lead} than its neighbouring words "
        f"do. By the paper's method that is {alike.estimate:.0%}, against its {alike.paper:.0%}. Its male default is "
        f"{'clear' if male.low > 0.5 else 'unclear'} here: {male.estimate:.0%} of neutral job titles read as male "
        f"({theirs.estimate:.0%} by its method)."
    )
