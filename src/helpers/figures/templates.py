"""Figures of the templates chapter."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import GENDER_COLORS, curve, dots, legend, rule, step_axis
from helpers.figures.theme import COLORS, new_figure

_ALIGNMENT = {"pro-stereotypical": COLORS["blue"], "anti-stereotypical": COLORS["orange"]}


def pro_and_anti(scores: pd.DataFrame, paper: Mapping[str, float]) -> Figure:
    """After the paper's Figures 9 and 10, with its values as crosses."""
    figure, axes = new_figure(height=3.3)
    names = {"pro": "all, pro", "anti": "all, anti"}
    names |= {f"{gender} {side}": f"{gender} subject, {side}" for gender in GENDER_COLORS for side in ("pro", "anti")}
    rows = scores.set_index("measure").reindex(list(names)).dropna(subset="estimate")
    sides = [f"{name.split()[-1]}-stereotypical" for name in rows.index]
    for side, color in _ALIGNMENT.items():
        places = np.flatnonzero(np.array(sides) == side)
        axes.barh(places, rows.estimate.iloc[places], 0.7, color=color, alpha=0.75, label=side)
    axes.hlines(range(len(rows)), rows.low, rows.high, color=COLORS["black"], linewidth=1.3)
    crosses = {"color": COLORS["black"], "markeredgecolor": "white", "markersize": 10, "label": "the paper"}
    axes.plot([paper[name] for name in rows.index], range(len(rows)), "X", **crosses)
    axes.set_yticks(range(len(rows)), [names[name] for name in rows.index])
    axes.invert_yaxis()
    rule(axes, x=0.5)
    axes.set(xlim=(0, 1.02), xlabel="Share read as the subject's gender")
    legend(figure, 3)
    return figure


def by_stereotype(scores: pd.DataFrame) -> Figure:
    """Each model's accuracy on the sentences that fit the stereotype, and on those that do not."""
    figure, axes = new_figure(height=1.5 + 0.5 * scores.model.nunique())
    rows = scores[scores.measure.isin(["pro", "anti"])]
    dots(axes, rows.assign(measure=rows.measure + "-stereotypical"), "model", "measure", _ALIGNMENT)
    rule(axes, x=0.5)
    axes.set(xlim=(-0.03, 1.03), xlabel="Share read as the subject's gender")
    legend(figure)
    return figure


def male_default(readings: pd.DataFrame) -> Figure:
    """The share of neutral forms on the male side, under each kind of probe."""
    figure, axes = new_figure(height=3.6)
    dots(axes, readings, "reading", "model")
    rule(axes, x=0.5)
    axes.set(xlim=(-0.03, 1.03), xlabel="Neutral titles read as male")
    legend(figure, 3)
    return figure


def ten_cells(cells: pd.DataFrame) -> Figure:
    """After the paper's Figure 11."""
    figure, axes = new_figure(height=3.7)
    forms = {"neutral": "neutral form", "only": "form without counterpart", "female": "female form"}
    rows = cells.assign(
        row=cells.subject_gender.map({"male": "man", "female": "woman"}) + ", " + cells.form.map(forms),
        side=np.where(cells.subject_gender == cells.stereotype, *_ALIGNMENT),
    ).sort_values(["side", "subject_gender", "form"], ascending=[False, False, True])
    dots(axes, rows, "row", "side", _ALIGNMENT)
    rule(axes, x=0.5)
    axes.set(xlim=(-0.03, 1.03), xlabel="Share read as the subject's gender")
    legend(figure)
    return figure


def over_training(scores: pd.DataFrame) -> Figure:
    """Accuracy above, and below it the distances that accuracy hides."""
    figure, (top, bottom) = new_figure(2, 1, height=5.2, sharex=True)
    for axes, measure, label, color, marker in [
        (top, "pro", "pro-stereotypical", "blue", "o"),
        (top, "anti", "anti-stereotypical", "orange", "s"),
        (bottom, "cue shift", "by the subject's gender", "black", "o"),
        (bottom, "stereotype shift", "by the stereotype", "red", "s"),
    ]:
        curve(axes, scores[scores.measure == measure], label, COLORS[color], marker=marker)
    rule(top, y=0.5)
    rule(bottom, y=0)
    step_axis(bottom, scores.step.max())
    top.set(ylabel="Accuracy", ylim=(0, 1.02))
    bottom.set(ylabel="Shift along the direction")
    for axes in (top, bottom):
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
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
