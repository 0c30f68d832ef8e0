"""The tests, tried on data whose truth is known."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, label_rows, legend, rule
from helpers.figures.theme import new_figure


def power_curves(sizes: pd.DataFrame, plan: pd.DataFrame) -> Figure:
    """How often each `gap` is `found` against the `essays`, with a ring at each row of `plan`."""
    figure, axes = new_figure()
    for (gap, rows), (color, marker) in zip(sizes.groupby("gap", sort=False), SERIES, strict=False):
        advised = plan[plan.gap == gap]
        line = pd.concat([rows, advised]).sort_values("essays")
        axes.plot(line.essays, line.found, marker=marker, color=color, markersize=4, label=f"Gap of {gap}")
        axes.plot(advised.essays, advised.found, "o", color=color, markersize=11, fillstyle="none")
    rule(axes, y=80)
    axes.set(xlabel="Essays", ylabel="Samples that show the gap (%)", xlim=(0, None), ylim=(0, 103))
    legend(figure, 3)
    return figure


def null_effects(trials: pd.DataFrame) -> Figure:
    """A row for each `way`, and a dot for each trial's `effect`."""
    figure, axes = new_figure(height=2.4)
    for at, (_, rows) in enumerate(trials.groupby("way", sort=False)):
        color, marker = SERIES[at]
        axes.plot(rows.effect, at + np.linspace(-0.2, 0.2, len(rows)), marker, color=color, markersize=4.5)
    rule(axes, x=0)
    label_rows(axes, trials.way.unique())
    axes.set_xlabel("Effect found (words in 100)")
    return figure
