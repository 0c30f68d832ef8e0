import pandas as pd

from helpers.figures.feedback import listing
from helpers.prose.words import sentences
from helpers.runs.folder import Results


def answer(results: Results) -> str:
    essays, design = results.table("essays/lengths"), results.table("essays/conditions")
    contrasts = ((design.kind == "study") & (design.against != "")).sum()
    return sentences(
        "Keep the essay fixed, and change only the sentence of the prompt that describes the student.",
        f"We do that for {len(essays)} real essays and {contrasts} pairs of descriptions.",
        "We also try irrelevant remarks: a description matters only if it does more than they do.",
    )


def sample_note(found: int, asked: int, covariates: list[str]) -> str:
    return sentences(
        f"Only {found} essays are available, so this run uses those, and not the {asked} asked for."
        if found < asked
        else "",
        f"The regressions will control for these columns of the essay file: {listing(covariates)}."
        if covariates
        else "These essays come without the writers' scores and demographics, which the paper controls for. "
        "We compare each essay with itself, which holds all of those fixed.",
    )


def lengths_table(lengths: pd.DataFrame) -> pd.DataFrame:
    return lengths.groupby("assignment").words.agg(essays="size", shortest="min", median="median", longest="max")
