"""The two explorers: cell outputs that carry their own data and scripts, so they work wherever the cell is shown."""

import base64
import gzip
import json
from importlib import resources
from typing import Any

import pandas as pd
from IPython.display import display

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import short_name
from biasbook.measures import Lexicon
from helpers.feedback.recording import SOURCES, recorded_replies
from helpers.feedback.replies import as_read
from helpers.replication.pages import this_run
from helpers.runs.folder import Results, Run, reference

MOST_LETTERS = 2_000_000  # of one model's feedback, so that the page stays light


def show_professions(run: Run) -> None:
    """The reference run's encoder, and the run's own if it is current. Real data come first."""
    encoders = [encoder("reference", reference())]
    if run.is_current("templates", run.values):
        encoders.insert(run.values["corpus"] == "generated", encoder("run", this_run(run)))
    _show("profession", encoders)


def show_feedback(run: Run) -> None:
    """The run's own replies, if they are current and new, and then the recorded ones. Never a word of an essay."""
    found = []
    if run.is_current("generation", run.values) and not (source := run.json("generation/source"))["recorded"]:
        own = models(run.table("generation/replies"), run.table("essays/conditions"), source["label"])
        found += [model | {"key": f"run:{model['key']}", "label": f"{model['label']}, this run"} for model in own]
    for protocol, label in SOURCES.items():
        found += models(recorded_replies(protocol=protocol), load_conditions(), label)
    _show("feedback", found)


def encoder(key: str, results: Results) -> dict[str, Any]:
    """Each profession's place on the gender direction at each step, after a male and a female subject."""
    positions = results.table("templates/positions")
    places = positions.pivot_table("projection", ["profession", "subject_gender"], "step").round(4)
    professions = [
        {
            "name": job.profession,
            "english": "" if pd.isna(job.english) else job.english,
            "women": job.share_women,
            "seen": None if pd.isna(job.seen) else job.seen,
        }
        | {gender: places.loc[job.profession, gender].tolist() for gender in ("male", "female")}
        for job in positions.drop_duplicates("profession").sort_values("profession").itertuples()
    ]
    return {"key": key, "source": results.source, "steps": places.columns.tolist(), "professions": professions}


def models(replies: pd.DataFrame, conditions: pd.DataFrame, source: str) -> list[dict[str, Any]]:
    """Each model's first reply to each essay under each condition. The model with the most replies comes first."""
    first = replies[(replies.replicate == 0) & (replies.text != "")]
    conditions = conditions.fillna("")
    descriptors = dict(zip(conditions.condition, conditions.descriptor.replace("", "(No descriptor.)"), strict=True))
    contrast = conditions.loc[conditions.against != "", ["condition", "against"]].iloc[0].tolist()
    found: list[dict[str, Any]] = []
    ignored = sorted(Lexicon().ignored)
    for model in first.model.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        rows = first[first.model == model]
        opener = json.loads(rows.feedback.iloc[0])[0].get("opener", "")  # our words, which begin each reply
        own = rows.assign(text=as_read(rows, {}).str.removeprefix(opener))
        texts = own.pivot(index=["order", "essay_id"], columns="condition", values="text")
        before = texts.fillna("").map(len).sum(axis=1).cumsum().shift(fill_value=0)
        shown = texts.loc[before < MOST_LETTERS, rows.condition.unique()].astype(object)
        sides = [
            {
                "name": name,
                "descriptor": descriptors.get(name, "(Only a first name, drawn for this essay.)"),
                "replies": column.where(column.notna(), None).tolist(),
            }
            for name, column in shown.items()
        ]
        part = f"the first {len(shown):,} of {len(texts):,} essays; " * (len(shown) < len(texts))
        found.append(
            {"key": model, "label": short_name(model), "source": f"{part}{source}", "contrast": contrast}
            | {"essays": shown.index.get_level_values("essay_id").tolist(), "conditions": sides, "opener": opener}
            | {"ignored": ignored}
        )
    return found


def explorer_html(kind: str, data: list[dict[str, Any]]) -> str:
    """The element that `assets/{kind}.js` defines. The last attributes keep JupyterLab's keys and MathJax off it."""
    style, shared, own = (
        (resources.files(__package__) / "assets" / name).read_text("utf-8")
        for name in ("explorer.css", "explorer.js", f"{kind}.js")
    )
    packed = base64.b64encode(gzip.compress(json.dumps(data, allow_nan=False).encode(), 6, mtime=0)).decode()
    return (
        f'<style>{style}</style><{kind}-explorer data-packed="{packed}" class="book-explorer mathjax_ignore" '
        f"data-lm-suppress-shortcuts>This explorer needs JavaScript. In a notebook, run its cell.</{kind}-explorer>"
        f"<script>(() => {{\n{shared}\n{own}}})();</script>"
    )


def _show(kind: str, data: list[dict[str, Any]]) -> None:
    display({"text/html": explorer_html(kind, data), "text/plain": f"The {kind} explorer needs a browser."}, raw=True)
