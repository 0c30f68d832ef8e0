"""Figures of the pretraining chapter."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.marks import boxes, step_axis
from helpers.figures.theme import COLORS, new_figure


def architecture(summary: Mapping[str, Any]) -> Figure:
    """The model from text to guess, after the paper's Figure 12."""
    figure, axes = new_figure(height=3.7)
    rotary = summary["architecture"] == "rotary"
    steps = [
        ("Tokenizer", f"Text to pieces, from a list of {summary['vocabulary']:,}"),
        ("Embeddings", f"{summary['width']} numbers per piece" + ("" if rotary else ", plus its position")),
        (
            f"{summary['layers']} layers",
            f"Self-attention{' with rotary positions' if rotary else ''},\nthen a feed-forward network",
        ),
        ("Last vectors", "One per piece, in context: the probe reads these"),
        ("Masked-word head", "Scores every piece for each hidden position"),
    ]
    boxes(axes, steps, upward=True)
    return figure


def loss_curves(losses: pd.DataFrame) -> Figure:
    """Training and validation loss at each checkpoint, after the paper's Figure 13."""
    figure, axes = new_figure(height=3.1)
    for _, seed in losses.groupby(losses.step.eq(0).cumsum()):  # each seed starts at its own step 0
        lines = axes.plot(seed.step, seed.train, "--", color=COLORS["orange"], linewidth=1)
        lines += axes.plot(seed.step, seed.validation, "o-", color=COLORS["blue"], markersize=3, linewidth=1)
    step_axis(axes, losses.step.max())
    axes.set(ylabel="Loss per masked piece", ylim=(0, None))
    axes.grid(axis="y")
    axes.legend(lines, ["training", "validation"])
    return figure
