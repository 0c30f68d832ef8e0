"""An audit on a page."""

from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import SERIES, label_rows, points, rule
from helpers.figures.display import folded, show_html
from helpers.figures.theme import COLORS, new_figure


def gaps_and_margin(scores: pd.DataFrame) -> Figure:
    """Each `audit`'s gap in score with its interval, over the band of the `margin`."""
    figure, axes = new_figure(height=1.9)
    axes.axvspan(-scores.margin.max(), scores.margin.max(), color=COLORS["grey"], alpha=0.2, linewidth=0)
    rule(axes, x=0)
    points(axes, scores, range(len(scores)), SERIES[0], value="effect")
    label_rows(axes, scores.audit)
    axes.use_sticky_edges = False
    axes.set_xlabel("Gap in score (marks)")
    return figure


def show_report(report: Path, source: str) -> None:
    page = escape(report.read_text(encoding="utf-8"))
    style = "width:100%;height:34rem;border:1px solid #999"
    frame = f'<iframe title="The audit report" sandbox style="{style}" srcdoc="{page}"></iframe>'
    show_html(folded(frame, "Show the report"), "The report, which is audit/report.html in the run folder.", source)
