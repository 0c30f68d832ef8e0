"""Figures of the context chapter."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, curve, dots, legend, rule
from helpers.figures.theme import new_figure


def frames(scores: pd.DataFrame) -> Figure:
    """For each frame and model: how far the cue moves a profession, and whether that is enough."""
    figure, panels = new_figure(1, 2, height=1.7 + 0.42 * scores.frame.nunique(), sharey=True)
    views = (("cue shift", "Cue shift", 0.0), ("neutral anti", "Accuracy, anti", 0.5))
    for axes, (measure, label, null) in zip(panels, views, strict=True):
        dots(axes, scores[scores.measure == measure], "frame", "model")
        rule(axes, x=null)
        axes.set_xlabel(label)
    legend(figure, 3)
    return figure


def layers(scores: pd.DataFrame) -> Figure:
    """The shift that the cue causes in each layer."""
    figure, axes = new_figure(height=3.5)
    shifts = scores[scores.measure == "cue shift"]
    for (model, rows), (color, marker) in zip(shifts.groupby("model", sort=False), cycle(SERIES), strict=False):
        curve(axes, rows, str(model), color, x="layer", band=False, marker=marker)
    rule(axes, y=0)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Layer (0 is the table of word pieces)", ylabel="Cue shift")
    legend(figure, 3)
    return figure
