"""Put figures and tables on a page. Each names its source."""

import re
from html import escape
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from biasbook.charts import exports
from biasbook.charts.exports import data_address, image_tag
from biasbook.files.sheets import csv_bytes

MOST_ROWS = 12
FLUSH_LEFT = "<style>table.flush :is(td, th) { text-align: left !important; vertical-align: top !important }</style>"


def _emit(kind: str, content: str, fallback: str) -> None:
    display({kind: content, "text/plain": fallback}, raw=True)  # type: ignore[no-untyped-call]


def show_html(body: str, caption: str, source: str, as_text: str = "", *, after: str = "") -> None:
    """HTML that is already safe, above its caption and source."""
    source = source.removesuffix(".")
    below = f'<figcaption>{escape(caption)} <span class="source">Source: {escape(source)}.</span>{after}</figcaption>'
    _emit("text/html", f'<figure class="result">{body}{below}</figure>', f"{as_text}\n{caption}".lstrip("\n"))


def _with_index(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index() if any(table.index.names) else table


def show(figure: Figure, caption: str, *, alt: str, source: str, data: pd.DataFrame | None = None) -> None:
    """The caption states the finding, and `alt` describes the picture to someone who cannot see it.

    The reader can download the figure as a PDF, and `data`, the table that it draws, as a CSV.
    """
    picture = image_tag(figure, alt)
    files = {"pdf": data_address("application/pdf", exports.pdf(figure, f"{caption} Source: {source}"))}
    if data is not None:
        files["csv"] = data_address("text/csv", csv_bytes(_with_index(data)))
    name = "-".join(re.findall(r"\w+", caption.lower())[:8]) or "figure"
    links = " · ".join(f'<a download="{name}.{kind}" href="{file}">{kind.upper()}</a>' for kind, file in files.items())
    show_html(picture, caption, source, after=f' <span class="downloads">Download: {links}</span>')


def folded(body: str, summary: str) -> str:
    """HTML that the reader opens with a click."""
    return f"<details><summary>{escape(summary)}</summary>{body}</details>"


def table_html(table: pd.DataFrame, **options: Any) -> str:
    """Whole cells, as text. A line break stays one, where pandas would spell it with a backslash."""
    parted = table.replace("\n", "\N{LINE SEPARATOR}", regex=True)
    with pd.option_context("display.max_colwidth", None):
        html = str(parted.to_html(index=False, border=0, classes="flush", **options))
    return FLUSH_LEFT + html.replace("\N{LINE SEPARATOR}", "<br>")  # JupyterLab would right-align the paragraphs


def show_table(table: pd.DataFrame, caption: str, *, source: str, digits: int = 2, fold: bool | None = None) -> None:
    """Every cell is shown as text, and a named index as columns. A long table is folded, unless `fold` says."""
    shown = _with_index(table)
    rows = table_html(shown.rename_axis(columns=None), na_rep="–", float_format=lambda x: f"{x:,.{digits}f}")
    body = f'<div class="scrolls" style="overflow-x:auto">{rows}</div>' if len(table) else "<p>No rows.</p>"
    if len(table) > MOST_ROWS if fold is None else fold:
        body = folded(body, f"Show the table ({len(table):,} row{'s' * (len(table) != 1)})")
    show_html(body, caption, source, shown.round(digits).to_string(index=False))
