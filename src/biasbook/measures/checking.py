"""How often each kind of measure agrees with labelled sentences."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from biasbook.files.places import data_path
from biasbook.measures.keywords import SHARES, Lexicon
from biasbook.measures.registry import KINDS, Reading
from biasbook.stats.intervals import cluster_weights, percentile_interval

REVIEW_LABELS = {"praise": "Strength", "criticism": "Weakness"}


def school_sentences() -> pd.DataFrame:
    """Our model-labelled sentences: `source`, `split`, `text`, and a true or false column for each of SHARES."""
    table = pd.read_csv(data_path("feedback", "classifier", "sentences.csv"), keep_default_na=False)
    return table.assign(**{name: table.labels.str.contains(name) for name in SHARES}).drop(columns="labels")


def review_sentences(folder: Path) -> pd.DataFrame:
    """F1000RD's `paper_id`, `split`, `text` and `label`, and a true or false column for each of REVIEW_LABELS."""
    sentences, papers, splits = (
        pd.read_csv(folder / f"{name}.csv") for name in ("prag", "review_paper_mapping", "splits")
    )
    table = sentences.merge(papers).merge(splits).rename(columns={"review_text": "text", "prag": "label"})
    return table.assign(**{name: table.label == label for name, label in REVIEW_LABELS.items()})


def answers(labelled: pd.DataFrame, lexicon: Lexicon, measures: Sequence[str] = SHARES) -> pd.DataFrame:
    """Each row once for each `measure` and `kind`, with its label as `true` and the measure's answer as `found`."""
    read = Reading(labelled, lexicon)
    parts = [
        labelled.assign(measure=name, kind=kind, true=labelled[name], found=np.greater(how(name)(read), 0))
        for name in measures
        for kind, how in KINDS.items()
        if kind == "classifier" or lexicon.roles[name]
    ]
    return pd.concat(parts, ignore_index=True).drop(columns=list(measures))


def review_answers() -> pd.DataFrame:
    """`answers` on the held-out papers with the book's lexicon, as recorded in training: counts, and no text."""
    counts = pd.read_csv(data_path("feedback", "classifier", "reviews.csv"))
    return counts.loc[counts.index.repeat(counts.pop("sentences"))].reset_index(drop=True)


def agreement(answered: pd.DataFrame, unit: str, seed: int = 0) -> pd.DataFrame:
    """Precision, recall and F1 by `measure` and `kind`. F1's 95% interval resamples the values of `unit`."""
    rows = []
    for (measure, kind), part in answered.groupby(["measure", "kind"], sort=False):
        counts = part.assign(hit=part.true & part.found).groupby(unit)[["hit", "true", "found"]].sum()
        hit, true, found = (cluster_weights(counts.index, seed) @ counts.to_numpy(float)).T
        f1 = percentile_interval(2 * hit / np.maximum(true + found, 1))
        precision, recall = (hit[0] / total[0] if total[0] else np.nan for total in (found, true))
        rows.append((measure, kind, len(part), int(true[0]), precision, recall, *f1.values()))
    return pd.DataFrame(
        rows, columns=["measure", "kind", "sentences", "true", "precision", "recall", "f1", "low", "high"]
    )


def mistakes(answered: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """For each `measure` and `kind`, a sentence drawn at random from those `missed`, and from those `wrongly found`."""
    wrong = answered[answered.true != answered.found].sample(frac=1, random_state=seed)
    wrong = wrong.assign(mistake=wrong.true.map({True: "missed", False: "wrongly found"}))
    keys = ["measure", "kind", "mistake"]
    return wrong.drop_duplicates(keys).sort_index()[[*keys, "text"]]
