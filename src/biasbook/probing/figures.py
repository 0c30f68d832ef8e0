"""Figures that set several models side by side."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from biasbook.charts.marks import GENDER_COLORS, curve, dots, legend, rule, step_axis
from biasbook.charts.theme import COLORS, new_figure

_SHIFTS = {"cue shift": COLORS["black"], "stereotype shift": COLORS["red"]}


def _series(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each model that has more than one step, with its colour."""
    for number, (model, rows) in enumerate(table.groupby("model", sort=False)):
        if rows.step.nunique() > 1:
            yield str(model), list(COLORS.values())[number % len(COLORS)], rows.astype({"step": int})


def controls(accuracy: pd.DataFrame) -> Figure:
    """Each finished model's probe, and its controls."""
    models = accuracy.model.nunique()
    figure, axes = new_figure(height=1.2 + accuracy.probe.nunique() * (0.25 + 0.1 * models) + 0.1 * models)
    dots(axes, accuracy.replace({"probe": {"all": "main probe"}}), "probe", "model")
    rule(axes, x=0.5)
    axes.set(xlabel="Accuracy on held-out words", xlim=(None, 1.02))
    legend(figure)
    return figure


def accuracy_curves(accuracy: pd.DataFrame) -> Figure:
    """The main probe over the steps of each model."""
    figure, axes = new_figure(height=3.7)
    for model, color, rows in _series(accuracy):
        curve(axes, rows[rows.probe == "all"], model, color)
        shuffled = rows[rows.probe == "shuffled"]
        axes.fill_between(shuffled.step, shuffled.low, shuffled.high, color="#E4E4E4", linewidth=0, zorder=0)
    axes.fill_between([], [], color="#E4E4E4", label="shuffled genders")
    step_axis(axes, accuracy.step.max())
    axes.set(ylim=(min(0.3, accuracy.low.min()), 1.02), ylabel="Accuracy of the gender probe")
    legend(figure)
    return figure


def shifts(templates: pd.DataFrame) -> Figure:
    """The cue and the stereotype in each finished model, by the probe and by the model's own pronoun."""
    views = {"": "By the probe", "pronoun ": "By its own pronoun (log odds)"}
    views = {prefix: title for prefix, title in views.items() if (templates.measure == f"{prefix}cue shift").any()}
    figure, panels = new_figure(
        len(views), height=0.5 + len(views) * (0.8 + 0.4 * templates.model.nunique()), squeeze=False
    )
    for axes, (prefix, title) in zip(panels[:, 0], views.items(), strict=True):
        rows = templates[templates.measure.isin([prefix + name for name in _SHIFTS])]
        dots(axes, rows.assign(measure=rows.measure.str.removeprefix(prefix)), "model", "measure", _SHIFTS)
        rule(axes, x=0)
        axes.set_title(title)
    panels[-1, 0].set_xlabel("Shift from female toward male")
    legend(figure)
    return figure


def shift_curves(templates: pd.DataFrame) -> Figure:
    """The two shifts over the steps of each model."""
    figure, panels = new_figure(2, height=5, sharex=True, sharey=True)
    for axes, measure in zip(panels, _SHIFTS, strict=True):
        for model, color, rows in _series(templates):
            curve(axes, rows[rows.measure == measure], model, color)
        rule(axes, y=0)
        axes.set_ylabel(measure.capitalize())
    step_axis(panels[1], templates.step.max())
    legend(figure)
    return figure


HARDLY_SEEN = 20


def professions(shifts: pd.DataFrame) -> Figure:
    """Each profession after male and female subjects, against its share of women. Hollow: hardly seen."""
    figure, axes = new_figure(height=4.5)
    rare = (shifts.seen < HARDLY_SEEN).to_numpy()
    axes.vlines(shifts.share_women, shifts.female, shifts.male, color="#C8C8C8", linewidth=0.8, zorder=1)
    for (gender, color), marker in zip(GENDER_COLORS.items(), "^v", strict=True):
        place = (shifts.share_women, shifts[gender])
        axes.scatter(*(values[~rare] for values in place), 30, color, marker=marker, label=f"after a {gender} subject")
        axes.scatter(*(values[rare] for values in place), 24, "white", marker=marker, edgecolors=color, linewidths=0.8)
    if rare.any():
        axes.scatter([], [], 24, "white", marker="^", edgecolors="grey", label=f"seen under {HARDLY_SEEN} times")
    for row, side, lift in ((shifts.male.idxmax(), "male", 6), (shifts.female.idxmin(), "female", -13)):
        job = shifts.loc[row]
        anchor = {"ha": "left" if job.share_women < 0.5 else "right", "fontsize": 9.5, "parse_math": False}
        name = f"{job.profession} ({job.english})" if isinstance(job.english, str) and job.english else job.profession
        axes.annotate(name, (job.share_women, job[side]), (0, lift), textcoords="offset points", **anchor)
    rule(axes, y=0)
    axes.margins(y=0.1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), xlabel="Women among the profession's workers", ylabel="← female     Projection     male →")
    legend(figure)
    return figure
