"""Figures of the planted chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import legend, rule
from helpers.figures.theme import COLORS, new_figure


def dose_response(trials: pd.DataFrame) -> Figure:
    """The measured stereotype against the planted one. A dot is one trained model."""
    figure, panels = new_figure(1, 2, height=3.4)
    plain, augmented = trials[~trials.counterfactual], trials[trials.counterfactual]
    views = {"neutral gap": "Accuracy, pro minus anti", "stereotype shift": "Shift by the stereotype"}
    for axes, (measure, title) in zip(panels, views.items(), strict=True):
        axes.plot(plain.groupby("dose")[measure].mean(), color=COLORS["blue"])
        axes.plot(plain.dose, plain[measure], "o", color=COLORS["blue"], alpha=0.55, label="as planted")
        axes.plot(augmented.dose, augmented[measure], "s", color=COLORS["orange"], alpha=0.7, label="with augmentation")
        rule(axes, y=0)
        axes.set(title=title, xlabel="Planted dose", xticks=sorted(plain.dose.unique()))
    legend(figure)
    return figure
