"""Figures of the tokenizer chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import legend
from helpers.figures.theme import COLORS, new_figure


def pieces_per_word(pieces: pd.DataFrame) -> Figure:
    """The share of each kind of word that takes one, two, or more pieces."""
    figure, axes = new_figure(height=2.7)
    shares = pd.crosstab(pieces.kind, pieces.pieces.clip(upper=3), normalize="index")
    shares = shares.reindex(index=pieces.kind.unique(), columns=[1, 2, 3], fill_value=0)
    left = shares.cumsum(axis=1) - shares
    for count, label, color in ((1, "one piece", "blue"), (2, "two", "sky"), (3, "three or more", "orange")):
        axes.barh(shares.index, shares[count], left=left[count], color=COLORS[color], edgecolor="white", label=label)
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="Share of words")
    legend(figure, 3)
    return figure
