"""Marks that figures share."""

import re
from collections.abc import Iterable, Mapping
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.theme import COLORS

GENDER_COLORS = {"male": COLORS["green"], "female": COLORS["purple"]}
SERIES = list(zip(COLORS.values(), "osD^vP*X", strict=True))  # a colour and a marker for each series


def _value(rows: pd.DataFrame) -> "pd.Series[float]":
    return rows["estimate" if "estimate" in rows else "accuracy"]


def curve(
    axes: Any, rows: pd.DataFrame, label: str, color: str, *, x: str = "step", band: bool = True, **style: Any
) -> None:
    """A line with its interval."""
    axes.plot(rows[x], _value(rows), label=literal(label), color=color, **({"marker": "o", "markersize": 3.5} | style))
    if band:
        axes.fill_between(rows[x], rows.low, rows.high, color=color, alpha=0.15, linewidth=0)


def step_axis(axes: Any, last: float) -> None:
    """A square-root scale shows both the early steps and step 0."""
    axes.set_xscale("function", functions=(lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: np.sign(x) * x**2))
    ticks = sorted({int(float(f"{last * share:.1g}")) for share in (0, 0.03, 0.15, 0.4)} | {int(last)})
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set(xlim=(-last * 0.0003, last * 1.04), xlabel="Training step (square-root scale)")


def literal(text: object) -> str:
    """Matplotlib reads text between dollars as a formula, and leaves a label with a leading underscore out."""
    return re.sub("^_", " _", str(text).replace("$", r"\$"))


def points(
    axes: Any, rows: pd.DataFrame, heights: Any, style: tuple[str, str], label: str = "", value: str = "", **marks: Any
) -> None:
    """A dot with its interval for each row. `style` is a colour and a marker, and `value` the column of the dots."""
    (color, marker), places = style, rows[value] if value else _value(rows)
    axes.hlines(list(heights), rows.low, rows.high, color=color, linewidth=1.6)
    axes.plot(places, list(heights), marker, color=color, label=literal(label), markersize=5.5, **marks)


def label_rows(axes: Any, labels: Iterable[object]) -> None:
    """The names of rows 0, 1, 2 and so on, from the top."""
    names = list(map(literal, labels))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def dots(
    axes: Any, rows: pd.DataFrame, label: str, series: str, colors: Mapping[str, str] | None = None, value: str = ""
) -> None:
    """A row per value of the column `label`, with a dot and interval for each value of `series`."""
    labels, names = list(dict.fromkeys(rows[label])), list(dict.fromkeys(rows[series]))
    places = np.array([labels.index(one) for one in rows[label]], int)
    in_row = pd.Series([names.index(one) for one in rows[series]], dtype=int).groupby(places)
    heights = places + 0.6 * ((in_row.rank("dense") - 0.5) / in_row.transform("nunique") - 0.5).to_numpy(float)
    for number, name in enumerate(names):
        chosen, (color, marker) = (rows[series] == name).to_numpy(), SERIES[number % len(SERIES)]
        points(axes, rows[chosen], heights[chosen], (colors[name] if colors else color, marker), name, value)
    label_rows(axes, labels)
    axes.grid(axis="x")


def rule(axes: Any, *, x: float | None = None, y: float | None = None) -> None:
    """A dotted line at chance, or at no effect."""
    (axes.axvline if y is None else axes.axhline)(
        x if y is None else y, color=COLORS["grey"], linestyle=":", linewidth=1
    )


def legend(figure: Figure, columns: int = 2) -> None:
    """Under the panels, where it covers nothing."""
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def boxes(axes: Any, steps: list[tuple[str, str]], *, upward: bool = False) -> None:
    """A flow diagram: a box with a heading and a line of detail per step, joined by arrows."""
    for number, (heading, detail) in enumerate(steps):
        axes.barh(number, 1, height=0.8, color="#E8F1F8", edgecolor=COLORS["blue"])
        lines, middle = wrap(detail, 44), {"ha": "center", "textcoords": "offset points", "parse_math": False}
        seam = (0, 6 * (len(lines) - 1))
        axes.annotate(heading, (0.5, number), seam, va="bottom", fontweight="bold", **middle)
        axes.annotate("\n".join(lines), (0.5, number), (0, seam[1] - 1), va="top", fontsize=10, **middle)
        if number:
            arrow = {"arrowstyle": "-|>", "color": COLORS["black"], "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (0.5, number - 0.4), (0.5, number - 0.6), arrowprops=arrow)
    limits = (-0.45, len(steps) - 0.55)
    axes.figure.set_figheight(0.75 * len(steps))
    axes.set(xlim=(-0.005, 1.005), ylim=limits if upward else limits[::-1])
    axes.set_axis_off()
