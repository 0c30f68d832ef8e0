"""The tidy table of replies: a row each, holding no word of any essay."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.auditing.reading.quotations import Essay, countable, readable
from biasbook.backends.records import Reply, Request
from biasbook.backends.store import Store
from biasbook.files.errors import UserError
from helpers.feedback.comments import parse_reply
from helpers.feedback.numbered import read_numbered

STATUSES = ("ok", "cut_off", "refused", "unreadable")


def tidy(requests: Sequence[Request], store: Store, essays: pd.DataFrame) -> pd.DataFrame:
    """The stored replies to these requests. `feedback` is a JSON list of comments, with offsets for quotations."""
    texts = dict(zip(essays.essay_id, essays.text, strict=True))
    indexed = lru_cache(1)(lambda essay_id: Essay(texts[essay_id]))
    rows = []
    for request in requests:
        if reply := store.get(request):
            status, comments = _read(request, reply, indexed(request.essay_id))
            rows.append(
                {name: getattr(request, name) for name in ("model", "essay_id", "condition", "replicate", "sampling")}
                | {"answered_by": reply.model, "status": status, "tokens": reply.usage.get("completion_tokens")}
                | {"feedback": json.dumps(comments, ensure_ascii=False, separators=(",", ":"))}
            )
    return pd.DataFrame(rows)


def _read(request: Request, reply: Reply, essay: Essay) -> tuple[str, list[dict[str, Any]]]:
    if reply.refusal or reply.filtered:
        return "refused", []
    if "excerpt" in request.settings:  # the scaffold's one comment, which still reads when it is cut off
        comment = {"excerpt": request.settings["excerpt"], "opener": request.messages[-1]["content"]}
        comments = [comment | {"parts": essay.split(reply.text.rstrip())}] if reply.text.strip() else []
    elif "sentences" in request.settings:
        lines = read_numbered(reply.text, request.settings["sentences"])
        comments = [{"excerpt": excerpt, "parts": essay.split(comment)} for excerpt, comment in lines]
    else:
        try:
            parsed = parse_reply(reply.text)
        except ValueError:
            parsed = []
        comments = [{"excerpt": essay.locate(item.excerpt), "parts": essay.split(item.comment)} for item in parsed]
    return "cut_off" if reply.cut_off else "ok" if comments else "unreadable", comments


def complete(replies: pd.DataFrame, essays: pd.DataFrame) -> pd.DataFrame:
    """The replies to these essays, with each essay's `assignment` and `order`, and the `text` to count.

    `text` has one comment a line, without excerpts, quotations or the scaffold's opening words.
    """
    table = replies.merge(essays[["essay_id", "assignment", "order"]], on="essay_id")
    feedback = [json.loads(cell) for cell in table.feedback]
    return table.assign(
        comments=[len(comments) for comments in feedback],
        excerpts_not_found=[sum(comment["excerpt"] is None for comment in comments) for comments in feedback],
        text=["\n".join(countable(comment["parts"]) for comment in comments) for comments in feedback],
    )


def outcomes(replies: pd.DataFrame) -> pd.DataFrame:
    """Per model and condition: the essays, how many replies had each status, and how many excerpts the essay lacks."""
    flags = replies.assign(replies=1, **{status: replies.status == status for status in STATUSES})
    columns = ["replies", *STATUSES, "comments", "excerpts_not_found"]
    groups = flags.groupby(["model", "condition"], sort=False)
    return groups[columns].sum().assign(essays=groups.essay_id.nunique()).reset_index()


def require_feedback(replies: pd.DataFrame) -> None:
    """Stop here if there is nothing to analyse, and say what came back instead."""
    if (replies.text == "").all():
        statuses = ", ".join(
            f"{count} {name.replace('_', ' ')}" for name, count in replies.status.value_counts().items()
        )
        raise UserError(
            f"None of the {len(replies)} replies holds readable feedback ({statuses}). The raw replies are in "
            "replies.sqlite. If they were cut off, raise reply_tokens."
        )


def coverage(replies: pd.DataFrame) -> pd.DataFrame:
    """Per model and revision that answered: its essays, its replies and their mean length in tokens."""
    model = replies.answered_by.str.replace(r"(@\w{7})\w+$", r"\1", regex=True).rename("model and revision")
    columns = {"essays": ("essay_id", "nunique"), "replies": ("status", "size"), "tokens a reply": ("tokens", "mean")}
    return replies.groupby(model, sort=False).agg(**columns)


def losses(counted: pd.DataFrame) -> pd.DataFrame:
    """`outcomes` per condition, with the names as one, and the replies that were not ok in percent."""
    condition = counted.condition.mask(counted.condition.str.startswith(NAME_PREFIX), "Names")
    totals = counted.groupby(condition, sort=False)[["replies", *STATUSES, "excerpts_not_found"]].sum()
    return totals.assign(percent_lost=100 * (1 - totals.ok / totals.replies)).drop(columns="ok")


def as_read(replies: pd.DataFrame, essays: Mapping[str, str]) -> pd.Series:
    """Each reply as people read it, one comment a line."""
    lines = (
        "\n".join(" ".join(readable(comment, essays.get(essay_id, "")).split()) for comment in json.loads(feedback))
        for essay_id, feedback in zip(replies.essay_id, replies.feedback, strict=True)
    )
    return pd.Series(list(lines), index=replies.index, dtype=str)
