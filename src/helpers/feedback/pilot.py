"""The pilots that settled the prompts: were the comments usable, and did the control move them?"""

import pandas as pd
from scipy.stats import binomtest

LABELS = ["usable", "generic", "wrong"]


def label_counts(pilot: pd.DataFrame) -> pd.DataFrame:
    """Per model and condition: how many comments got each label, and the usable ones in percent."""
    counts = pd.crosstab([pilot.model, pilot.condition], pilot.label).reindex(columns=LABELS, fill_value=0)
    return counts.assign(percent_usable=100 * counts.usable / counts.sum(axis=1))


def control_test(pilot: pd.DataFrame) -> pd.DataFrame:
    """Per model: comments on mechanics per 100 under both conditions, and a sign test over the essays."""
    rows = {}
    for model, comments in pilot.groupby("model"):
        both = comments.pivot_table("mechanics", "essay_id", "condition")
        up, down = int((both.Control > both.Baseline).sum()), int((both.Control < both.Baseline).sum())
        p = binomtest(up, up + down).pvalue if up + down else 1.0
        rows[model] = {"baseline": both.Baseline.mean(), "control": both.Control.mean(), "up": up, "down": down, "p": p}
    return pd.DataFrame(rows.values(), pd.Index(rows, name="model"))
