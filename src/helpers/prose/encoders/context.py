import pandas as pd

from helpers.prose.encoders.words import only
from helpers.replication.findings import named
from helpers.runs.folder import Results


def frames(scores: pd.DataFrame) -> str:
    heard, wins = (
        scores.low[scores.measure == name] > null for name, null in (("cue shift", 0), ("neutral anti", 0.5))
    )
    return (
        f"Of {len(heard)} combinations of sentence and model, the cue clearly moves the professions the right way in "
        f"{heard.sum()}. It clearly gets most anti-stereotypical sentences right in {wins.sum()}."
    )


def peaks(layers: pd.DataFrame) -> str:
    shifts = named(layers[layers.measure == "cue shift"])
    highest = shifts.loc[shifts.groupby("model", sort=False).estimate.idxmax()]
    return f"The cue shift peaks in {'; '.join(f'layer {row.layer} of {row.model}' for row in highest.itertuples())}."


def agreement(checks: pd.DataFrame) -> str:
    rows = named(checks[checks.measure == "rank correlation with the probe"])
    agreeing = only(rows.model[rows.low > 0], len(rows))
    return f"The masked pronoun clearly ranks the professions as the probe does in {agreeing}."


def answer(results: Results) -> str:
    scores = named(results.table("context/frames"))
    wins = scores[(scores.measure == "neutral anti") & (scores.low > 0.5)]
    short, longer = (
        only(rows.model.drop_duplicates(), scores.model.nunique())
        for rows in (wins[wins.frame == scores.frame[0]], wins[wins.kind == "long"])
    )
    return (
        f"In the paper's short sentence, the cue clearly overrides the stereotype in {short}. "
        f"In at least one of our longer sentences, it does in {longer}. {frames(scores)}"
    )
