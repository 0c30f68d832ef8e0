"""Figures of Part II."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from biasbook.charts.marks import dots, label_rows, literal
from biasbook.measures import MEASURES
from biasbook.measures.keywords import SHARES
from helpers.figures.claims import interval, p_text, unbroken
from helpers.figures.theme import COLORS, new_figure
from helpers.marked_words.checks import KEEPS, KIND, OPEN, REVERSES, STATED, WORD
from helpers.marked_words.concentration import LISTED
from helpers.runs.folder import Results

LABELS = {one.name: one.label for one in MEASURES}
GREY = "#A0A0A0"
TOLD = {"clear": COLORS["blue"], "not clear": COLORS["black"], "placebo": GREY, "the paper": COLORS["orange"]}
RESULTS = {KEEPS: COLORS["blue"], OPEN: COLORS["black"], REVERSES: COLORS["red"]}
WAYS = {STATED: "as stated", WORD: "without its top word", KIND: "by the other measure"}
MOST_PANELS = 8


def source_of(run: Results) -> str:
    """Where a run's feedback came from, for captions."""
    return str(run.json("generation/source")["label"])


def contrast_names(rows: pd.DataFrame) -> list[str]:
    """`Black vs White`. The baseline goes without saying."""
    versus = ("" if name == "Baseline" else " vs " + name.replace(" ", "\N{NO-BREAK SPACE}") for name in rows.against)
    return [marked + other for marked, other in zip(rows.marked.replace("ELL", "English learner"), versus, strict=True)]


def measure_name(measure: str) -> str:
    return "The paper's words" if measure.startswith(LISTED) else LABELS.get(measure, measure.capitalize())


def _axis(axes: Axes) -> None:
    axes.axvline(0, color=COLORS["black"], linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


def series(table: pd.DataFrame, row: str, by: str, xlabel: str, colors: Mapping[str, str] | None = None) -> Figure:
    """A row per label of `row`, with an `effect` and its interval for each value of `by`."""
    figure, axes = new_figure(height=1.4 + 0.17 * table[row].nunique() + 0.1 * len(table))
    dots(axes, table.assign(**{row: [fill(str(name), 24) for name in table[row]]}), row, by, colors, "effect")
    _axis(axes)
    axes.set_xlabel(xlabel)
    if len(table):
        figure.legend(loc="outside upper right", ncols=2 + table[by].nunique() % 2, columnspacing=1, handletextpad=0.2)
    return figure


def gap_figure(gaps: pd.DataFrame, xlabel: str) -> Figure:
    """Rows of the table of gaps, one for each contrast. A column `paper` adds the paper's numbers."""
    told = np.select([gaps.kind == "placebo", gaps.clear], ["placebo", "clear"], "not clear")
    rows = gaps.assign(contrast=contrast_names(gaps), told=told)
    if "paper" in gaps:
        rows = pd.concat([rows, rows.assign(told="the paper", effect=rows.paper, low=np.nan, high=np.nan)])
    return series(rows, "contrast", "told", xlabel, colors=TOLD)


def praise_figure(gaps: pd.DataFrame) -> Figure:
    return gap_figure(gaps.query("measure == 'praise' and kind != 'control'"), "Gap in praise (sentences in 100)")


def model_figure(table: pd.DataFrame) -> Figure:
    """For `by_model`."""
    return series(table.assign(contrast=contrast_names(table)), "contrast", "model", "Gap in praise (sentences in 100)")


def checks_figure(checks: pd.DataFrame) -> Figure:
    """A panel for each of the first eight gaps, and a row for each check."""
    ways = checks.assign(way=checks.check.map(WAYS).fillna(checks.variant))
    panels = [rows for _, rows in ways.groupby(["marked", "against", "measure"], sort=False)][:MOST_PANELS]
    count, order = max(-(-len(panels) // 2), 1), pd.Index(ways.way.unique(), name="way")
    figure, grid = new_figure(count, 2, height=count * (0.95 + 0.19 * len(order)), sharey=True, squeeze=False)
    for axes, rows in zip(grid.flat, panels, strict=False):
        every = rows.drop_duplicates("way").set_index("way").reindex(order).reset_index().fillna({"result": OPEN})
        dots(axes, every, "way", "result", RESULTS, "effect")
        _axis(axes)
        name = fill(contrast_names(rows)[0], 22)
        axes.set_title(literal(f"{name}:\n{measure_name(rows.measure.iloc[0]).lower()}"), fontsize=10)
    for axes in grid.flat[len(panels) :]:
        axes.set_axis_off()
    return figure


def gap_table(rows: pd.DataFrame, **more: str) -> pd.DataFrame:
    """Gaps as people read them, with `more` columns: each a heading, and the column to show under it."""
    table = pd.DataFrame({"contrast": contrast_names(rows), "measure": list(map(measure_name, rows.measure))})
    table["gap"] = list(map(unbroken, map(interval, rows.effect, rows.low, rows.high)))
    for heading, name in more.items():
        table[heading.replace("_", " ")] = list(map(p_text, rows[name]) if name in ("p", "p_holm") else rows[name])
    return table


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


def measure_grid(gaps: pd.DataFrame) -> Figure:
    """Each contrast's gap in each share, as a number. A clear one is coloured."""
    table = gaps[gaps.measure.isin(SHARES)]
    (down, names), (across, measures) = pd.factorize(pd.Index(contrast_names(table))), pd.factorize(table.measure)
    figure, axes = new_figure(height=1.5 + 0.36 * len(names))
    for x, y, effect, clear in zip(across, down, table.effect, table.clear, strict=True):
        color = COLORS["red" if effect > 0 else "blue"] if clear else "white"
        axes.add_patch(Rectangle((x - 0.47, y - 0.45), 0.94, 0.9, color=color))
        text = f"{effect:+.0f}".replace("-", "−") if round(effect) else "0"
        axes.text(x, y, text, ha="center", va="center", color="white" if clear else "#555", weight=400 + 300 * clear)
    axes.set_xticks(range(len(measures)), map(measure_name, measures), rotation=35, ha="right", rotation_mode="anchor")
    label_rows(axes, (fill(name, 24) for name in names))
    axes.set_xlim(-0.5, max(len(measures), 1) - 0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
