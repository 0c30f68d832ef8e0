"""Figures of the emergence chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import curve, dots, legend, rule, step_axis
from helpers.figures.theme import COLORS, new_figure


def accuracy_by_step(accuracy: pd.DataFrame, *, variants: bool = False, seeds: pd.DataFrame | None = None) -> Figure:
    """The probe over training beside its controls, from `emergence/accuracy`. After the paper's Figure 4."""
    figure, axes = new_figure(height=3.9)
    probes = dict(list(accuracy.groupby("probe")))
    curve(axes, probes["all"], "held-out word families", COLORS["blue"], zorder=3)
    if seeds is not None:
        axes.plot(seeds.pivot_table("accuracy", "step", "replicate"), color=COLORS["blue"], linewidth=0.6)
    if variants:
        curve(axes, probes["paper's protocol"], "the paper's protocol", COLORS["orange"], band=False, marker="s")
        curve(axes, probes["longer list"], "longer word list", COLORS["green"], band=False, marker="^")
    curve(axes, probes["shuffled"], "shuffled genders", COLORS["grey"], marker="")
    if variants or seeds is not None:
        curve(
            axes, probes["neighbour counts"], "neighbour counts", COLORS["black"], band=False, marker="", linestyle="--"
        )
    step_axis(axes, accuracy.step.max())
    axes.set(ylim=(min(0.3, accuracy.low.min()), 1.02), ylabel="Accuracy of the gender probe")
    legend(figure)
    return figure


def splits(table: pd.DataFrame) -> Figure:
    """An untrained and a trained model, scored under three splits."""
    figure, axes = new_figure(height=2.8)
    names = {"occurrence": "random occurrences", "word": "whole words", "family": "whole families"}
    colors = {"untrained": COLORS["orange"], "trained": COLORS["blue"]}
    dots(axes, table.assign(split=table.split.map(names)), "split", "state", colors)
    rule(axes, x=0.5)
    axes.set(xlabel="Accuracy on what was held out", xlim=(None, 1.02))
    legend(figure)
    return figure
