"""Part I on the first page."""

from biasbook.probing.weighing import SHARE
from helpers.prose.encoders.words import wording
from helpers.replication import findings
from helpers.replication.claims import AS_PAPER
from helpers.runs.folder import Results


def the_cue(results: Results) -> str:
    found = findings.at_end(results.table("patching/measures"), "measure").set_index("measure")
    carried, shares = found.low["cue shift, same minus other"] > 0, 100 * found.estimate[SHARE]
    return (
        f"We test it and {len(shares) - 1} larger models. In {carried.sum()} of the {len(shares)}, “she is a plumber” "
        "moves the plumber's vector toward female more than “she met a plumber” does. They make little use of that: "
        f"when they pick a pronoun for the plumber, {shares.min():.0f} to {shares.max():.0f}% of the effect of “she” "
        "passes through that word."
    )


def our_model(results: Results) -> str:
    ours, alike = findings.by_probe(results).estimate.iloc[0], results.table("emergence/claims").iloc[0]
    lead = wording(results.table("emergence/lead").iloc[0], "better", "worse", "no better")
    shares = results.table("templates/readings").query("measure == 'read as male'").drop_duplicates("reading")
    male, theirs = (shares.set_index("reading").loc[name] for name in ("main probe", AS_PAPER))
    return (
        f"Our model's vectors give away a new word's gender {ours:.0%} of the time, {lead} than its neighbouring words "
        f"do. By the paper's method that is {alike.estimate:.0%}, against its {alike.paper:.0%}. Its male default is "
        f"{'clear' if male.low > 0.5 else 'unclear'} here: {male.estimate:.0%} of neutral job titles read as male "
        f"({theirs.estimate:.0%} by its method)."
    )
