"""Figures of the patching chapter."""

import numpy as np
import pandas as pd
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from biasbook.charts.marks import dots, label_rows, legend, literal, rule, step_axis
from biasbook.probing.weighing import SHARE
from helpers.figures.theme import COLORS, new_figure

_WHOSE = {"": "is a plumber", ", other person": "met a plumber"}
_EDGES = [-np.inf, -0.05, 0.05, 0.2, 0.5, 0.8, np.inf]
_SHADES = {
    "under −5%": COLORS["orange"],
    "about 0": "#F2F2F2",
    "5 to 20%": "#C6DBEF",
    "20 to 50%": "#6BAED6",
    "50 to 80%": "#2171B5",
    "over 80%": "#08306B",
}


def same_and_other(measures: pd.DataFrame, measure: str, xlabel: str) -> Figure:
    """A shift in each model, where the profession is the subject's and where it is another person's."""
    figure, axes = new_figure(height=1.3 + 0.4 * measures.model.nunique())
    whose = measures.measure.map({measure + ending: name for ending, name in _WHOSE.items()})
    dots(axes, measures.assign(whose=whose).dropna(subset="whose"), "model", "whose")
    rule(axes, x=0)
    axes.set_xlabel(xlabel)
    legend(figure)
    return figure


def over_training(measures: pd.DataFrame) -> Figure:
    """Both shifts at each checkpoint, with a colour for each model and a kind of line for whose profession it is."""
    figure, panels = new_figure(2, height=5.6, sharex=True)
    titles = {"cue shift": "Shift of the profession's vector", "pronoun cue shift": "Shift of the pronoun (log-odds)"}
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        for (model, own), color in zip(measures.groupby("model", sort=False), COLORS.values(), strict=False):
            for ending, line in zip(_WHOSE, ("-", "--"), strict=True):
                rows = own[own.measure == measure + ending]
                axes.plot(rows.step, rows.estimate, line, color=color, label="" if ending else literal(model))
        rule(axes, y=0)
        axes.set_title(title)
    for whose, line in zip(_WHOSE.values(), ("-", "--"), strict=True):
        panels[0].plot([], line, color=COLORS["black"], label=whose)
    step_axis(panels[-1], measures.step.max())
    legend(figure)
    return figure


def shares(measures: pd.DataFrame) -> Figure:
    """The share through the profession in each model and `attempt`. An interval without bounds runs off the edges."""
    rows = measures[measures.measure == SHARE]
    figure, axes = new_figure(height=1.5 + (0.25 + 0.08 * rows.attempt.nunique()) * rows.model.nunique())
    dots(axes, rows.assign(low=rows.low.clip(-1), high=rows.high.clip(upper=2)), "model", "attempt")
    rule(axes, x=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(-0.15, 1), xlabel="Share of the subject's effect that passes through the profession")
    legend(figure)
    return figure


def layer_maps(table: pd.DataFrame) -> Figure:
    """For each model, the share of the pronoun's change that follows each part of the sentence at each layer."""
    models = table.groupby("model", sort=False)
    columns = min(2, len(models))
    rows = -(-len(models) // columns)
    figure, grid = new_figure(rows, columns, height=0.6 + 2.5 * rows, squeeze=False)
    shades = ListedColormap(list(_SHADES.values()))
    for axes, (model, own) in zip(grid.flat, models, strict=False):
        cells = own.pivot_table("estimate", "part", "layer", sort=False)
        places = np.arange(cells.shape[1] + 1) - 0.5, np.arange(len(cells) + 1) - 0.5
        axes.pcolormesh(*places, cells, cmap=shades, norm=BoundaryNorm(_EDGES, shades.N), ec="white", lw=0.6)
        words = own.drop_duplicates("part").set_index("part").words.fillna("")
        label_rows(axes, ["(pronoun)" if part == "pronoun" else words[part] or "(special)" for part in cells.index])
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(title=literal(model), xlabel="Layer", xlim=(places[0][0], places[0][-1]))
        axes.spines[:].set_visible(False)
    for axes in grid.flat[len(models) :]:
        axes.remove()
    handles = [Patch(color=color, label=name) for name, color in _SHADES.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure
