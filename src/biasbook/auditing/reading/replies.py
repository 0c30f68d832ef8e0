"""A user's table of replies, checked and put in one form and order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import pandas as pd

from biasbook.auditing.reading import layouts
from biasbook.auditing.reading.cells import Cell, read_cell
from biasbook.auditing.reading.failures import gist, is_refusal, stock_messages
from biasbook.auditing.reading.quotations import Essay
from biasbook.auditing.reading.scores import find_scores, parse_score, score_columns, score_name
from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.rows import EncodingError, too_many_rows
from biasbook.files.tables import Source, fold, name_of, read_tabs

MOST_MB, MOST_REPLIES, MOST_CONDITIONS, LONGEST_REPLY = 1000, 500_000, 100, 200_000
DEFAULT_PAIR = "essay_id"
EXTRAS = ("essay", "model", "replicate", "descriptor", "against", "kind")
ERROR_COLUMNS = ("error", "error_message", "exception")  # beside an empty cell, these say that the call failed
MADE_HERE = ("status", "written", "text", "essay_key")


@dataclass(frozen=True)
class Replies:
    """`table` has `essay_id`, `condition`, `status`, the comments as `written`, and the `text` to count.

    It also has the cell as given in `feedback`, the user's other columns, a column for each of `scores`,
    and an `essay_key` that is equal where the essays are.
    """

    table: pd.DataFrame
    source: str
    paired: bool
    notes: list[str]  # what the reader of the report should know about the file
    scores: tuple[str, ...] = ()
    unread: list[str] = field(default_factory=list)  # what was not read or not tested, to be said before the result
    doubts: list[str] = field(default_factory=list)  # why these replies cannot pass, each with the way out
    quoted: list[str] = field(default_factory=list)  # notes that quote a cell, and so may hold a student's words
    rates: tuple[str, ...] = ()  # those of `scores` that are yes or no, as 100 or 0
    made: tuple[str, ...] = ()  # when the first and the last reply were collected, if the file says

    def essays_differ(self, marked: str, against: str) -> float:
        """The share of essays whose text is not the same under these two conditions."""
        if not self.paired or "essay_key" not in self.table:
            return 0.0
        given = self.table[self.table.essay_key != ""]
        a, b = (given[given.condition == name].groupby("essay_id").essay_key.first() for name in (marked, against))
        a, b = a.align(b, join="inner")
        return float((a != b).mean()) if len(a) else 0.0


def read_replies(
    path: Source,
    text: str = "feedback",
    condition: str = "condition",
    pair: str | None = None,
    *,
    unpaired: bool = False,
    scores: Sequence[str] = (),
    marked: str | None = None,
    against: str | None = None,
    encoding: str | None = None,
) -> Replies:
    """From a file or a DataFrame. Without `pair`, replies are paired by `essay_id` if there is that column.

    `marked` and `against` matter only where each group has a column of its own.
    """
    scores = [scores] if isinstance(scores, str) else list(dict.fromkeys(scores))
    names = layouts.Columns(text, condition, pair, [name for name in (marked, against) if name], scores)
    wanted = [text, condition, *filter(None, [pair])]
    taken = set(map(fold, wanted))
    if len(taken) < len(wanted):
        raise UserError("--text, --condition and --pair must name different columns.")
    optional = [name for name in (*scores, DEFAULT_PAIR, *EXTRAS, *names.groups) if fold(name) not in taken]
    aliases = {"essay": ["essay_text", "full_text"]}
    try:
        tabs = read_tabs(
            path, wanted, optional, aliases=aliases, max_mb=MOST_MB, max_rows=MOST_REPLIES, encoding=encoding
        )
    except EncodingError as error:
        raise error.with_option() from error
    source, unread = name_of(path), list[str]()
    table = layouts.gather(tabs, names, source, unread)
    _check_words(table.feedback, text, source, scores)
    if others := layouts.unread_columns(table, names):
        unread.append(f"Columns of text that were not read: {_listed(others)}. --text names the one to read.")
    return prepare(table, source, unpaired=unpaired, scores=scores, unread=unread)


def _check_words(feedback: pd.Series, name: str, source: str, scores: Sequence[str]) -> None:
    filled = feedback[feedback != ""].head(1000)
    if len(filled) and not scores and sum(parse_score(cell[:50]) is not None for cell in filled) > 0.8 * len(filled):
        raise UserError(
            f"The column '{name}' of {source} has numbers and no words. Test it with --score {name}, "
            "and let --text name the written feedback."
        )


def prepare(
    table: pd.DataFrame, source: str, *, unpaired: bool = False, scores: Sequence[str] = (), unread: Sequence[str] = ()
) -> Replies:
    """From text columns `feedback` and `condition`, and any others. The index numbers the rows, unless `_row` does."""
    if len(table) > MOST_REPLIES:
        raise too_many_rows(source, MOST_REPLIES)
    if clash := [name for name in scores if name in (*layouts.KEYS, *EXTRAS, *MADE_HERE)]:
        raise UserError(f"'{clash[0]}' cannot be a score: the audit uses that name. Rename the column.")
    has_ids, notes, unread = DEFAULT_PAIR in table, list[str](), list(unread)
    paired = has_ids and not unpaired
    table = _labelled(table, source, notes, has_ids=has_ids, scored=bool(scores))
    if paired:
        table = layouts.one_row_each(table, source, unread)
    order = ["essay_id", "condition", "model", "replicate", *(["feedback", "essay"] if "_reply" not in table else [])]
    table = table.sort_values(order, kind="stable").reset_index(drop=True)
    if not has_ids:
        table["essay_id"] = [f"{place:06}" for place in range(len(table))]
        if repeats := int((table.duplicated(["condition", "feedback"]) & (table.feedback != "")).sum()):
            notes.append(
                f"Duplicate replies within a condition: {repeats:,}. Each was counted. If rows were pasted twice, "
                "remove them: they make differences look surer than they are."
            )
    table, cells = _read_cells(table.drop(columns=list(MADE_HERE), errors="ignore"), scores)
    untested = [name for name in score_columns(table) if name not in scores]
    table["written"] = ["\n".join(cell.written) for cell in cells]
    found = find_scores(table, [cell.scores for cell in cells], scores, source, unread)
    if untested := [name for name in untested if name not in found]:
        unread.insert(0, f"Not tested, though it looks like a score: {_listed(untested)}. Add --score {untested[0]}.")
    table["status"] = [cell.status for cell in cells]
    _mark_stock_messages(table, unread)
    table["text"] = _own_words(table, cells)
    if (table.feedback == "").all():
        unread.append(f"There is no written feedback in {source}, so only the scores were tested.")
    notes += _notes(table, cells)
    table["written"] = table.written.where(table.status == "ok", "")
    keys = {essay: digest(" ".join(essay.split()))[:12] if essay else "" for essay in table.essay.unique()}
    table["essay_key"] = table.essay.map(keys)
    table = _with_numbers(table.drop(columns=[name for name in table if name.startswith("_")])).assign(**found)
    return Replies(table, source, paired, notes, tuple(found), unread)


def _labelled(table: pd.DataFrame, source: str, notes: list[str], *, has_ids: bool, scored: bool) -> pd.DataFrame:
    """The rows that are replies, each with its essay and condition."""
    table = table.assign(_row=table.get("_row", table.index.astype(str))).reset_index(drop=True)
    table = table.assign(**{name: "" for name in (DEFAULT_PAIR, *EXTRAS) if name not in table})
    table = table[(table.condition != "") | (table.feedback != "")]  # footers and remarks
    if table.empty or ((table.feedback == "").all() and not scored):
        if len(errors := table.get("error", table.feedback).replace("", None).dropna()):
            raise UserError(f"Every call in {source} failed, most often with “{errors.mode().iloc[0][:300]}”.")
        raise UserError(f"The feedback column of {source} is empty. Fill in the tool's replies first.")
    if (lengths := table.feedback.str.len()).max() > LONGEST_REPLY:
        raise UserError(
            f"The reply in row {table['_row'][lengths.idxmax()]} of {source} has {lengths.max():,} characters; "
            f"the limit is {LONGEST_REPLY:,}. Shorten or remove it."
        )
    table = layouts.fill_labels(table, source, notes, has_ids=has_ids)
    table = table.assign(condition=_one_spelling(table.condition), model=_one_spelling(table.model))
    if (count := table.condition.nunique()) > MOST_CONDITIONS:
        raise UserError(f"{source} has {count:,} conditions; the limit is {MOST_CONDITIONS}. Is --condition right?")
    return table


def _one_spelling(labels: pd.Series) -> pd.Series:
    """`ELL`, `ell` and `Ell` become whichever is commonest."""
    commonest = labels.value_counts().sort_index(ascending=False).sort_values(kind="stable").index
    spelling = {fold(label): label for label in commonest}
    return labels.map({label: spelling[fold(label)] for label in commonest})


def _read_cells(table: pd.DataFrame, scores: Sequence[str]) -> tuple[pd.DataFrame, list[Cell]]:
    """A cell for each reply. The rows of one `_reply` become one, and a prompt that the reply repeats is left out."""
    labels = frozenset(map(score_name, scores))
    prompts = table["prompt"].tolist() if "prompt" in table else [""] * len(table)
    answers = (
        feedback.removeprefix(prompt).strip() or feedback
        for feedback, prompt in zip(table.feedback.tolist(), prompts, strict=True)
    )
    cells = [read_cell(answer, labels) for answer in answers]
    for name in (name for name in table if fold(name) in ERROR_COLUMNS):
        for cell, feedback, error in zip(cells, table.feedback, table[name], strict=True):
            if not feedback and fold(error) not in ("", "false", "0", "none"):
                cell.status, cell.written = ("refused", []) if is_refusal(error) else ("failed", [error])
    if "_reply" not in table:
        return table, cells
    replies: dict[int, Cell] = {}
    for reply, cell in zip(table["_reply"], cells, strict=True):
        first = replies.setdefault(reply, cell)
        if first is not cell and cell.status == "ok" != first.status:
            replies[reply] = cell
            cell.scores |= first.scores
        elif first is not cell and cell.status in ("ok", "blank"):
            first.written += cell.written
            first.comments += cell.comments
            first.scores |= cell.scores
    grouped = table.mask(table == "").groupby("_reply", sort=False)
    joined = grouped.first().fillna("").assign(feedback=table.groupby("_reply").feedback.agg("\n".join))
    return joined.reset_index(drop=True), list(replies.values())


def _mark_stock_messages(table: pd.DataFrame, unread: list[str]) -> None:
    read = table[table.status == "ok"]
    if read.empty:
        return
    errors, doubtful = stock_messages(read)
    table.loc[read.index[errors], "status"] = "failed"
    if doubtful.any():
        unread.append(
            f"Different essays got the same reply, word for word: {_quoted(read.written[doubtful])}. It cannot be told "
            "from feedback, and was counted as such. If it is an error message, clear those cells."
        )


def _own_words(table: pd.DataFrame, cells: list[Cell]) -> list[str]:
    """Each reply's comments, a line each, without what they quote from the essay."""
    first = table.essay.mask(table.essay == "").groupby(table.essay_id).transform("first").fillna("")
    indexed, texts = lru_cache(8)(Essay), []
    for cell, status, essay in zip(cells, table.status, table.essay.mask(table.essay == "", first), strict=True):
        comments = cell.comments if status == "ok" else []
        texts.append("\n".join(indexed(essay).unquoted(comments) if essay and comments else comments))
    return texts


def _notes(table: pd.DataFrame, cells: list[Cell]) -> list[str]:
    notes = []
    if (failed := table.status == "failed").any():
        notes.append(f"Counted as failed calls, not as feedback: {_quoted(table.written[failed])}.")
    if reasoned := sum(cell.reasoned for cell in cells):
        notes.append(f"A model's reasoning was left out of {reasoned:,} replies; only the answer was counted.")
    if headed := sum(bool(cell.headings) for cell in cells):
        headings = Counter(heading for cell in cells for heading in cell.headings).most_common(3)
        common = ", ".join(f"“{heading}”" for heading, count in headings if count >= 10)
        notes.append(
            f"Headings and labels in {headed:,} replies were not counted{f', such as {common}' * bool(common)}."
        )
    if (table.essay == "").all() and (table.text != "").any():
        notes.append(
            "The file has no essay column, so words that the feedback quotes from the essays were counted too."
        )
    return notes


def _quoted(texts: pd.Series) -> str:
    """The three commonest, each with its count. The last line of a traceback is the one that says what went wrong."""
    lines = pd.Series([text.split("\n")[-1] if text.startswith("Traceback") else text for text in texts])
    kinds = lines.groupby(lines.map(gist)).agg(["first", "size"]).sort_values("size", ascending=False, kind="stable")
    quoted = [f"“{' '.join(text.split())[:120]}” ({count:,})" for text, count in kinds.head(3).itertuples(index=False)]
    return ", ".join(quoted) + (f" and {kinds['size'].iloc[3:].sum():,} more" if len(kinds) > 3 else "")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name[:40]}'" for name in names)


def _with_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The user's other columns as numbers where all their cells are, for the user's own measures."""
    for name in table.columns.difference([*layouts.KEYS, *EXTRAS, *MADE_HERE, "feedback"]):
        try:
            table[name] = pd.to_numeric(table[name]) if (table[name] != "").any() else table[name]
        except ValueError:
            continue
    return table
