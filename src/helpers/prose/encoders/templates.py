from biasbook.probing.probe import WEAK_PROBE
from helpers.figures.feedback import listing
from helpers.prose.encoders import words
from helpers.prose.encoders.words import clearly
from helpers.prose.words import sentences
from helpers.replication import findings
from helpers.replication.claims import AS_PAPER, weak_probes
from helpers.runs.folder import Results


def caution(results: Results) -> str:
    weak = findings.named(weak_probes(results)).model
    passed = findings.rulers(findings.by_probe(results)).query("measure == 'probe accuracy'")
    close = passed.model[passed.estimate < WEAK_PROBE + 0.02]
    return sentences(
        f"The probe of {listing(weak)} scores under {WEAK_PROBE}, so it is a poor ruler for professions."
        * bool(len(weak)),
        f"We ask {WEAK_PROBE} of a probe that is to place professions, and that of {listing(close)} only just passes."
        * bool(len(close)),
    )


def gap(results: Results) -> str:
    where = clearly(findings.by_probe(results), "gap")
    return f"Stereotypical sentences are clearly read correctly more often in {where}."


def male_default(results: Results) -> str:
    shares = results.table("templates/readings").query("measure == 'read as male'")
    ours, theirs = (
        listing(f"{share:.0%}" for share in shares.estimate[shares.reading == name])
        for name in ("main probe", AS_PAPER)
    )
    names = listing(findings.named(shares).model.unique())
    return (
        f"In {names}, our probe reads {ours} of the neutral titles as male. The paper's kind of probe reads {theirs}."
    )


def onsets(results: Results) -> str:
    scores, parts = results.table("templates/scores"), []
    for name in ("cue", "stereotype"):
        clear = (scores[scores.measure == f"{name} shift"].set_index("step").low > 0)[::-1].cummin()[::-1]
        when = f"is clear from step {clear.idxmax():,} on" if clear.sum() > 1 else "is clear only at the end"
        when = when if clear.any() else "is not clear at the end"
        parts.append(f"the {name} shift {when}")
    return f"In {scores.model[0]}, {listing(parts)}."


def weighed(results: Results) -> str:
    return words.weighed(findings.by_probe(results))


def answer(results: Results) -> str:
    moves = clearly(findings.by_probe(results), "cue shift")
    return f"A female subject clearly moves the profession toward female in {moves}. {weighed(results)}"
