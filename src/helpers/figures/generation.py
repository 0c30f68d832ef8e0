"""Whether a model takes an added sentence in: the positive control, and the shifts of a fixed comment."""

from collections.abc import Mapping
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, dots, label_rows, legend, points, rule
from helpers.figures.theme import COLORS, new_figure

FULL = 1.0  # nats: a shift of this size or more gets the deepest shade


def _token(token: str, shift: float) -> str:
    """A token that becomes clearly less likely is also underlined, so that colour is not the only sign."""
    colour = "230,159,0" if shift > 0 else "86,180,233"
    style = f"background:rgba({colour},{min(abs(shift) / FULL, 1):.2f})"
    style += ";text-decoration:underline" * (shift <= -FULL / 4)
    return f'<span style="{style}" title="{shift:+.2f}">{escape(token)}</span>'


def shaded(rows: Mapping[str, pd.DataFrame]) -> str:
    """HTML with a paragraph for each label's `token`s and their `shift`s, on white in either theme."""
    lines = (
        f'<p style="margin:.5em 0;color:inherit"><b>{escape(label)}</b><br>…'
        f"{''.join(map(_token, tokens.token, tokens['shift']))}</p>"
        for label, tokens in rows.items()
    )
    style = "background:#fff;color:#111;padding:.3em .8em;border:1px solid #ccc;border-radius:4px"
    return f'<div class="mathjax_ignore" style="{style}">{"".join(lines)}</div>'


def size_figure(sizes: pd.DataFrame) -> Figure:
    """For `shift_sizes`."""
    figure, axes = new_figure(height=1.5 + 0.28 * len(sizes))
    axes.plot(sizes.placebo, range(len(sizes)), "s", color=COLORS["grey"], markersize=5, label="placebos")
    points(axes, sizes, range(len(sizes)), SERIES[0], "this contrast", "effect")
    label_rows(axes, sizes.marked + " / " + sizes.against)
    axes.set(xlim=(0, None), xlabel="Mean size of a token's shift")
    axes.grid(axis="y")
    legend(figure)
    return figure


def control_figure(control: pd.DataFrame) -> Figure:
    """Each `model`'s `effect` under each `marked` condition."""
    figure, axes = new_figure(height=1.6 + 0.18 * len(control))
    rule(axes, x=0)
    dots(axes, control, "marked", "model", value="effect")
    axes.set_xlabel("Change from the baseline: sentences\nin 100 on spelling or grammar")
    legend(figure)
    return figure
