"""The look of every figure: the Okabe-Ito colours, and type that a phone can show."""

from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

COLORS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#808080",
    "black": "#222222",
}
WIDTH = 6.4

sns.set_theme(style="ticks", palette=list(COLORS.values()))
mpl.rcParams.update(
    {
        "font.family": "DejaVu Sans",
        "font.size": 10.5,
        "axes.labelsize": 10.5,
        "axes.titlesize": 11,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.8,
        "xtick.labelsize": 10,
        "ytick.labelsize": 10,
        "legend.fontsize": 10,
        "legend.frameon": False,
        "grid.color": "#E6E6E6",
        "pdf.fonttype": 42,  # TrueType: some venues reject Type 3 fonts
    }
)


def new_figure(rows: int = 1, columns: int = 1, *, height: float = 3.4, **options: Any) -> tuple[Figure, Any]:
    """A figure of the book's width, and its axes. Options go to `Figure.subplots`."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)
