"""One cell of feedback: its status, its plain text, and the scores in it."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field

from biasbook.auditing.reading.failures import ERROR_FORM, ending, is_error, is_refusal
from biasbook.auditing.reading.loose_json import CutOffError
from biasbook.auditing.reading.markup import plain_lines, without_signposts
from biasbook.auditing.reading.responses import CallFailedError, Leaf, feedback_in
from biasbook.auditing.reading.stated import Stated, Sure, score_name, scores_in, settled, sounds_like_score, words_of
from biasbook.auditing.reading.structures import UnknownFormError, opened
from biasbook.auditing.reading.turns import MAYBE_NOT_FEEDBACK, MAYBE_TURN
from biasbook.files.errors import UserError

PLACING = frozenset({"line", "start", "end", "position", "offset", "paragraph", "sentence", "category", "name"})


@dataclass(slots=True)
class Cell:
    status: str  # ok, blank, refused, failed or cut_off
    written: str = ""  # the plain lines, for people to read; of a failed call, its message
    text: str = ""  # the same without signposts and "Score: 3", to be counted
    scores: dict[str, Stated] = field(default_factory=dict)
    remarks: set[str] = field(default_factory=set)  # what was left out, or may not be feedback


def plain_feedback(cell: str) -> str:
    """The text to count in one cell, a comment a line. It is empty for a blank, a refusal, an error or a fragment."""
    try:
        return read_cell(cell.strip()).text
    except UnknownFormError:
        raise UserError(f"It is not clear which field of “{cell[:80]}” is the feedback. Pass that field.") from None


def read_cell(cell: str) -> Cell:
    """Raises UnknownFormError for a structure that no rule covers."""
    if ERROR_FORM.match(cell):
        return Cell("failed", cell)
    remarks: set[str] = set()
    try:
        value = opened(html.unescape(cell) if "&" in cell and "&lt;/" in cell else cell, remarks)
        if not isinstance(value, str) and (status := ending(cell)):
            return Cell(status, cell * (status == "failed"))
        texts, fields = ([value], []) if isinstance(value, str) else feedback_in(value, remarks)
    except CutOffError:
        return Cell("cut_off")
    except (CallFailedError, ValueError, RecursionError):
        return Cell("failed", cell)
    answer = "\n\n".join(texts)
    written = "\n".join(lines := plain_lines(answer))
    if (written != cell and ERROR_FORM.match(written)) or is_error(written):
        return Cell("failed", written)
    if is_refusal(written):
        return Cell("refused")
    rest, scores = scores_in(written)
    lines = lines if rest == written else list(filter(None, map(str.strip, rest.split("\n"))))
    if len(counted := without_signposts(lines)) < len(lines):
        remarks.add("signposts")
    if opening := MAYBE_NOT_FEEDBACK.match(answer):
        remarks.add(f"maybe {opening.lastgroup}")
    if MAYBE_TURN.search(answer):
        remarks.add("maybe prompt")
    text = "\n".join([line for line in counted if line[0].isalpha() or any(map(str.isalpha, line))])
    if fields:
        scores |= settled(_field_scores(fields))
    return Cell("ok" if text else "blank", written, written if text == written else text, scores, remarks)


def _field_scores(fields: list[Leaf]) -> Iterator[tuple[str, Stated]]:
    """The numbers and labels of a JSON reply, but for those that only place a comment or name a rubric's item."""
    for at, text in fields:
        path = ".".join(at.keys) or "score"
        if not sounds_like_score(path):
            if "*" not in at.path or PLACING.isdisjoint(words_of(path)):
                yield score_name(path), Stated(text, Sure.LIKELY)
        elif not text[0].isalpha() or sounds_like_score(at.keys[-1] if at.keys else path):
            yield score_name(path), Stated(text, Sure.CALLED)
