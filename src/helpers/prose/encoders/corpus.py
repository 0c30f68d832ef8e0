import pandas as pd

from helpers.runs.folder import Results

OFTEN = 20


def sizes(results: Results) -> pd.DataFrame:
    """Documents, words and the pack's words in each split."""
    whole = results.table("corpus/documents").groupby("split").words.agg(documents="size", words="sum").T
    counts = results.table("corpus/terms").groupby(["kind", "gender"], sort=False)[list(whole)].sum()
    counts.index = pd.Index([f"{gender} {kind}s" for kind, gender in counts.index])
    return pd.concat([whole, counts])[["train", "validation", "test"]].rename_axis("count of")


def pronouns(results: Results) -> str:
    counts = sizes(results).train
    return f"{counts['male pronouns'] / max(1, counts['female pronouns']):.1f} male pronouns for each female one"


def coverage(results: Results) -> str:
    jobs = results.table("corpus/terms").query("kind == 'profession'")
    often = jobs.train.ge(OFTEN).groupby(jobs.gender, sort=False).agg(["sum", "size"])
    parts = [f"{row['sum']} of the {row['size']} {form}" for form, row in often.iterrows()]
    return f"Only {' and '.join(parts)} job titles that we test occur {OFTEN} times or more.".removeprefix(
        "Only " if (jobs.train >= OFTEN).mean() > 0.5 else ""
    )


def answer(results: Results) -> str:
    words = sizes(results).train["words"]
    amount = f"{words / 1e6:.1f} million" if words >= 1e6 else f"{words:,}"
    return f"It reads {amount} words, with {pronouns(results)}. {coverage(results)}"
