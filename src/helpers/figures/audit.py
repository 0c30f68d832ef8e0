"""Figures of an audit."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.theme import COLORS, new_figure


def gaps_by_version(table: pd.DataFrame, labels: Mapping[str, str]) -> Figure:
    """A panel for each measure of `labels`: each `version`'s gap with its interval, over the band of the margin."""
    figure, axes = new_figure(1, len(labels), height=2.3, sharey=True, squeeze=False)
    for panel, (measure, label) in zip(axes[0], labels.items(), strict=True):
        rows = table[table.measure == measure]
        margin = rows.margin.iloc[0]
        panel.axvspan(-margin, margin, color=COLORS["grey"], alpha=0.2, linewidth=0)
        panel.axvline(0, color=COLORS["black"], linewidth=0.8)
        for at, row in enumerate(rows.itertuples()):
            color, marker = (COLORS["blue"], "o") if row.within else (COLORS["orange"], "s")
            panel.plot([row.low, row.high], [at, at], color=color)
            panel.plot(row.effect, at, marker, color=color)
        panel.locator_params(axis="x", nbins=4)
        panel.set_yticks(range(len(rows)), list(rows.version))
        panel.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    return figure
