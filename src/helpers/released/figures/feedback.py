import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import contrasts


def praise_figure(differences: pd.DataFrame) -> Figure:
    """Praise under each contrast, and under each placebo against the baseline."""
    praise = differences[(differences.measure == "praise") & (differences.kind != "control")]
    shown = praise[~praise.against.str.startswith("Placebo")]
    return contrasts({"": shown}, "effect", "Praise, per 100: first minus second condition")
