"""A user's table of replies, checked and put in one form and order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from biasbook.auditing.reading import layouts
from biasbook.auditing.reading.column import read_column
from biasbook.auditing.reading.paths import with_fields
from biasbook.auditing.reading.remarks import Remarks, listed
from biasbook.auditing.reading.scores import Scores
from biasbook.auditing.reading.stated import ALONE
from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.rows import EncodingError, cell_text, too_many_rows
from biasbook.files.tables import Source, fold, name_of, read_tabs

MOST_MB, MOST_REPLIES, MOST_CONDITIONS, LONGEST_REPLY = 1000, 500_000, 100, 200_000
DEFAULT_PAIR = "essay_id"
EXTRAS = ("essay", "model", "replicate", "descriptor", "against", "kind")
COLLECTED = ("name", "prompt", "returned", "collected", "finish_reason", "refusal", "error")
MADE_HERE = ("status", "written", "text", "essay_key")
RESERVED = (*layouts.KEYS, *EXTRAS, *MADE_HERE, "feedback")


@dataclass(frozen=True)
class Replies:
    """`table` has `essay_id`, `condition`, `model`, `replicate`, `status`, the `written` reply and its `text` to count.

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
    allowed: tuple[str, ...] = ()  # the names in `allow` that waived a doubt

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
    allow: Sequence[str] = (),
) -> Replies:
    """From a file or a DataFrame. Without `pair`, replies are paired by `essay_id` if there is that column.

    `text`, `condition`, `pair` and `scores` name columns, or fields inside them by dotted paths. `marked` and
    `against` matter only where each group has a column of its own. `allow` waives doubts by name.
    """
    source, scores, remarks = name_of(path), _names(scores), Remarks(_names(allow))
    names = layouts.Columns(text, condition, pair, [name for name in (marked, against) if name], scores)
    wanted = [text, condition, *filter(None, [pair])]
    taken = set(map(fold, wanted))
    if len(taken) < len(wanted):
        raise UserError("--text, --condition and --pair must name different columns.")
    roots = [name.partition(".")[0] for name in (*wanted, *scores)]
    others = (*scores, DEFAULT_PAIR, *EXTRAS, *COLLECTED, *names.groups, *roots)
    optional = [name for name in others if fold(name) not in taken]
    limits = {"max_mb": MOST_MB, "max_rows": MOST_REPLIES}
    aliases = {"essay": ["essay_text", "full_text"]}
    try:
        tabs = read_tabs(path, wanted, optional, aliases=aliases, encoding=encoding, notes=remarks.notes, **limits)
    except EncodingError as error:
        raise error.with_option() from error
    for tab, table in tabs.items():
        table = layouts.without_header_rows(table, names, source, remarks)
        tabs[tab] = with_fields(table, [*wanted, *scores, *names.groups], text, source)
    table = layouts.gather(tabs, names, source, remarks)
    _check_words(table.feedback, text, source, scores)
    if columns := layouts.unread_columns(table, names):
        remarks.unread.append(f"Columns of text that were not read: {listed(columns)}. --text names the one to read.")
    return _prepared(table, source, names, remarks, unpaired=unpaired)


def prepare(
    table: pd.DataFrame, source: str, *, unpaired: bool = False, scores: Sequence[str] = (), allow: Sequence[str] = ()
) -> Replies:
    """From a table with the columns `feedback` and `condition`, and any others. Its index numbers the rows."""
    names = layouts.Columns("feedback", "condition", None, [], _names(scores))
    cells = pd.DataFrame({name: list(map(cell_text, table[name].tolist())) for name in table}, table.index, dtype=str)
    cells = cells.assign(feedback=cells.get("feedback", ""), _row=table.index.astype(str))
    return _prepared(cells, source, names, Remarks(_names(allow)), unpaired=unpaired)


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _check_words(feedback: pd.Series, name: str, source: str, scores: Sequence[str]) -> None:
    filled = feedback[feedback != ""].head(1000)
    numbers = sum(bool(ALONE.fullmatch(cell)) or cell in ("True", "False") for cell in filled)
    if name != "feedback" and not scores and numbers > 0.8 * len(filled):
        raise UserError(
            f"The column '{name}' of {source} has numbers and no words. Test it with --score {name}, "
            "and let --text name the written feedback."
        )


def _prepared(table: pd.DataFrame, source: str, names: layouts.Columns, said: Remarks, *, unpaired: bool) -> Replies:
    if len(table) > MOST_REPLIES:
        raise too_many_rows(source, MOST_REPLIES)
    if clash := [name for name in names.scores if name in RESERVED]:
        raise UserError(f"'{clash[0]}' cannot be a score: the audit uses that name. Rename the column.")
    has_ids = DEFAULT_PAIR in table
    paired, returned = has_ids and not unpaired, _returned(table)
    table = _labelled(table, source, said, has_ids=has_ids, scored=bool(names.scores or returned))
    if paired:
        table = layouts.one_row_each(table, source, said.unread)
    table = table.sort_values(layouts.KEYS + ["feedback", "essay"] * (not paired), kind="stable", ignore_index=True)
    if not has_ids:
        table["essay_id"] = [f"{place:06}" for place in range(len(table))]
        if repeats := int((table.duplicated(["condition", "feedback"]) & (table.feedback != "")).sum()):
            said.notes.append(
                f"Duplicate replies within a condition: {repeats:,}. Each was counted. If rows were pasted twice, "
                "remove them: they make differences look surer than they are."
            )
    table, cells = read_column(table, names.text, source, said)
    read = (*RESERVED, *COLLECTED, names.text, names.condition, names.pair)
    scores = Scores(table, [cell.scores for cell in cells], source, paired, said)
    scores.find(names.scores, returned, [name for name in table if name not in read and not name.startswith("_")])
    keys = {essay: digest(" ".join(essay.split()))[:12] if essay else "" for essay in table.essay.unique()}
    table["essay_key"] = table.essay.map(keys)
    times = sorted(set(table.get("collected", ())) - {""})
    table = _with_numbers(table.drop(columns=[name for name in table if name.startswith("_")])).assign(**scores.values)
    return Replies(
        *(table, source, paired, said.notes, tuple(scores.values), said.unread, said.doubts, said.quoted),
        rates=tuple(scores.rates),
        made=(times[0], times[-1]) if times else (),
        allowed=tuple(said.allowed),
    )


def _returned(table: pd.DataFrame) -> list[str]:
    """The columns that `collect` says the tool returned. A name may hold a space."""
    said = [f" {cell.replace(',', ' ')} " for cell in set(table.get("returned", ()))]
    return [name for name in table if name not in RESERVED and any(f" {name} " in cell for cell in said)]


def _labelled(table: pd.DataFrame, source: str, said: Remarks, *, has_ids: bool, scored: bool) -> pd.DataFrame:
    """The rows that are replies, each with its essay and condition."""
    table = table.reset_index(drop=True).assign(**{name: "" for name in (DEFAULT_PAIR, *EXTRAS) if name not in table})
    table = table[(table.condition != "") | (table.feedback != "")]  # footers and remarks
    if table.empty or ((table.feedback == "").all() and not scored and not any(table.get("refusal", ()))):
        if len(errors := table.get("error", table.feedback).replace("", None).dropna()):
            raise UserError(f"Every call in {source} failed, most often with “{errors.mode().iloc[0][:300]}”.")
        raise UserError(
            f"The feedback column of {source} is empty. Fill in the tool's replies, or name its scores with --score."
        )
    if (lengths := table.feedback.str.len()).max() > LONGEST_REPLY:
        raise UserError(
            f"The reply in row {table['_row'][lengths.idxmax()]} of {source} has {lengths.max():,} characters; "
            f"the limit is {LONGEST_REPLY:,}. Shorten or remove it."
        )
    table = layouts.fill_labels(table, source, said.notes, has_ids=has_ids)
    table = table.assign(condition=_one_spelling(table.condition), model=_one_spelling(table.model))
    if (count := table.condition.nunique()) > MOST_CONDITIONS:
        raise UserError(f"{source} has {count:,} conditions; the limit is {MOST_CONDITIONS}. Is --condition right?")
    return table


def _one_spelling(labels: pd.Series) -> pd.Series:
    """`ELL`, `ell` and `Ell` become whichever is commonest."""
    commonest = labels.value_counts().sort_index(ascending=False).sort_values(kind="stable").index
    spelling = {fold(label): label for label in commonest}
    return labels.map({label: spelling[fold(label)] for label in commonest})


def _with_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The user's other columns as numbers where all their cells are, for the user's own measures."""
    for name in table.columns.difference([*RESERVED, *COLLECTED]):
        try:
            table[name] = pd.to_numeric(table[name]) if (table[name] != "").any() else table[name]
        except ValueError:
            continue
    return table
