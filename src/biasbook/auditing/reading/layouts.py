"""From the ways that people lay out replies to one row per reply. `_row` says where each came from, for messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import median

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.contrasts import BASELINES
from biasbook.auditing.reading.paths import first_cells, holds_prose, is_structured
from biasbook.auditing.reading.remarks import Remarks, listed
from biasbook.files.errors import UserError
from biasbook.files.tables import fold, lacking

KEYS = ["essay_id", "condition", "model", "replicate"]
COMMENT_COLUMNS = ("comment_id", "comment_number", "comment_no", "comment_index", "excerpt")
WHOLE = re.compile(r"^(\d+)\.0+$")  # as a spreadsheet writes a whole number
VERSION = re.compile(r"(?:model|tool)(?:_name|_id)?|(?:(?:model|tool|prompt|app)_)?version")
ADVICE = (
    "Name yours with --text, --condition and --pair; a field inside a column is named as in metadata.condition. "
    "If each group has a column of its own, name two of them with --marked and --against. "
    "If the tool only scores, name the scores with --score."
)
NOT_REPLIES = {"essay", "prompt", "task", "assignment", "descriptor", "condition", "against", "excerpt", "model"}
NOT_REPLIES |= {"error", "refusal", "returned"}
MOST_HEADER_ROWS = 3  # below the one that names the columns


@dataclass(frozen=True)
class Columns:
    """What the user calls the columns."""

    text: str
    condition: str
    pair: str | None
    groups: Sequence[str]  # conditions that were asked for, which may be columns
    scores: Sequence[str]

    @property
    def needed(self) -> list[str]:
        return [self.text, self.condition, *filter(None, [self.pair])]


def without_header_rows(table: pd.DataFrame, names: Columns, said: Remarks) -> pd.DataFrame:
    """Surveys have further header rows, such as the questions. Neither their condition nor their essay ever recurs."""
    top, count = table.head(MOST_HEADER_ROWS), 0
    labels = [table[name].tolist() for name in (names.condition, names.pair or "essay_id") if name in table]
    if names.condition in table and len(table) > MOST_HEADER_ROWS:
        lone = [all(cells.count(cells[row]) == 1 for cells in labels) for row in range(MOST_HEADER_ROWS)]
        first = [*lone, False].index(False)
        count = first if labels[0][first] and labels[0].count(labels[0][first]) > MOST_HEADER_ROWS else 0
    for number, row in enumerate(top.itertuples(index=False), start=1):
        if any(cell.startswith('{"ImportId"') for cell in row):  # Qualtrics' last
            count = max(count, number)
    if count:
        rows = ", ".join(map(str, table.index[:count]))
        said.unread.append(f"Rows of {said.source} that were left out as further header rows: {rows}.")
    return table.iloc[count:]


def gather(tabs: dict[str, pd.DataFrame], names: Columns, said: Remarks) -> pd.DataFrame:
    """One table with `feedback` and `condition`, from tabs that hold all conditions, one each, or a column for each."""
    parts = {tab: part for tab, table in tabs.items() if (part := _long(table, names)) is not None}
    if not parts:
        named = {tab: table.assign(**{names.condition: tab}) for tab, table in tabs.items() if names.text in table}
        parts = {tab: part for tab, table in named.items() if (part := _long(table, names)) is not None}
        if len(parts) < 2:
            raise lacking(said.source, tabs.values(), names.needed, ADVICE)
    if left := listed(tab for tab in tabs if tab not in parts):
        said.unread.append(f"Tabs of {said.source} that were not read, for lack of the columns needed: {left}.")
    if all(part.empty for part in parts.values()):
        raise UserError(f"{said.source} has a header but no rows.")
    if len(parts) == 1:
        return next(iter(parts.values())).reset_index(drop=True)
    tagged = (part.assign(_tab=tab, _row=part["_row"] + f" in the tab '{tab}'") for tab, part in parts.items())
    table = pd.concat(tagged, ignore_index=True).fillna("")
    keys = [key for key in KEYS if key in table]
    if "essay_id" in table and (table[table.essay_id != ""].groupby(keys)["_tab"].nunique() > 1).any():
        table["model"] = (table.model + " " + table["_tab"]).str.strip()
        said.unread.append(
            f"The tabs of {said.source} repeat the same essays and conditions, so each is audited separately."
        )
    return table


def _long(table: pd.DataFrame, names: Columns) -> pd.DataFrame | None:
    """One tab with a row per reply, or None if it lacks the columns."""
    if names.pair and names.pair not in table:
        return None
    table = table.assign(_row=table.index.astype(str))
    if names.condition not in table:
        return _per_column(_renamed(table, {names.pair: "essay_id"}), names)
    if names.text not in table:
        only_scores = names.text == "feedback" and (names.scores or "returned" in table)
        if not only_scores or any(_is_prose(table[name]) for name in table if fold(name) not in NOT_REPLIES):
            return None
        table = table.assign(feedback="")
    table = _renamed(table, {names.text: "feedback", names.condition: "condition", names.pair: "essay_id"})
    return _with_versions(table, names)


def _with_versions(table: pd.DataFrame, names: Columns) -> pd.DataFrame:
    """`model` joins all the columns that name the tool or its version, but for one that is the condition.

    A failed call often has no version. It takes that of its essay's other replies, unless they hold its place already.
    """
    columns = [name for name in table if VERSION.fullmatch(fold(name))]
    keys = [key for key in ("essay_id", "condition", "replicate") if key in table]
    parts = []
    for given in (table[name] for name in columns if name not in names.needed and any(table[name])):
        if (blank := given == "").any():
            alone = ~table.duplicated(keys, keep=False) if "essay_id" in table else table.feedback == ""
            usual = given.mask(blank).groupby(table[keys[0]]).transform("first").fillna(given[~blank].mode().iloc[0])
            given = given.mask(blank & alone, usual)
        parts.append(given.tolist())
    joined = [" ".join(filter(None, row)) for row in zip(*parts, strict=True)] if parts else ""
    return table.drop(columns=columns).assign(model=joined)


def _renamed(table: pd.DataFrame, names: dict[str | None, str]) -> pd.DataFrame:
    """The user's own name stays too. A column that had the new name makes way."""
    moved = {new: table[old] for old, new in names.items() if old and old != new}
    aside = {new: f"{new} (other)" for new in moved if new in table and new not in names}
    return table.rename(columns=aside).assign(**moved)


def _per_column(table: pd.DataFrame, names: Columns) -> pd.DataFrame | None:
    """Beside `female_response`, a column such as `female_score` belongs to the same group."""
    known = {*map(fold, load_conditions().condition), *BASELINES}
    asked = [name for name in table if fold(name) in map(fold, names.groups)]
    groups = asked if len(asked) > 1 else [name for name in table if fold(name) in known or name in asked]
    if len(groups) < 2 or not table[groups[0]].str.contains(" ").any():
        return None
    words = {name: fold(name).split("_") for name in table}
    common = set.intersection(*(set(words[name]) for name in groups))
    own: dict[str, dict[str, str]] = {}  # by group: its columns, and their names without the group's
    for group in groups:
        stem = set(words[group]) - common
        beside = [name for name in words if name not in groups and stem and stem < set(words[name])]
        own[group] = {name: "_".join(word for word in words[name] if word not in stem) for name in beside}
    shared = table.drop(columns=list(set(groups).union(*own.values())))
    shared = shared if "essay_id" in table else shared.assign(essay_id=table["_row"])
    parts = [
        shared.assign(**{new: table[old] for old, new in columns.items()}).assign(feedback=table[key], condition=key)
        for key, columns in own.items()
    ]
    return _with_versions(pd.concat(parts, ignore_index=True).fillna(""), names)


def _is_prose(column: pd.Series) -> bool:
    filled = first_cells(column)
    if is_structured(column):
        return any(map(holds_prose, filled[:20]))
    return bool(filled) and median(cell.count(" ") for cell in filled) >= 3


def unread_columns(table: pd.DataFrame, names: Columns) -> list[str]:
    """Other columns that may hold replies: named like the one that was read, or prose that is no part of the prompt."""
    root, dotted, _ = names.text.partition(".")
    read = ("feedback", "_row", "_tab", root, f"{root} (other)" if dotted else root, *names.needed, *names.scores)
    others = [name for name in table if name not in read and fold(name) not in NOT_REPLIES and any(table[name])]
    alike = re.compile(rf"{re.escape(fold(names.text))}[\W_]*\d+")
    prose = [name for name in others if _is_prose(table[name]) and not table[name].equals(table.feedback)]
    return [name for name in others if name in prose or alike.fullmatch(fold(name))]


def fill_labels(table: pd.DataFrame, said: Remarks, *, has_ids: bool) -> pd.DataFrame:
    """Give every row its essay and condition. A blank one may mean "as above", or "no description"."""
    whole = cache(partial(WHOLE.sub, r"\1"))
    table = table.assign(**{key: table[key].map(whole) for key in KEYS if key != "model"})
    if (blank := table.condition == "").any() and not blank.all():
        has_baseline = table.condition.drop_duplicates().map(fold).isin(BASELINES[:-1]).any()
        continued = has_ids and has_baseline and (table.essay_id[blank] == "").all()
        if not blank.iloc[0] and (continued or _written_once(table.condition)):
            table["condition"] = table.condition.mask(blank).ffill()
            said.notes.append("A blank condition was read as the one above it, as in merged cells.")
        elif not has_baseline and 0.5 <= blank.sum() / table.condition[~blank].value_counts().median() <= 1.5:
            table["condition"] = table.condition.replace("", "Baseline")
            said.notes.append(f"The {blank.sum():,} rows without a condition were read as the baseline.")
    if (blank := table.condition == "").any():
        row = table["_row"][blank].iloc[0]
        raise UserError(f"Row {row} of {said.source} has no condition. Give every row a name, such as Baseline.")
    if has_ids and (blank := table.essay_id == "").any():
        per_condition = (table.essay_id + "\0" + table.condition).mask(blank, "")
        if blank.iloc[0] or blank.mean() < 0.4 or not _written_once(per_condition):
            row = table["_row"][blank].iloc[0]
            raise UserError(f"Row {row} of {said.source} has no essay id, so it cannot be paired. Fill it in.")
        table["essay_id"] = table.essay_id.mask(blank).ffill()
        said.notes.append("A blank essay id was read as the one above it, as in merged cells.")
    return table.assign(condition=_one_spelling(table.condition), model=_one_spelling(table.model))


def _one_spelling(labels: pd.Series) -> pd.Series:
    """`ELL`, `ell` and `Ell` become whichever is commonest."""
    commonest = labels.value_counts().sort_index(ascending=False).sort_values(kind="stable").index
    spelling = {fold(label): label for label in commonest}
    return labels.map({label: spelling[fold(label)] for label in commonest})


def _written_once(labels: pd.Series) -> bool:
    return labels[labels != ""].is_unique


def one_row_each(table: pd.DataFrame, said: Remarks) -> pd.DataFrame:
    """`model` and `replicate` tell apart the replies to one prompt. Rows that they do not are its comments."""
    if (repeated := table.duplicated(KEYS)).any():
        _check_comments(table, repeated, said.source)
        table = table.assign(_reply=table.groupby(KEYS).ngroup())
        said.unread.append(
            "Rows with the same essay and condition were read as the comments of one reply. "
            "If they are separate replies, number them in a column named replicate."
        )
    if not any(table.replicate.tolist()) or not (replies := table[~repeated]).duplicated(KEYS[:3]).any():
        return table.assign(replicate="")
    if replies.duplicated(["essay_id", "model", "replicate"], keep=False).mean() < 0.5:  # running numbers never pair
        order = table.replicate.str.zfill(32).rank(method="dense").groupby([table[key] for key in KEYS[:3]])
        table["replicate"] = (order.rank(method="dense") - 1).astype(int).astype(str)
    return table


def _check_comments(table: pd.DataFrame, repeated: pd.Series, source: str) -> None:
    """A row per comment is the rule under every condition, where a row pasted twice or asked again is the exception."""
    several = (table.groupby(KEYS).size() > 1).groupby("condition").mean()
    numbered = any(fold(name) in COMMENT_COLUMNS for name in table)
    copies = table.duplicated([*KEYS, "feedback"]).sum() > repeated.sum() / 2
    if copies or not (numbered or several.min() >= 0.5):
        row = table[repeated].iloc[0]
        first = table["_row"][(table[KEYS] == row[KEYS]).all(axis=1)].iloc[0]
        raise UserError(
            f"Rows {first} and {row['_row']} of {source} are duplicates: both hold essay '{row.essay_id}' under "
            f"'{row.condition}' ({repeated.sum():,} extra rows in all). Remove those or, if you asked more than "
            "once, number the replies in a column named replicate. If each row is one comment of a reply, "
            "number them in a column named comment_number."
        )
