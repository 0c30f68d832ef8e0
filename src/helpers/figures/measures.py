"""How well each measure agrees with labelled sentences."""

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import series


def agreement_figure(table: pd.DataFrame) -> Figure:
    figure = series(table, "measure", "kind", "F1 (1 is perfect)", value="f1")
    figure.axes[0].set_xlim(0, 1)
    return figure
