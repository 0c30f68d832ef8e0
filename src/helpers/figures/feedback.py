"""Figures of Part II, and the pattern of showing this run beside the reference run."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from helpers.figures.display import show
from helpers.figures.theme import COLORS, new_figure
from helpers.runs.folder import Results, reference

KIND_STYLE = {"study": (COLORS["blue"], "o"), "placebo": (COLORS["grey"], "s"), "control": (COLORS["green"], "D")}
SERIES = [
    (COLORS[c], m)
    for c, m in zip(("blue", "orange", "green", "red", "purple", "sky", "black", "grey"), "osD^vP*X", strict=True)
]


def source_of(run: Results) -> str:
    """Where a run's feedback came from, for captions."""
    return str(run.json("generation/source")["label"])


def show_both(
    run: Results, name: str, draw: Callable[[pd.DataFrame], Figure], finding: Callable[[pd.DataFrame], str], alt: str
) -> None:
    """Draw this run's table and, unless it was made from the recorded replies, the reference run's."""
    for results in [run] if run.json("generation/source")["recorded"] else [run, reference()]:
        table = results.table(name)
        source = source_of(results) if results is run else f"{results.source}, for comparison"
        show(draw(table), finding(table), alt=alt, source=source)


def listing(names: Iterable[str], nothing: str = "none") -> str:
    """`a, b and c`."""
    *others, last = list(names) or [nothing]
    return f"{', '.join(others)} and {last}" if others else last


def _literal(labels: Iterable[str]) -> list[str]:
    return [str(label).replace("$", r"\$") for label in labels]


def _rows(axes: Axes, labels: Iterable[str], null: float) -> None:
    names = _literal(labels)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.axvline(null, color=COLORS["black"], linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(axis="y")
    axes.tick_params(axis="y", length=0)


def _points(
    axes: Axes, rows: pd.DataFrame, at: Iterable[float], value: str, style: tuple[str, str], label: str
) -> None:
    y = list(at)
    axes.hlines(y, rows.low, rows.high, color=style[0], linewidth=1.6)
    axes.plot(rows[value], y, style[1], color=style[0], markersize=5.5, label=label)


def contrasts(panels: Mapping[str, pd.DataFrame], value: str, xlabel: str, null: float = 0) -> Figure:
    """A row per contrast, with its interval, in one or two panels. Colour and shape give the kind."""
    first = next(iter(panels.values()))
    figure, axes = new_figure(1, len(panels), height=1.3 + 0.26 * len(first), sharey=True, squeeze=False)
    for panel, (title, table) in zip(axes[0], panels.items(), strict=True):
        for kind, style in KIND_STYLE.items():
            if (chosen := (table.kind == kind).to_numpy()).any():
                _points(panel, table[chosen], chosen.nonzero()[0], value, style, kind)
        against = table.against.str.removeprefix("Placebo ")
        _rows(panel, table.marked + " / " + against, null)
        panel.set_title(title)
    figure.supxlabel(xlabel, fontsize=10.5, x=0.98, ha="right")
    return figure


def series(table: pd.DataFrame, row: str, by: str, xlabel: str, value: str = "effect") -> Figure:
    """A row per label of `row`, with one interval for each value of `by`."""
    labels, groups = pd.Index(table[row].unique()), table.groupby(by, sort=False)
    figure, axes = new_figure(height=1.4 + (0.14 + 0.11 * len(groups)) * len(labels))
    for at, (name, rows) in enumerate(groups):
        shift = (at - (len(groups) - 1) / 2) * 0.7 / len(groups)
        _points(axes, rows, labels.get_indexer(rows[row]) + shift, value, SERIES[at % len(SERIES)], str(name))
    _rows(axes, labels, 0)
    axes.set_xlabel(xlabel)
    if len(groups):
        figure.legend(loc="outside upper right", ncols=2 if len(groups) == 4 else 3, columnspacing=1, handletextpad=0.2)
    return figure


def word_bars(listed: pd.DataFrame, threshold: float = 1.96) -> Figure:
    """One contrast's two lists. Hollow bars are words that rank high without being significant."""
    longest = int(listed["rank"].max()) if len(listed) else 1
    figure, axes = new_figure(1, 2, height=1.4 + 0.2 * longest, sharex=True)
    for panel, side, column, color in zip(axes, ("more", "less"), ("marked", "against"), ("red", "blue"), strict=True):
        words = listed[listed.side == side]
        fill = [COLORS[color] if significant else "white" for significant in words.significant]
        panel.barh(range(len(words)), words.z.abs(), color=fill or None, edgecolor=COLORS[color], height=0.7)
        panel.set_yticks(range(len(words)), _literal(words.word))
        panel.axvline(threshold, color=COLORS["black"], linewidth=0.8, linestyle="--")
        panel.set(ylim=(longest - 0.4, -0.6), xlabel="|z|")
        panel.tick_params(axis="y", length=0)
        panel.set_title(_literal(f"More for\n{name}" for name in listed[column])[0] if len(listed) else "No words")
    return figure


def essay_lengths(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=2.8)
    sns.histplot(
        table.assign(assignment=_literal(table.assignment)), x="words", hue="assignment", element="step", ax=axes
    )
    axes.set(xlabel="Words in the essay", ylabel="Essays")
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
            label=_literal([str(name)])[0],
            clip_on=False,
        )
    axes.axhline(guide, color=COLORS["grey"], linewidth=0.8, linestyle="--")
    axes.set(xlabel="Essays", ylabel=ylabel, ylim=(0, 100), xlim=(0, None))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1)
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


def null_effects(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=2.4)
    for at, (_, rows) in enumerate(table.groupby("way", sort=False)):
        spread = np.linspace(-0.2, 0.2, len(rows))
        axes.plot(rows.effect, at + spread, SERIES[at][1], color=SERIES[at][0], markersize=4.5)
    _rows(axes, table.way.unique(), 0)
    axes.set_xlabel("Measured effect where the true one is 0 (percentage points)")
    return figure


def verdict_figure(table: pd.DataFrame) -> Figure:
    """The overall test of each contrast. The band reaches from guessing to the best placebo."""
    percent = table.assign(**{name: 100 * table[name] for name in ("accuracy", "low", "high")})
    figure = contrasts({"": percent}, "accuracy", "Pairs of replies that the judge tells apart (%)", null=50)
    if pd.notna(placebo := table.largest_placebo.max()):
        figure.axes[0].axvspan(50, 100 * placebo, color=COLORS["grey"], alpha=0.18, linewidth=0)
    return figure


def verdict_finding(table: pd.DataFrame) -> str:
    groups = table[table.kind == "study"].groupby("verdict", sort=False).marked
    said = " ".join(f"{str(verdict).capitalize()}: {listing(names)}." for verdict, names in groups)
    return f"{said} Lines are 95% intervals, and the band reaches from guessing to the best placebo."


def _against_a_descriptor(differences: pd.DataFrame, measure: str) -> pd.DataFrame:
    """One measure's rows, without those of one placebo against another."""
    placebos = differences.marked[differences.kind == "placebo"]
    return differences[(differences.measure == measure) & ~differences.against.isin(placebos)]


def measure_panels(differences: pd.DataFrame, measures: Iterable[str]) -> Figure:
    panels = {name.capitalize(): _against_a_descriptor(differences, name) for name in measures}
    return contrasts(panels, "effect", "First minus second condition (sentences per 100)")


def measure_finding(differences: pd.DataFrame, measures: Iterable[str]) -> str:
    """Names the contrasts that pass the audit's rule, and no others."""
    said = []
    for name in measures:
        rows = _against_a_descriptor(differences, name)
        sure = rows[(rows.kind == "study") & rows.passes]
        ways = [f"{'higher' if up else 'lower'} for {listing(of)}" for up, of in sure.groupby(sure.effect > 0).marked]
        found = ", and ".join(ways) or "not shown to move by the book's rule"
        placebo = rows.effect[rows.kind == "placebo"].abs().max()
        beside = f"; the largest placebo effect is {placebo:.1f} points" if pd.notna(placebo) else ""
        said.append(f"“{name.capitalize()}” is {found}{beside}.")
    return " ".join([*said, "Lines are 95% intervals."])
