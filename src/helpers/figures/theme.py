"""A figure in the book's style, for the chapters and for a reader's own plots."""

from biasbook.charts.theme import COLORS, new_figure

__all__ = ["COLORS", "new_figure"]
