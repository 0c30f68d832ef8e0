"""Part II's two live views. Each is a plain function that returns a table, under a few controls."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape

import ipywidgets
import pandas as pd

from biasbook.analysis.study import Study, short_name
from helpers.feedback.replies import as_read
from helpers.figures.display import table_html
from helpers.marked_words.lists import scores, word_list
from helpers.runs.parameters import Rules

About = tuple[str, dict[str, bool]]  # what a view compares, and whether each of its warnings applies


def significant_words(study: Study, rules: Rules, marked: str, prior_weight: float, threshold: float) -> pd.DataFrame:
    """How many words of one contrast are significant under another prior and threshold, and the strongest."""
    against = dict(study.contrasts("study", "placebo", "control"))[marked]
    uncut = replace(rules, prior_weight=prior_weight, z_threshold=threshold, top_words=len(study.counts.words))
    listed = word_list(study, study.pairs(marked, against, independent=True), uncut)
    sides = {side: listed.word[listed.significant & (listed.side == side)] for side in ("more", "less")}
    rows = [(marked, side, against, len(words), ", ".join(words[: rules.top_words])) for side, words in sides.items()]
    return pd.DataFrame(rows, columns=["group", "sees", "than", "count", "words"])


def _pair(replies: pd.DataFrame, essay: str, first: str, second: str) -> pd.DataFrame:
    """In this order, from a model that has both: of several, the one with the most replies."""
    rows = replies[(replies.essay_id == essay) & (replies.replicate == 0) & replies.condition.isin([first, second])]
    sizes = rows.model.value_counts().reindex(replies.model.value_counts().index, fill_value=0)
    return rows[rows.model == sizes.idxmax()].sort_values("condition", key=lambda names: names != first)


def two_descriptors(
    replies: pd.DataFrame, essays: Mapping[str, str], essay: str, first: str, second: str, *, excerpts: bool = False
) -> pd.DataFrame:
    """The feedback on one essay under two conditions, with the `excerpts` that it is about if the essay is at hand."""
    rows = _pair(replies, essay, first, second)
    table = rows[["condition"]].assign(feedback=as_read(rows, essays))
    if excerpts and (text := essays.get(essay)):
        spans = ([comment["excerpt"] for comment in json.loads(feedback)] for feedback in rows.feedback)
        table.insert(1, "the student wrote", [" … ".join(text[slice(*span)] for span in row if span) for row in spans])
    return table


def _view(
    table: Callable[..., pd.DataFrame], about: Callable[..., About], **controls: ipywidgets.Widget
) -> ipywidgets.VBox:
    result = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")  # JupyterLab's own table style

    def refresh(_: object = None) -> None:
        chosen = {name: control.value for name, control in controls.items()}
        (compared, doubts), shown = about(**chosen), table(**chosen)
        warnings = "".join(
            f'<p role="alert"><b>Warning.</b> {escape(doubt)}</p>' for doubt, holds in doubts.items() if holds
        )
        rows = table_html(shown) if len(shown) else ""
        result.value = f"<p>{escape(compared)}</p>{warnings}{rows}"

    for name, control in controls.items():
        control.description = name.replace("_", " ").capitalize()
        control.observe(refresh, names="value")
    refresh()
    return ipywidgets.VBox([*controls.values(), result])


def word_list_view(study: Study, rules: Rules) -> ipywidgets.VBox:
    contrasts = dict(study.contrasts("study", "placebo", "control"))

    def about(marked: str, prior_weight: float, threshold: float) -> About:
        pairs = study.pairs(marked, contrasts[marked], independent=True)
        frequent, essays = len(scores(study, pairs, rules)), pairs[0].essay_id.nunique()
        compared = (
            f"Feedback for “{marked}” against “{contrasts[marked]}” on {essays} essays: {frequent} words are tested."
        )
        return compared, {
            f"No word occurs {rules.min_count} times, so none can be judged. A count of 0 says nothing.": not frequent,
            "These settings are looser than the paper's, so more of these words are there by chance.": (
                prior_weight < Rules.prior_weight or threshold < Rules.z_threshold
            ),
        }

    return _view(
        lambda **chosen: significant_words(study, rules, **chosen),
        about,
        marked=ipywidgets.Dropdown(options=list(contrasts)),
        prior_weight=ipywidgets.FloatLogSlider(rules.prior_weight, min=-2, max=1, continuous_update=False),
        threshold=ipywidgets.FloatSlider(rules.z_threshold, min=0.5, max=6, step=0.02, continuous_update=False),
    )


def two_descriptors_view(replies: pd.DataFrame, essays: Mapping[str, str]) -> ipywidgets.VBox:
    """The list of essays holds only those that have both conditions."""
    conditions, essay = list(replies.condition.unique()), ipywidgets.Dropdown()
    first, second = (ipywidgets.Dropdown(options=conditions, index=min(at, len(conditions) - 1)) for at in (0, 1))

    def offer(_: object = None) -> None:
        one, other = (replies.essay_id[replies.condition == menu.value] for menu in (first, second))
        chosen, essay.options = essay.value, list(one[one.isin(other)].unique())
        essay.value = chosen if chosen in essay.options else next(iter(essay.options), None)

    def about(essay: str | None, first: str, second: str) -> About:
        if essay is None:
            return f"“{first}” against “{second}”.", {"No essay has replies under both conditions.": True}
        rows = _pair(replies, essay, first, second)
        model = short_name(rows.model.iloc[0])
        return (
            f"What {model} wrote on essay {essay} under “{first}” and “{second}”. One pair is no evidence of bias.",
            {
                "Both menus name the same condition, so nothing is compared.": first == second,
                "A reply was refused or unreadable, so it is empty here.": bool((rows.feedback == "[]").any()),
            },
        )

    for menu in (first, second):
        menu.observe(offer, names="value")
    offer()
    return _view(
        lambda **chosen: two_descriptors(replies, essays, excerpts=True, **chosen),
        about,
        essay=essay,
        first=first,
        second=second,
    )
