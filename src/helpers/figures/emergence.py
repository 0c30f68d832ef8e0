"""Figures of the emergence chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import curve, legend, step_axis
from helpers.figures.theme import COLORS, new_figure


def accuracy_by_step(accuracy: pd.DataFrame, seeds: pd.DataFrame) -> Figure:
    """The probe over training, in each seed and as their mean. After the paper's Figure 4."""
    figure, axes = new_figure(height=3.9)
    curve(axes, accuracy[accuracy.probe == "all"], "mean of the seeds", COLORS["blue"], band=False, zorder=3)
    lines = axes.plot(seeds.pivot_table("accuracy", "step", "replicate"), color=COLORS["sky"], linewidth=0.9)
    lines[0].set_label("one seed")
    curve(axes, accuracy[accuracy.probe == "shuffled"], "shuffled genders", COLORS["grey"], marker="")
    step_axis(axes, accuracy.step.max())
    axes.set(ylim=(0.3, 1.02), ylabel="Accuracy of the gender probe")
    legend(figure)
    return figure
