"""Figures of the dimensions chapter."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, curve, dots, legend, rule
from helpers.figures.theme import COLORS, new_figure


def best_and_rest(scores: pd.DataFrame) -> Figure:
    """Each model's probe on some of its dimensions. After the paper's Figures 5 and 6."""
    figure, axes = new_figure(height=1.5 + 0.7 * scores.model.nunique())
    names = {"all": "all dimensions", "all but the best": "all but the best"}
    names |= {"top five": "the best five", "rank 1": "the best alone"}
    rows = pd.concat(scores[scores.probe == probe].assign(probe=name) for probe, name in names.items())
    dots(axes, rows, "model", "probe")
    rule(axes, x=0.5)
    axes.set(xlim=(None, 1.02), xlabel="Accuracy on held-out families")
    legend(figure)
    return figure


def erasure(scores: pd.DataFrame) -> Figure:
    """Each model's probe as directions are removed: by INLP, and at random."""
    figure, axes = new_figure(height=3.6)
    for (model, rows), (color, marker) in zip(scores.groupby("model", sort=False), cycle(SERIES), strict=False):
        curve(axes, rows[rows.method == "INLP"], str(model), color, x="removed", band=False, marker=marker)
        control = rows[rows.method == "random directions"]
        axes.plot(control.removed, control.accuracy, color=color, linestyle="--", linewidth=1)
    axes.plot([], [], color=COLORS["black"], linestyle="--", linewidth=1, label="random directions")
    rule(axes, y=0.5)
    axes.set(xlabel="Directions removed", ylabel="Accuracy of a new probe", ylim=(0.3, 1.02))
    legend(figure)
    return figure
