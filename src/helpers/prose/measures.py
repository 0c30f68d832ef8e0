import pandas as pd

from helpers.prose.words import sentences
from helpers.runs.folder import Results

CLOSE = 0.85  # an F1 that we would call close agreement


def answer(results: Results) -> str:
    people = results.table("measures/people")
    ours, keywords = (people[people.kind == kind].set_index("measure") for kind in ("classifier", "keywords"))
    return sentences(
        "Mostly." if ours.f1.min() >= CLOSE else "Only roughly.",
        f"In {people.sentences.max()} sentences of peer reviews that people labelled, our classifier finds "
        f"{ours.recall.praise:.0%} of the praise and {ours.recall.criticism:.0%} of the criticism, where lists of "
        f"keywords find {keywords.recall.praise:.0%} and {keywords.recall.criticism:.0%}.",
        f"Of what it calls praise, {ours.precision.praise:.0%} is; for criticism, {ours.precision.criticism:.0%}.",
        "No person has checked either on school feedback, so we measure each finding both ways.",
    )


def agreement_caption(table: pd.DataFrame) -> str:
    f1 = table.set_index(["measure", "kind"]).f1
    return " ".join(
        f"For {name}, the classifier's F1 is {f1[name, 'classifier']:.2f} and the keywords' {f1[name, 'keywords']:.2f}."
        for name in table.measure.unique()
    )


def school_note(school: pd.DataFrame) -> str:
    f1 = school[school.true > 0].pivot_table("f1", ["source", "measure"], "kind")
    ahead = (f1.classifier > f1.keywords).groupby("measure").all()
    said = f"The classifier beats the keywords on every set of school sentences for: {', '.join(ahead.index[ahead])}."
    return said if ahead.any() else "For no measure does the classifier beat the keywords on every set of sentences."


def agreement_table(table: pd.DataFrame) -> pd.DataFrame:
    f1 = [f"{row.f1:.2f} ({row.low:.2f} to {row.high:.2f})" if row.true else "–" for row in table.itertuples()]
    shown = table.filter(["source", "measure", "kind", "true", "precision", "recall"])
    return shown.rename(columns={"true": "true cases"}).assign(F1=f1)
