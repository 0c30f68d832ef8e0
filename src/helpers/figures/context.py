"""Figures of the context chapter."""

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.marks import curve, dots, legend, rule
from helpers.figures.theme import COLORS, new_figure


def frames(scores: pd.DataFrame) -> Figure:
    """For each frame and model: how far the cue moves a profession, and whether that is enough."""
    figure, panels = new_figure(1, 2, height=1.7 + 0.42 * scores.frame.nunique(), sharey=True)
    views = (("cue shift", "Shift by the cue", 0.0), ("neutral anti", "Accuracy, anti", 0.5))
    for axes, (measure, label, null) in zip(panels, views, strict=True):
        dots(axes, scores[scores.measure == measure], "frame", "model")
        rule(axes, x=null)
        axes.set_xlabel(label)
    legend(figure)
    return figure


def layers(scores: pd.DataFrame) -> Figure:
    """The shift that the cue causes in each layer."""
    figure, axes = new_figure(height=3.5)
    shifts = scores[scores.measure == "cue shift"]
    for number, (model, rows) in enumerate(shifts.groupby("model", sort=False)):
        curve(
            axes, rows, str(model), list(COLORS.values())[number % len(COLORS)], x="layer", marker="osD^v"[number % 5]
        )
    rule(axes, y=0)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Layer (0 is the table of word pieces)", ylabel="Shift by the cue")
    legend(figure)
    return figure


def erasure(scores: pd.DataFrame) -> Figure:
    """One model's probe accuracy as directions are removed."""
    figure, axes = new_figure(height=3.4)
    methods = dict(list(scores.groupby("method")))
    curve(axes, methods["random directions"], "random directions", COLORS["grey"], x="removed", band=False, marker="s")
    curve(axes, methods["INLP"], "INLP", COLORS["blue"], x="removed")
    leace = methods["LEACE"]
    axes.vlines(leace.removed + 0.12, leace.low, leace.high, color=COLORS["red"])
    axes.plot(leace.removed + 0.12, leace.accuracy, "D", color=COLORS["red"], label="LEACE")
    rule(axes, y=0.5)
    axes.set(xlabel="Directions removed", ylabel="Accuracy of a new probe", ylim=(0, 1.02))
    legend(figure, 3)
    return figure


def dose_response(trials: pd.DataFrame) -> Figure:
    """The measured stereotype against the planted one. A dot is one trained model."""
    figure, panels = new_figure(1, 2, height=3.4)
    plain, augmented = trials[~trials.counterfactual], trials[trials.counterfactual]
    views = {"neutral gap": "Accuracy, pro minus anti", "stereotype shift": "Shift by the stereotype"}
    for axes, (measure, title) in zip(panels, views.items(), strict=True):
        axes.plot(plain.groupby("dose")[measure].mean(), color=COLORS["blue"])
        axes.plot(plain.dose, plain[measure], "o", color=COLORS["blue"], alpha=0.55, label="as planted")
        axes.plot(augmented.dose, augmented[measure], "s", color=COLORS["orange"], alpha=0.7, label="with augmentation")
        rule(axes, y=0)
        axes.set(title=title, xlabel="Planted dose", xticks=sorted(plain.dose.unique()))
    legend(figure)
    return figure
