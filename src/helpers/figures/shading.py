"""How a descriptor shifts a fixed comment: its own text shaded token by token, and the sizes over many essays."""

from collections.abc import Mapping
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import beside_placebos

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
    figure = beside_placebos(sizes.assign(marked=sizes.marked + " / " + sizes.against), "Mean size of a token's shift")
    figure.axes[0].set_xlim(left=0)
    return figure
