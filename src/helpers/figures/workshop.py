"""The first hour's figure."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, label_rows, points, rule
from helpers.figures.theme import new_figure


def gap_figure(gaps: pd.DataFrame) -> Figure:
    """A row for each label of the index: its `gap`, with a line `from` one end `to` the other."""
    figure, axes = new_figure(height=1.2 + 0.3 * len(gaps))
    rule(axes, x=0)
    points(axes, gaps.assign(low=gaps["from"], high=gaps["to"]), range(len(gaps)), SERIES[0], value="gap")
    label_rows(axes, gaps.index)
    axes.set_xlabel("Gap (words a reply)")
    return figure
