"""Figures of the corpus chapter."""

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import GENDER_COLORS, boxes, legend
from helpers.figures.theme import COLORS, new_figure


def pipeline() -> Figure:
    """The method of Part I, after the paper's Figure 1."""
    figure, axes = new_figure(height=3.9)
    steps = [
        ("Corpus", "Clean the text, and split it by document"),
        ("Tokenizer", "Cut words into pieces"),
        ("Pretraining", "Guess hidden pieces. Keep copies of the model as it learns: its checkpoints"),
        ("Probe", "At each checkpoint, fit a boundary between the vectors of male and female words"),
        ("Templates", "Take the plumber's vector in “She is a plumber”"),
        ("Result", "Is that vector on the female side?"),
    ]
    boxes(axes, steps)
    return figure


def profession_counts(terms: pd.DataFrame) -> Figure:
    """How many profession forms the training split has never, hardly or often seen."""
    figure, axes = new_figure(height=2.9)
    jobs = terms[terms.kind == "profession"]
    labels = ["never", "1 to 19", "20 to 99", "100 or more"]
    counts = pd.crosstab(pd.cut(jobs.train, [-1, 0, 19, 99, float("inf")], labels=labels), jobs.gender)
    counts = counts.reindex(index=labels, columns=["neutral", "female"], fill_value=0)
    for shift, form, color in ((-0.2, "neutral", COLORS["blue"]), (0.2, "female", GENDER_COLORS["female"])):
        bars = axes.bar([place + shift for place in range(4)], counts[form], 0.38, color=color, label=f"{form} form")
        axes.bar_label(bars)
    axes.set_xticks(range(4), labels)
    axes.margins(y=0.12)
    axes.set(xlabel="Occurrences in the training split", ylabel="Profession forms")
    legend(figure)
    return figure
