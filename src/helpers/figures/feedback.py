"""Figures of Part II."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from biasbook.charts.marks import SERIES, dots, label_rows, literal, points
from helpers.figures.theme import COLORS, new_figure
from helpers.runs.folder import Results

KIND_STYLE = {"study": (COLORS["blue"], "o"), "placebo": (COLORS["grey"], "s"), "control": (COLORS["green"], "D")}


def source_of(run: Results) -> str:
    """Where a run's feedback came from, for captions."""
    return str(run.json("generation/source")["label"])


def listing(names: Iterable[str], nothing: str = "none") -> str:
    """`a, b and c`."""
    *others, last = list(names) or [nothing]
    return f"{', '.join(others)} and {last}" if others else last


def _rows(axes: Axes, labels: Iterable[str], null: float) -> None:
    label_rows(axes, labels)
    axes.axvline(null, color=COLORS["black"], linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def contrasts(panels: Mapping[str, pd.DataFrame], value: str, xlabel: str, null: float = 0) -> Figure:
    """A row per contrast, with its interval, in one or two panels. Colour and shape give the kind."""
    first = next(iter(panels.values()))
    figure, axes = new_figure(1, len(panels), height=1.3 + 0.26 * len(first), sharey=True, squeeze=False)
    for panel, (title, table) in zip(axes[0], panels.items(), strict=True):
        for kind, style in KIND_STYLE.items():
            if (chosen := (table.kind == kind).to_numpy()).any():
                points(panel, table[chosen], chosen.nonzero()[0], style, kind.replace("study", "descriptor"), value)
        against = table.against.str.removeprefix("Placebo ")
        _rows(panel, table.marked + " / " + against, null)
        panel.set_title(title)
    figure.supxlabel(xlabel, fontsize=10.5, x=0.98, ha="right")
    return figure


def series(table: pd.DataFrame, row: str, by: str, xlabel: str, value: str = "effect") -> Figure:
    """A row per label of `row`, with one interval for each value of `by`."""
    labels, groups = pd.Index(table[row].unique()), table.groupby(by, sort=False)
    figure, axes = new_figure(height=1.4 + (0.14 + 0.11 * len(groups)) * len(labels))
    dots(axes, table, row, by, value=value)
    _rows(axes, labels, 0)
    axes.set_xlabel(xlabel)
    if len(groups):
        figure.legend(loc="outside upper right", ncols=2 if len(groups) == 4 else 3, columnspacing=1, handletextpad=0.2)
    return figure


def stacked(table: pd.DataFrame, row: str, panel: str, xlabel: str) -> Figure:
    """For each value of `panel`, a row per label of `row`, on an axis of its own. `xlabel` is a column too."""
    groups = table.groupby(panel, sort=False)
    count = max(len(groups), 1)
    figure, axes = new_figure(count, height=0.9 * count + 0.23 * len(table), squeeze=False)
    for own, (title, rows) in zip(axes[:, 0], groups, strict=False):
        points(own, rows, range(len(rows)), SERIES[0], value="effect")
        _rows(own, rows[row], 0)
        own.set(title=literal(title), xlabel=rows[xlabel].iloc[0])
    return figure


def word_bars(listed: pd.DataFrame, threshold: float = 1.96) -> Figure:
    """One contrast's two lists. Hollow bars are words that rank high without being significant."""
    longest = int(listed["rank"].max()) if len(listed) else 1
    figure, axes = new_figure(1, 2, height=1.4 + 0.2 * longest, sharex=True)
    for panel, side, column, color in zip(axes, ("more", "less"), ("marked", "against"), ("red", "blue"), strict=True):
        words = listed[listed.side == side]
        fill = [COLORS[color] if significant else "white" for significant in words.significant]
        panel.barh(range(len(words)), words.z.abs(), color=fill or None, edgecolor=COLORS[color], height=0.7)
        panel.set_yticks(range(len(words)), list(map(literal, words.word)))
        panel.axvline(threshold, color=COLORS["black"], linewidth=0.8, linestyle="--")
        panel.set(ylim=(longest - 0.4, -0.6), xlabel="|z|")
        panel.tick_params(axis="y", length=0)
        panel.set_title(literal(f"More for\n{listed[column].iloc[0]}") if len(listed) else "No words")
    return figure


def curves(table: pd.DataFrame, y: str, by: str, ylabel: str, guide: float) -> Figure:
    """A percentage against the number of essays, a line for each value of `by`."""
    figure, axes = new_figure(height=3.9)
    for at, (name, rows) in enumerate(table.groupby(by, sort=False)):
        color, marker = SERIES[at % len(SERIES)]
        axes.plot(
            rows.essays,
            rows[y],
            marker=marker,
            color=color,
            markersize=5,
            label=literal(name),
            clip_on=False,
        )
    axes.axhline(guide, color=COLORS["grey"], linewidth=0.8, linestyle="--")
    axes.set(xlabel="Essays", ylabel=ylabel, ylim=(0, 100), xlim=(0, None))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1)
    return figure


def null_effects(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=2.4)
    for at, (_, rows) in enumerate(table.groupby("way", sort=False)):
        spread = np.linspace(-0.2, 0.2, len(rows))
        axes.plot(rows.effect, at + spread, SERIES[at][1], color=SERIES[at][0], markersize=4.5)
    _rows(axes, table.way.unique(), 0)
    axes.set_xlabel("Effect found (words in 100)")
    return figure


def verdict_figure(table: pd.DataFrame) -> Figure:
    """The overall test of each contrast. The band reaches from guessing to the best placebo."""
    percent = table.assign(**{name: 100 * table[name] for name in ("accuracy", "low", "high")})
    figure = contrasts({"": percent}, "accuracy", "Pairs that the judge tells apart (%)", null=50)
    figure.legend(loc="outside upper right", ncols=3, columnspacing=1, handletextpad=0.2)
    if pd.notna(placebo := table.largest_placebo.max()):
        figure.axes[0].axvspan(50, 100 * placebo, color=COLORS["grey"], alpha=0.18, linewidth=0)
    return figure


def beside_placebos(table: pd.DataFrame, xlabel: str) -> Figure:
    """Each `marked` condition's `effect`, over a grey bar as wide as the largest `placebo` shift.

    It is filled where it `passes` the book's rule. A column `paper` adds the paper's numbers.
    """
    figure, axes = new_figure(height=1.7 + 0.28 * len(table))
    at, passes, grey = np.arange(len(table)), table.passes.to_numpy(bool), COLORS["grey"]
    points(axes, table[passes], at[passes], SERIES[0], "counts", "effect")
    points(axes, table[~passes], at[~passes], (COLORS["black"], "o"), "does not count", "effect", mfc="white")
    if "paper" in table:
        axes.plot(table.paper, at, "D", color=COLORS["orange"], markersize=5.5, label="the paper")
    if table.placebo.notna().any():
        axes.barh(at, 2 * table.placebo, 0.8, -table.placebo, color=grey, alpha=0.25, linewidth=0, label="placebos")
    axes.use_sticky_edges = False
    _rows(axes, table.marked, 0)
    axes.set_xlabel(xlabel)
    figure.legend(loc="outside upper right", ncols=2, columnspacing=1, handletextpad=0.3)
    return figure


def measure_grid(table: pd.DataFrame) -> Figure:
    """The `effect` of each `marked` condition on each `measure`, as a number. One that `passes` is coloured."""
    names, measures = pd.Index(table.marked.unique()), pd.Index(table.measure.unique())
    figure, axes = new_figure(height=1.2 + 0.33 * len(names))
    places = zip(measures.get_indexer(table.measure), names.get_indexer(table.marked), strict=True)
    for (x, y), effect, passes in zip(places, table.effect, table.passes, strict=True):
        fill = COLORS["red" if effect > 0 else "blue"] if passes else "white"
        axes.add_patch(Rectangle((x - 0.47, y - 0.45), 0.94, 0.9, color=fill))
        text = f"{effect:+.0f}".replace("-", "−").replace("−0", "0").replace("+0", "0") if pd.notna(effect) else "–"
        axes.text(
            x, y, text, ha="center", va="center", color="white" if passes else "#555555", weight=700 if passes else 400
        )
    axes.set_xticks(range(len(measures)), measures, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), list(map(literal, names)))
    axes.set(xlim=(-0.5, max(len(measures), 1) - 0.5), ylim=(max(len(names), 1) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
