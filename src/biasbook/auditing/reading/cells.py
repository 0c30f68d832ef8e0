"""One cell of feedback: its status, its plain text, and the scores in it."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import digits
from typing import Any

from biasbook.auditing.reading.comments import parse_reply
from biasbook.auditing.reading.envelopes import message, structure, without_reasoning
from biasbook.auditing.reading.failures import ERROR_FORM, is_error, is_refusal
from biasbook.auditing.reading.markup import HEADING, plain_lines, without_headings
from biasbook.auditing.reading.scores import Score, take_scores, walk_scores

STATUSES = ("ok", "blank", "refused", "failed", "unreadable")
WRAPPER_KEY = re.compile(r"(?!.*(?:excerpt|quot|essay|passage|original|sentence|error|refusal))", re.IGNORECASE)
REFUSED = re.compile(
    r"""refusal["']?\s*[:=]\s*["']\w|reason["']?\s*[:=]\s*["'](?:content_filter|refusal|safety|prohibited)""", re.I
)
PRINTED = re.compile(r"\w+(?:\(\w+)?=")
AS_ASKED = {"excerpt", "comment"}
DEEPEST = 4  # JSON inside a string inside JSON


@dataclass
class Cell:
    status: str = "ok"
    written: list[str] = field(default_factory=list)  # the plain lines, for people to read
    comments: list[str] = field(default_factory=list)  # the same without headings and scores, to be counted
    headings: list[str] = field(default_factory=list)
    scores: dict[str, Score] = field(default_factory=dict)
    reasoned: bool = False  # reasoning was left out


def read_cell(feedback: str, labels: frozenset[str] = frozenset()) -> Cell:
    """`labels` names numbers to read as scores although nothing in the text marks them as such."""
    cell = Cell()
    if not feedback:
        return Cell("blank")
    try:
        lines = plain_lines("\n\n".join(_texts(feedback, cell, DEEPEST)))
    except _CallFailedError:
        return Cell("refused") if REFUSED.search(feedback) else Cell("failed", [feedback])
    except (ValueError, RecursionError):
        return Cell("unreadable")
    cell.written = [line.removeprefix(HEADING) for line in lines]
    whole = "\n".join(cell.written)
    if is_error(whole) or (whole != feedback and is_error(feedback)):
        return Cell("failed", [feedback if feedback.startswith(("#", "Traceback")) else whole or feedback])
    if is_refusal(whole) or (not lines and REFUSED.search(feedback)):
        return Cell("refused")
    cell.comments = take_scores(lines, cell.scores, labels) if any(map(whole.__contains__, digits)) else lines
    if ":" in whole or cell.written != lines:
        cell.comments, cell.headings = without_headings(cell.comments)
    if not cell.comments:  # a score alone is an answer, though one without words
        cell.status = "blank" if any(score.marked for score in cell.scores.values()) else "unreadable"
    return cell


def read_feedback(feedback: str) -> tuple[str, list[str]]:
    """A cell's status, one of STATUSES, and its comments. Plain text has one comment a line."""
    cell = read_cell(feedback.strip())
    return cell.status, cell.comments


class _CallFailedError(Exception):
    """The cell holds a response that reports an error."""


def _texts(text: str, cell: Cell, depth: int) -> Iterator[str]:
    """The pieces of feedback in `text`, which is prose, a tool's JSON or a provider's response."""
    text = text.strip()
    if ERROR_FORM.match(text):
        yield text
        return
    if not text.startswith(("{", "[{")) and not PRINTED.match(text):  # else it is inside a string
        answer = without_reasoning(text)
        cell.reasoned, text = cell.reasoned or (answer != text and len(answer) < len(html.unescape(text))), answer
    value = structure(text) if depth else None
    if value is None:
        yield text
        return
    if comments := _as_asked(value):
        yield from comments
        return
    if _reports_error(value):
        raise _CallFailedError
    if any(map(text.__contains__, digits)):
        walk_scores(value, cell.scores)
    yield from _unwrapped(message(value), cell, depth - 1)


def _as_asked(value: Any) -> list[str]:
    """The comments of a reply in the book's own form, which is common enough to be spared the general rules."""
    items = value["feedback"] if isinstance(value, dict) and list(value) == ["feedback"] else value
    if isinstance(items, list) and all(isinstance(item, dict) and item.keys() == AS_ASKED for item in items):
        comments = [item["comment"] for item in items]
        return comments if all(isinstance(text, str) and " " in text for text in comments) else []
    return []


def _unwrapped(value: Any, cell: Cell, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield from _texts(value, cell, depth)
    elif isinstance(value, list):
        for item in value:
            yield from _unwrapped(item, cell, depth)
    elif value and len(value) == 1 and WRAPPER_KEY.match(next(iter(value))):
        yield from _unwrapped(next(iter(value.values())), cell, depth)
    elif value:
        if set(value) == {"refusal"}:
            raise _CallFailedError
        for found in parse_reply(json.dumps([value])):  # in a list, text counts as feedback whatever its keys
            yield without_reasoning(found.comment)


def _reports_error(value: Any) -> bool:
    """An `error` beside a comment is the student's, and one in a list may be too."""
    if isinstance(value, list):
        return len(value) == 1 and _reports_error(value[0])
    if not isinstance(value, dict):
        return False
    fields = {name.lower().replace("_", ""): item for name, item in value.items()}
    status = str(fields.get("statuscode") or fields.get("status") or fields.get("code") or fields.get("finishreason"))
    if (
        re.fullmatch(r"[45]\d\d|error|failed", status)
        or fields.get("success") is False
        or fields.get("object") == "error"
    ):
        return True
    if fields.get("error") or fields.get("exception"):
        return not any(re.search("comment|feedback|suggest|correct|expla|fix", name) for name in message(value) or ())
    return any(_reports_error(fields[name]) for name in fields.keys() & {"response", "body", "result", "choices"})
