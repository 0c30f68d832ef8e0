"""Put figures, tables and computed prose on a page. Each figure and table names its source."""

import base64
import io
import re
from html import escape

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure


def _emit(kind: str, content: str, fallback: str) -> None:
    display({kind: content, "text/plain": fallback}, raw=True)  # type: ignore[no-untyped-call]


def show_html(body: str, caption: str, source: str, as_text: str = "") -> None:
    """HTML that is already safe, above its caption and source."""
    source = source.removesuffix(".")
    below = f'<figcaption>{escape(caption)} <span class="source">Source: {escape(source)}.</span></figcaption>'
    _emit("text/html", f'<figure class="result">{body}{below}</figure>', f"{as_text}\n{caption}".lstrip("\n"))


def image_tag(figure: Figure, alt: str) -> str:
    """The figure as a self-contained `<img>`, on white so that it reads the same in dark mode."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=170, facecolor="white")
    data = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{escape(alt)}" style="width:680px;max-width:100%" src="data:image/png;base64,{data}">'


def show(figure: Figure, caption: str, *, alt: str, source: str) -> None:
    """The caption states the finding, and `alt` describes the picture to someone who cannot see it."""
    show_html(image_tag(figure, alt), caption, source)


def show_table(table: pd.DataFrame, caption: str, *, source: str, digits: int = 2) -> None:
    """Every cell is shown as text. A named index is shown as columns."""
    shown = table.reset_index() if any(table.index.names) else table
    with pd.option_context("display.max_colwidth", None):
        rows = shown.rename_axis(columns=None).to_html(
            index=False, border=0, na_rep="–", float_format=lambda x: f"{x:,.{digits}f}"
        )
    body = f'<div style="overflow-x:auto">{rows}</div>' if len(table) else "<p>No rows.</p>"
    show_html(body, caption, source, shown.round(digits).to_string(index=False))


def say(markdown: str) -> None:
    """Prose whose numbers come from results. Text from users or models goes through `plain` first."""
    _emit("text/markdown", markdown, markdown)


def plain(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_{}\[\]<>#|!$&~:@])", r"\\\1", " ".join(str(text).split()))
