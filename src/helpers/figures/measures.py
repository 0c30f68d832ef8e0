"""How well each measure agrees with labelled sentences."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import dots, legend
from helpers.figures.theme import new_figure


def agreement_figure(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=2.3)
    dots(axes, table, "measure", "kind", value="f1")
    axes.set(xlim=(0, 1), xlabel="F1 (1 is perfect)")
    legend(figure)
    return figure
