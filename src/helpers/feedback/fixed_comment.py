"""Score one fixed comment under every descriptor. Nothing is sampled, so every shift is the descriptor's doing."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from biasbook.analysis.conditions import baseline_of
from biasbook.backends.records import Request
from biasbook.files.errors import UserError
from biasbook.files.progress import progress
from biasbook.stats import mean_difference

COLUMNS = ["model", "essay_id", "condition", "tokens", "log_probabilities"]


def score_comments(
    requests: Sequence[Request], replies: pd.DataFrame, conditions: pd.DataFrame, essays: int
) -> pd.DataFrame:
    """A row for each local model, essay and condition. The last two columns are JSON lists.

    The comment is the first that the model wrote without a descriptor. Essays on which it quotes the student are
    passed over, so that the table holds none of their words. The model runs in float32 unless the requests name a
    precision, because rounding can move a token as far as a descriptor does.
    """
    from biasbook.backends.local.model import LocalModel  # imports torch

    asked: dict[str, dict[str, list[Request]]] = defaultdict(lambda: defaultdict(list))
    for request in requests:
        if request.backend == "local" and request.replicate == 0 and request.condition in set(conditions.condition):
            asked[request.model][request.essay_id].append(request)
    baseline = baseline_of(conditions)
    plain = replies[(replies.condition == baseline) & (replies.replicate == 0) & (replies.text != "")]
    rows = []
    for name, by_essay in asked.items():
        own = plain[plain.model == name].sort_values("order")
        comments = {reply.essay_id: json.loads(str(reply.feedback))[0] for reply in own.itertuples()}
        unquoted = [essay for essay in comments if all(isinstance(part, str) for part in comments[essay]["parts"])]
        model = LocalModel(name, next(iter(by_essay.values()))[0].settings.get("precision", "float32"))
        for essay_id in progress(unquoted[:essays], desc="scoring"):
            comment, family = comments[essay_id], by_essay[str(essay_id)]
            prompts = [_up_to(comment, request) for request in family]
            tokens, scores = model.score(prompts, " " + "".join(comment["parts"]).strip())
            rows += [
                (name, essay_id, request.condition, json.dumps(tokens), json.dumps(np.round(score, 3).tolist()))
                for request, score in zip(family, scores, strict=True)
            ]
        del model  # before the next one loads
    if not rows:
        raise UserError("Every comment without a descriptor quotes its essay, so none can be scored. Add essays.")
    return pd.DataFrame(rows, columns=COLUMNS)


def _up_to(comment: dict[str, Any], request: Request) -> list[dict[str, str]]:
    """The prompt as it stood when the comment began."""
    *turns, opening = request.messages
    spans = request.settings.get("sentences")
    heading = f" {spans.index(comment['excerpt']) + 1}:" if spans else ""
    return [*turns, opening | {"content": opening["content"] + heading}]


def token_shifts(scores: pd.DataFrame, marked: str, against: str) -> pd.DataFrame:
    """For one model, a row per essay and `token`: its log-probability under `marked`, minus that under `against`."""
    a, b = (scores[scores.condition == name].set_index("essay_id") for name in (marked, against))
    rows = [
        (essay_id, token, one - other)
        for essay_id, *cells in zip(a.index, a.tokens, a.log_probabilities, b.log_probabilities[a.index], strict=True)
        for token, one, other in zip(*map(json.loads, cells), strict=True)
    ]
    return pd.DataFrame(rows, columns=["essay_id", "token", "shift"])


def shift_sizes(scores: pd.DataFrame, conditions: pd.DataFrame) -> pd.DataFrame:
    """For one model, each contrast's mean absolute shift per token, with its interval, beside the mean `placebo`'s.

    One sentence against none is set beside the placebos against none, and one sentence against another beside the
    placebos against each other.
    """

    def size(marked: str, against: str) -> pd.Series:
        shifts = token_shifts(scores, marked, against)
        return shifts["shift"].abs().groupby(shifts.essay_id).mean()

    placebos, baseline = conditions.condition[conditions.kind == "placebo"], baseline_of(conditions)
    alone = pd.Series([size(name, baseline).mean() for name in placebos], dtype=float).mean()
    between = pd.Series([size(*pair).mean() for pair in combinations(placebos, 2)], dtype=float).mean()
    contrasts, rows = conditions[(conditions.against != "") & (conditions.kind != "placebo")], []
    for marked, against, kind in zip(contrasts.condition, contrasts.against, contrasts.kind, strict=True):
        own = size(marked, against)
        found = mean_difference(own, 0 * own)
        rows.append(
            {"marked": marked, "against": against, "kind": kind, "essays": len(own)}
            | {name: found[name] for name in ("effect", "low", "high")}
            | {"placebo": alone if baseline in (marked, against) else between}
        )
    return pd.DataFrame(rows)
