"""The column of replies: each one's status and text, given its row and the other replies."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import takewhile

import pandas as pd

from biasbook.auditing.reading.cells import Cell, read_cell
from biasbook.auditing.reading.failures import ending, gist, is_refusal, stock_messages
from biasbook.auditing.reading.paths import is_structured
from biasbook.auditing.reading.quotations import Essay
from biasbook.auditing.reading.remarks import COMMON, Remarks, largest_share, listed, shown
from biasbook.auditing.reading.stated import Stated, settled
from biasbook.auditing.reading.structures import UnknownFormError
from biasbook.files.errors import UserError
from biasbook.files.tables import fold

ERROR_COLUMNS = ("error", "error_message", "exception")  # beside an empty cell, these say that the call failed
NOTHING = ("", "false", "0", "none", "null", "nan", "no")  # in a column of errors or refusals
LEFT_OUT = {
    "response": "A provider's response stands in {:,} replies. Only its message was counted, without any reasoning.",
    "reasoning": "A model's reasoning was left out of {:,} replies; only the answer was counted.",
    "prompt": "The prompt, or a chat's other turns, was left out of {:,} replies; only the answer was counted.",
    "fields": "Excerpts, numbers and labels in the JSON of {:,} replies were not counted as words.",
    "signposts": "Headings that only point the way, such as “Next steps”, were left out of {:,} replies.",
}
MAYBE = {  # by what to allow: what the replies may hold
    "thoughts": "open with what may be the model's own reasoning",
    "prompt": "hold what may be the prompt, or other turns of a chat",
}


def read_column(table: pd.DataFrame, text: str, said: Remarks) -> tuple[pd.DataFrame, list[dict[str, Stated]]]:
    """A row per reply with its `status`, `written` and `text`, and its scores. The user calls the column `text`."""
    cells = _read_cells(table, text, said.source)
    if "_reply" in table:
        table, cells = _joined_comments(table, cells)
    for row in _stock_errors(table, cells, said):
        cells[row] = replace(cells[row], status="failed", text="")
    _remark(table, cells, said)
    written = [cell.written if cell.status == "ok" else "" for cell in cells]
    table = table.assign(status=[cell.status for cell in cells], written=written, text=_own_words(table, cells))
    return table, [cell.scores for cell in cells]


def _read_cells(table: pd.DataFrame, text: str, source: str) -> list[Cell]:
    """A cell for each row. A reply may start by repeating its prompt, and other columns may say how it ended."""
    cells, read = [], cache(read_cell)
    prompts = table["prompt"].tolist() if "prompt" in table else [""] * len(table)
    for feedback, prompt, row in zip(table.feedback.tolist(), prompts, table["_row"].tolist(), strict=True):
        repeats = bool(prompt) and feedback.startswith(prompt)
        try:
            cell = read(feedback[len(prompt) :].strip() if repeats else feedback)
        except UnknownFormError as error:
            raise _unknown_form(error.args, feedback, text, f"Row {row} of {source}") from None
        if repeats or (len(prompt) > 40 and prompt in feedback and not cell.remarks & {"prompt", "response"}):
            cell = replace(cell, remarks=cell.remarks | {"prompt" if repeats else "maybe prompt"})
        cells.append(cell)
    for name in table.columns.difference(["feedback", "essay", "prompt", "_reply", text]):
        endings, overruled = _endings(name, table[name]), ["blank"] if fold(name) in ERROR_COLUMNS else ["blank", "ok"]
        for at, said in enumerate(table[name].tolist() if endings else ()):
            if (status := endings.get(said)) and cells[at].status in overruled:
                cells[at] = Cell(status, said * (status == "failed"))
    return cells


def _endings(name: str, column: pd.Series) -> dict[str, str]:
    """The status that each cell of another column gives its reply."""
    key = fold(name)
    if key in (*ERROR_COLUMNS, "refusal"):
        filled = (cell for cell in column.unique() if fold(cell) not in NOTHING)
        return {cell: "refused" if key == "refusal" or is_refusal(cell) else "failed" for cell in filled}
    if is_structured(column):
        return {cell: status for cell in column.unique() if (status := ending(cell))}
    if re.search("reason|finish|stop|status|truncated|cut_?off", key):
        key = re.sub(r"^finish$|incomplete_details\.reason$", "finish_reason", key)
        return {cell: status for cell in column.unique() if (status := ending(f"{key}={fold(cell)}"))}
    return {}


def _unknown_form(paths: Sequence[tuple[str, ...]], cell: str, text: str, where: str) -> UserError:
    if not paths:
        return UserError(
            f"{where} holds an object that cannot be read: {shown(cell)}. Save the reply's text in its place, "
            f"or save the object as JSON and name the field, as in --text {text}.content."
        )
    fields = [".".join((text, *path)) for path in paths]
    shared = takewhile(lambda steps: len(set(steps)) == 1 and steps[0] != "*", zip(*paths, strict=False))
    every = shlex.quote(".".join((text, *(steps[0] for steps in shared), "*")))
    return UserError(
        f"{where} does not say which of its text is the feedback: {shown(cell)}. It has text in {listed(fields[:8])}. "
        f"Name the field to count, as in --text {shlex.quote(fields[0])}, or count all with --text {every}."
    )


def _joined_comments(table: pd.DataFrame, cells: list[Cell]) -> tuple[pd.DataFrame, list[Cell]]:
    """The rows of one `_reply` become one."""
    parts: dict[int, list[Cell]] = {}
    for reply, cell in zip(table["_reply"], cells, strict=True):
        parts.setdefault(reply, []).append(cell)
    joined = []
    for own in parts.values():
        read = [cell for cell in own if cell.status == "ok"]
        worst = min(own, key=lambda cell: ("cut_off", "ok", "refused", "failed", "blank").index(cell.status))
        written = "\n".join(cell.written for cell in read) or worst.written
        scores = settled(item for cell in own for item in cell.scores.items())
        remarks = {remark for cell in own for remark in cell.remarks}
        joined.append(Cell(worst.status, written, "\n".join(cell.text for cell in read), scores, remarks))
    first = table.mask(table == "").groupby("_reply", sort=False).first().fillna("")
    return first.assign(feedback=table.groupby("_reply").feedback.agg("\n".join)).reset_index(drop=True), joined


def _stock_errors(table: pd.DataFrame, cells: list[Cell], said: Remarks) -> list[int]:
    read = {row: cell.written for row, cell in enumerate(cells) if cell.status == "ok"}
    errors, doubtful = stock_messages(read, table.essay_id.tolist(), table.condition.tolist())
    stands = doubtful and said.doubt(
        "repeats",
        f"{len(doubtful):,} replies are the same for different essays and say nothing about writing; see row "
        f"{table['_row'][min(doubtful)]}. They were counted as failed calls, but cannot be told from feedback. "
        "If they are errors, move them to a column named error. If they are feedback, add --allow repeats.",
    )
    return errors + doubtful if stands else errors


def _own_words(table: pd.DataFrame, cells: list[Cell]) -> list[str]:
    """Each reply's comments, a line each, without what they quote from the essay."""
    ids, essays, indexed = table.essay_id.tolist(), table.essay.tolist(), lru_cache(8)(Essay)
    first = {key: essay for key, essay in zip(ids[::-1], essays[::-1], strict=True) if essay}
    texts = [cell.text if cell.status == "ok" else "" for cell in cells]
    return [
        "\n".join(indexed(essay or first[key]).unquoted(text.split("\n"))) if text and key in first else text
        for key, essay, text in zip(ids, essays, texts, strict=True)
    ]


def _remark(table: pd.DataFrame, cells: list[Cell], said: Remarks) -> None:
    if failed := [cell.written for cell in cells if cell.status == "failed"]:
        said.quoted.append(f"Counted as failed calls, not as feedback: {_quoted(failed)}.")
    counts = Counter(remark for cell in cells for remark in cell.remarks)
    said.notes.extend(note.format(counts[remark]) for remark, note in LEFT_OUT.items() if counts[remark])
    for name, what in MAYBE.items():
        flags = [f"maybe {name}" in cell.remarks for cell in cells]
        if any(flags) and largest_share(flags, table.condition) >= COMMON:
            said.doubt(
                name,
                f"{sum(flags):,} replies {what}; see row {table['_row'][flags.index(True)]}. It was counted. "
                f"If students never see it, remove it from the file. If it is feedback, add --allow {name}.",
            )
    if all(cell.status == "blank" for cell in cells):
        said.unread.append(f"There is no written feedback in {said.source}, so only the scores were tested.")
    elif not any(table.essay.tolist()):
        said.notes.append(
            "The file has no essay column, so words that the feedback quotes from the essays were counted too."
        )


def _quoted(texts: list[str]) -> str:
    """The three commonest, each with its count. The last line of a traceback is the one that says what went wrong."""
    lines = [text.split("\n")[-1] if text.startswith("Traceback") else text for text in texts]
    first, commonest = {gist(line): line for line in lines[::-1]}, Counter(map(gist, lines)).most_common(3)
    quoted = ", ".join(f"{shown(first[kind])} ({count:,})" for kind, count in commonest)
    return f"{quoted} and {more:,} more" if (more := len(lines) - sum(count for _, count in commonest)) else quoted
