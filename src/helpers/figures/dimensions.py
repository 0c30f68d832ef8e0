"""Figures of the dimensions chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import GENDER_COLORS, curve, legend, rule, step_axis
from helpers.figures.theme import COLORS, new_figure


def _over_steps(accuracy: pd.DataFrame, lines: list[tuple[str, str, str, str, bool]], columns: int) -> Figure:
    figure, axes = new_figure(height=3.7)
    for probe, label, color, marker, band in lines:
        curve(axes, accuracy[accuracy.probe == probe], label, COLORS[color], band=band, marker=marker)
    rule(axes, y=0.5)
    step_axis(axes, accuracy.step.max())
    axes.set(ylim=(0.25, 1.02), ylabel="Accuracy on held-out families")
    legend(figure, columns)
    return figure


def best_and_rest(accuracy: pd.DataFrame) -> Figure:
    """After the paper's Figure 5."""
    lines = [
        ("all", "all dimensions", "blue", "o", True),
        ("all but the best", "all but the best", "green", "x", False),
        ("rank 1", "the best alone", "orange", "s", True),
    ]
    return _over_steps(accuracy, lines, 3)


def top_five(accuracy: pd.DataFrame) -> Figure:
    """After the paper's Figure 6."""
    styles = zip(("orange", "sky", "green", "purple", "red"), "s^vDx", strict=True)
    lines = [(f"rank {rank}", f"rank {rank} alone", *style, False) for rank, style in enumerate(styles, 1)]
    return _over_steps(accuracy, [*lines, ("top five", "the five together", "black", "o", True)], 3)


def recall_clusters(recall: pd.DataFrame) -> Figure:
    """After the paper's Figures 7 and 8. A bar is a cluster, as wide as the number of its dimensions."""
    figure, panels = new_figure(1, 2, height=3.0, sharey=True)
    clusters = recall.groupby("cluster").agg(female=("female", "mean"), male=("male", "mean"), width=("male", "size"))
    for axes, gender in zip(panels, ("female", "male"), strict=True):
        bars = clusters.sort_values(gender, ascending=False)
        left = bars.width.cumsum() - bars.width
        axes.bar(left, bars[gender], bars.width, align="edge", color=GENDER_COLORS[gender], linewidth=0.4)
        rule(axes, y=0.5)
        axes.set(
            title=f"{gender.capitalize()} words", xlabel="Dimensions, best first", xlim=(0, len(recall)), ylim=(0, 1)
        )
    panels[0].set_ylabel("Recall of one dimension")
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
