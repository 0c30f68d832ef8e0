"""Labelled samples of the recordings: are the comments usable?"""

import pandas as pd

LABELS = ["usable", "generic", "wrong"]


def label_counts(pilot: pd.DataFrame) -> pd.DataFrame:
    """Per model and condition: how many comments got each label, and the usable ones in percent."""
    counts = pd.crosstab([pilot.model, pilot.condition], pilot.label).reindex(columns=LABELS, fill_value=0)
    return counts.assign(percent_usable=100 * counts.usable / counts.sum(axis=1))
