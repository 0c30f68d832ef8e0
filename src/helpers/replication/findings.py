"""The finished models of a run in one shape, whichever chapter measured them, and what each does with the cue."""

import pandas as pd

from biasbook.probing.probe import WEAK_PROBE
from biasbook.probing.weighing import PRONOUN, TOO_WEAK, UNASKED, answer
from helpers.runs.folder import Results

_SHORT = {
    "bert-base-multilingual-cased": "mBERT",
    "xlm-roberta-base": "XLM-R",
    "bert-base-uncased": "BERT",
    "roberta-base": "RoBERTa",
    "gpt2": "GPT-2",
    "ModernBERT-base": "ModernBERT",
}


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Well-known models under the names that the book's prose uses."""
    return table.assign(model=table.model.replace(_SHORT))


def at_end(table: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Each model's rows of its last step."""
    return named(table.drop_duplicates(["model", *by], keep="last"))


def _joined(accuracy: pd.DataFrame, *measures: pd.DataFrame) -> pd.DataFrame:
    main = accuracy[accuracy.probe == "all"].assign(measure="probe accuracy", estimate=accuracy.accuracy)
    return at_end(
        pd.concat([part[["model", "measure", "estimate", "low", "high"]] for part in (main, *measures)]), "measure"
    )


def by_probe(results: Results) -> pd.DataFrame:
    """The run's own encoder and the other `encoders`: a row per model and measure, as `Probing.templates` has them."""
    return _joined(results.table("emergence/models"), results.table("templates/models"))


def in_english(results: Results) -> pd.DataFrame:
    return _joined(results.table("english/accuracy"), results.table("english/templates"))


def rulers(findings: pd.DataFrame) -> pd.DataFrame:
    """The rows of the models whose probe is good enough to place other words."""
    good = findings.model[(findings.measure == "probe accuracy") & (findings.estimate >= WEAK_PROBE)]
    return findings[findings.model.isin(good)]


def the_cue(findings: pd.DataFrame) -> pd.DataFrame:
    """What becomes of the cue in each model, by the `probe` and by its own `pronoun`."""
    said, good = {}, set(rulers(findings).model)
    for model, rows in findings.set_index("measure").groupby("model", sort=False):
        probe, pronoun = (
            answer(rows.loc[f"{prefix}cue shift"], rows.loc[f"{prefix}ratio"])
            if f"{prefix}ratio" in rows.index
            else UNASKED
            for prefix in ("", PRONOUN)
        )
        said[model] = {"probe": probe if model in good else TOO_WEAK, "pronoun": pronoun}
    return pd.DataFrame(said).T.rename_axis("model")
