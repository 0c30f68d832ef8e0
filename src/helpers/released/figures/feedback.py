from collections.abc import Callable

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from helpers.figures.display import show
from helpers.figures.feedback import _literal, contrasts, listing, source_of
from helpers.figures.theme import COLORS, new_figure
from helpers.runs.folder import Results, reference


def praise_figure(differences: pd.DataFrame) -> Figure:
    """Praise under each contrast, and under each placebo against the baseline."""
    praise = differences[(differences.measure == "praise") & (differences.kind != "control")]
    shown = praise[~praise.against.str.startswith("Placebo")]
    return contrasts({"": shown}, "effect", "Praise, per 100: first minus second condition")


def show_both(
    run: Results, name: str, draw: Callable[[pd.DataFrame], Figure], finding: Callable[[pd.DataFrame], str], alt: str
) -> None:
    """Draw this run's table and, unless it was made from the recorded replies, the reference run's."""
    for results in [run] if run.json("generation/source")["recorded"] else [run, reference()]:
        table = results.table(name)
        source = source_of(results) if results is run else f"{results.source}, for comparison"
        show(draw(table), finding(table), alt=alt, source=source)


def essay_lengths(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=2.8)
    sns.histplot(
        table.assign(assignment=_literal(table.assignment)), x="words", hue="assignment", element="step", ax=axes
    )
    axes.set(xlabel="Words in the essay", ylabel="Essays")
    return figure


def error_rates(table: pd.DataFrame) -> Figure:
    """Four panels of bars: two kinds of false alarm, power, and false discoveries."""
    figure, axes = new_figure(2, 2, height=5, sharey=True)
    for panel, (case, rows) in zip(axes.flat, table.groupby("case", sort=False), strict=False):
        colors = np.where(rows.method.str.startswith("Paired"), COLORS["blue"], COLORS["orange"])
        bars = panel.barh(rows.method, rows.percent, color=colors)
        panel.bar_label(bars, fmt="%.1f", padding=3, fontsize=9.5)
        panel.set(title=f"{case} (%)", xlim=(0, max(12, 1.3 * rows.percent.max())))
        panel.tick_params(axis="y", length=0)
    axes[0, 0].invert_yaxis()
    return figure


def verdict_finding(table: pd.DataFrame) -> str:
    groups = table[table.kind == "study"].groupby("verdict", sort=False).marked
    said = " ".join(f"{str(verdict).capitalize()}: {listing(names)}." for verdict, names in groups)
    return f"{said} Lines are 95% intervals, and the band reaches from guessing to the best placebo."
