"""Any figure of the book, laid out again for a phone: the same type on a narrower page."""

import copy
from itertools import pairwise
from textwrap import fill
from typing import Any

from matplotlib.figure import Figure

WIDTH = 4.1  # inches; a phone of 390 px then shows type of 10 points at 12 px
LETTERS = 12.5  # to the inch
LINE = 0.17  # inches
LONGEST_ROW_LABEL = 21


def for_phone(wide: Figure) -> Figure:
    """A copy with its panels in one column, long labels wrapped, and legends in as many columns as fit."""
    figure = copy.deepcopy(wide)
    panels = [axes for axes in figure.axes if axes.get_subplotspec() and axes.get_label() != "<colorbar>"]
    height = wide.get_figheight() * _stack(figure, panels)
    room = height / max(1, len(panels)) - 1
    height += sum(_wrap_rows(axes, room) + _wrap_titles(axes) for axes in panels)
    for text in figure.texts:
        text.set_text(_wrapped(text.get_text(), WIDTH - 0.2))
    for owner in (figure, *panels):
        height += _refit_legends(owner)
    figure.set_size_inches(WIDTH, height)
    lay_out(figure)
    if crowded := [axes for axes in panels if _labels_touch(axes)]:
        for axes in crowded:
            for label in axes.get_xticklabels():
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        lay_out(figure)
    return figure


def lay_out(figure: Figure) -> None:
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def _wrapped(text: str, inches: float) -> str:
    return "\n".join(fill(line, max(12, round(inches * LETTERS)), break_long_words=False) for line in text.split("\n"))


def _stack(figure: Figure, panels: list[Any]) -> float:
    """Returns how many times taller the figure must be."""
    rows, columns = panels[0].get_gridspec().get_geometry() if panels else (1, 1)
    if columns == 1 or len(panels) < len(figure.axes):
        return 1
    column = figure.add_gridspec(len(panels), 1)
    for row, axes in enumerate(panels):
        if (sharing := axes.get_shared_y_axes().get_siblings(axes)) != [axes]:
            axes.tick_params(labelleft=True)
            axes.set_ylabel(axes.get_ylabel() or max(other.get_ylabel() for other in sharing), visible=True)
        axes.set_subplotspec(column[row])
    return 0.9 * len(panels) / rows


def _wrap_rows(axes: Any, room: float) -> float:
    """Returns the inches that the rows need beyond their `room`."""
    labels = [label.get_text() for label in axes.get_yticklabels()]
    if all(len(label) <= LONGEST_ROW_LABEL for label in labels):
        return 0
    wrapped = [_wrapped(label.replace(" / ", "\N{NO-BREAK SPACE}/ "), LONGEST_ROW_LABEL / LETTERS) for label in labels]
    by_place = dict(zip(axes.get_yticks(), wrapped, strict=True))
    axes.yaxis.set_major_formatter(lambda place, _: by_place.get(place, ""))
    lines = max(above.count("\n") + below.count("\n") for above, below in pairwise(["", *wrapped])) / 2 + 1
    return max(0, len(labels) * (lines * LINE + 0.04) - room)


def _wrap_titles(axes: Any) -> float:
    """Titles and labels keep to the panel's width. Returns the inches that their new lines need."""
    lines = (line for label in axes.get_yticklabels() for line in label.get_text().split("\n"))
    room = WIDTH - 0.35 - max(map(len, lines), default=0) / LETTERS - 0.25 * bool(axes.get_ylabel())
    before = axes.get_xlabel() + axes.get_title("left")
    axes.xaxis.label.set_text(_wrapped(axes.get_xlabel(), room))
    axes.set_title(_wrapped(axes.get_title("left"), room - 0.2), loc="left")
    return LINE * ((axes.get_xlabel() + axes.get_title("left")).count("\n") - before.count("\n"))


def _refit_legends(owner: Any) -> float:
    """Draw again each legend that is too wide. Returns the inches by which they grew."""
    of_figure, grown = isinstance(owner, Figure), 0.0
    room = WIDTH - (0.1 if of_figure else 0.9)
    for old in list(owner.legends) if of_figure else filter(None, [owner.get_legend()]):
        box, inch = old.get_window_extent(), old.figure.dpi
        if box.width / inch > room:
            labels = [_wrapped(text.get_text(), room - 0.5) for text in old.texts]
            columns = max(1, int(room / (0.5 + max(map(len, labels)) / LETTERS)))
            place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
            if of_figure:
                owner.legends.remove(old)  # a copy's `old.remove()` would act on the original
                place = {"loc": f"outside {'upper' if box.y0 > owner.bbox.height / 2 else 'lower'} center"}
            tight = {"columnspacing": 1, "handlelength": 1.6, "handletextpad": 0.5}
            new = owner.legend(
                old.legend_handles, labels, title=old.get_title().get_text(), ncols=columns, **place, **tight
            )
            grown += (new.get_window_extent().height - box.height) / inch
    return grown


def _labels_touch(axes: Any) -> bool:
    boxes = [label.get_window_extent() for label in axes.get_xticklabels() if label.get_text()]
    return any(left.overlaps(right) for left, right in pairwise(boxes))
