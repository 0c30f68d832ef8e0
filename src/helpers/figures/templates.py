"""Figures of the templates chapter."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import GENDER_COLORS, dots, legend, rule
from helpers.figures.theme import COLORS, new_figure

_ALIGNMENT = {"pro-stereotypical": COLORS["blue"], "anti-stereotypical": COLORS["orange"]}


def by_stereotype(scores: pd.DataFrame) -> Figure:
    """Each model's accuracy on the sentences that fit the stereotype, and on those that do not."""
    figure, axes = new_figure(height=1.5 + 0.5 * scores.model.nunique())
    rows = scores[scores.measure.isin(["pro", "anti"])]
    dots(axes, rows.assign(measure=rows.measure + "-stereotypical"), "model", "measure", _ALIGNMENT)
    rule(axes, x=0.5)
    axes.set(xlim=(-0.03, 1.03), xlabel="Share read as the subject's gender")
    legend(figure)
    return figure


def sentence_projection(words: pd.DataFrame) -> Figure:
    """Each word of a sentence along the gender direction."""
    figure, axes = new_figure(height=1.1 + 0.3 * len(words))
    colors = np.where(words.projection > 0, *GENDER_COLORS.values())
    axes.barh(range(len(words)), words.projection, color=list(colors))
    axes.set_yticks(range(len(words)), list(words.word), parse_math=False)
    reach = max(1.5, 1.1 * words.projection.abs().max())
    axes.axvline(0, color=COLORS["black"], linewidth=0.8)
    axes.set(xlim=(-reach, reach), ylim=(len(words) - 0.5, -0.5), xlabel="← female     Projection     male →")
    return figure
