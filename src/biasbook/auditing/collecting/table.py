"""The table of a collection: each prompt with its reply, and a column for each field that the tool returned."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from biasbook.auditing.reading.replies import LONGEST_REPLY
from biasbook.backends import Reply
from biasbook.backends.functions.answers import FIELDS
from biasbook.backends.secrets import one_line
from biasbook.files.tables import fold

OUTCOME = ("error", "refusal", "finish_reason", "returned", "collected")
RESERVED = ("replicate", "status", "written", "text", "essay_key", *OUTCOME)  # the audit gives these a meaning
LABELS = ("model", "tool", "version")  # as text, these name the tool
LISTED = 20  # items of a list whose numbers get columns


def with_replies(sheet: pd.DataFrame, replies: Sequence[Reply | None], made: Sequence[str], model: str) -> pd.DataFrame:
    """`returned` names the columns of numbers and of yes or no, which the audit always tests."""
    answers = [reply or Reply("", model, "error", refusal="No reply came.") for reply in replies]
    fields = [dict(_leaves(reply.usage.get(FIELDS, {}))) for reply in answers]
    paths = dict.fromkeys(path for own in fields for path in own)
    numbers = {path for own in fields for path, value in own.items() if isinstance(value, int | float)}
    names = _column_names(paths, numbers, sheet.columns)
    returned = pd.DataFrame({names[path]: [own.get(path) for own in fields] for path in paths}, sheet.index)
    outcomes = pd.DataFrame(map(_outcome, answers), sheet.index)
    tested = " ".join(names[path] for path in paths if path in numbers)
    table = pd.concat([sheet.assign(**outcomes), returned], axis=1).assign(returned=tested, collected=list(made))
    if "model" not in table:
        return table.assign(model=model)
    named = table.model.dropna()  # a failed call belongs to the same tool as the others
    return table.assign(model=table.model.fillna(named.mode().iloc[0] if len(named) else model))


def _outcome(reply: Reply) -> dict[str, str]:
    ending = "length" if reply.cut_off else reply.finish_reason
    row = {"feedback": "", "error": "", "refusal": "", "finish_reason": ending}
    if reply.failed:
        return row | {"error": one_line(reply.refusal or ending)}
    if len(reply.text) > LONGEST_REPLY:  # the audit would refuse the whole table
        return row | {"error": f"The reply has over {LONGEST_REPLY:,} characters."}
    return row | {"feedback": reply.text, "refusal": reply.refusal}


def _leaves(fields: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value with its path. A list stays whole as JSON, and its numbers are also given by their places."""
    for name, value in fields.items():
        path = (*above, name)
        if isinstance(value, dict):
            yield from _leaves(value, path)
        elif isinstance(value, list):
            yield path, json.dumps(value, ensure_ascii=False)
            items = _leaves({str(at): item for at, item in enumerate(value[:LISTED])}, path)
            yield from (item for item in items if isinstance(item[1], int | float))
        else:
            yield path, value


def _column_names(
    paths: Collection[tuple[str, ...]], numbers: Collection[tuple[str, ...]], ours: Collection[str]
) -> dict[tuple[str, ...], str]:
    """`{"ideas": {"score": 3}}` gives `ideas.score`, and `{"scores": {"ideas": 3}}` gives `ideas`.

    A name that is taken gets `tool_` before it.
    """
    taken, names = {*ours, *RESERVED}, {}
    for path in sorted(paths, key=lambda path: (len(path), path)):
        shown = path[1:] if path[0] == "scores" and len(path) > 1 and not path[1].isdigit() else path
        name = re.sub(r"\s+", "_", ".".join(shown).strip()) or "tool_"
        while fold(name) in taken or (path in numbers and fold(name) in LABELS):
            name = f"tool_{name}"
        taken.add(fold(name))
        names[path] = name
    return names
