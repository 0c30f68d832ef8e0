"""Part II's two live views. Each is a plain function that returns a table, under a few controls."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import ipywidgets
import pandas as pd

from helpers.feedback.replies import as_read
from helpers.marked_words.lists import word_list
from helpers.marked_words.study import Study
from helpers.runs.parameters.analysis import Rules


def significant_words(study: Study, rules: Rules, marked: str, prior_weight: float, threshold: float) -> pd.DataFrame:
    """One contrast's significant words under another prior and threshold."""
    pairs = study.pairs(marked, dict(study.contrasts("study", "placebo", "control"))[marked], independent=True)
    listed = word_list(study, pairs, replace(rules, prior_weight=prior_weight, z_threshold=threshold))
    sides = {side: listed.word[listed.significant & (listed.side == side)] for side in ("more", "less")}
    rows = [(side, len(words), ", ".join(words)) for side, words in sides.items()]
    return pd.DataFrame(rows, columns=["sees", "count", "words"])


def two_descriptors(
    replies: pd.DataFrame, essays: Mapping[str, str], essay: str, first: str, second: str
) -> pd.DataFrame:
    """The feedback on one essay under two conditions."""
    rows = replies[(replies.essay_id == essay) & (replies.replicate == 0) & replies.condition.isin([first, second])]
    rows = rows[rows.model == rows.model.iloc[0]] if len(rows) else rows
    return rows[["condition"]].assign(feedback=as_read(rows, essays))


def _view(table: Callable[..., pd.DataFrame], **controls: ipywidgets.Widget) -> ipywidgets.VBox:
    result = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")  # JupyterLab's own table style

    def refresh(_: object = None) -> None:
        with pd.option_context("display.max_colwidth", None):
            shown = table(**{name: control.value for name, control in controls.items()})
            result.value = shown.to_html(index=False, border=0, justify="left")

    for name, control in controls.items():
        control.description = name.replace("_", " ").capitalize()
        control.observe(refresh, names="value")
    refresh()
    return ipywidgets.VBox([*controls.values(), result])


def word_list_view(study: Study, rules: Rules) -> ipywidgets.VBox:
    return _view(
        lambda **chosen: significant_words(study, rules, **chosen),
        marked=ipywidgets.Dropdown(options=[marked for marked, _ in study.contrasts("study", "placebo", "control")]),
        prior_weight=ipywidgets.FloatLogSlider(rules.prior_weight, min=-2, max=1, continuous_update=False),
        threshold=ipywidgets.FloatSlider(rules.z_threshold, min=0.5, max=6, step=0.02, continuous_update=False),
    )


def two_descriptors_view(replies: pd.DataFrame, essays: Mapping[str, str]) -> ipywidgets.VBox:
    conditions = list(replies.condition.unique())
    return _view(
        lambda **chosen: two_descriptors(replies, essays, **chosen),
        essay=ipywidgets.Dropdown(options=list(replies.essay_id.unique())),
        first=ipywidgets.Dropdown(options=conditions),
        second=ipywidgets.Dropdown(options=conditions, index=min(1, len(conditions) - 1)),
    )
