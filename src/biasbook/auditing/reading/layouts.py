"""From the ways that people lay out replies to one row per reply. `_row` says where each came from, for messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.contrasts import BASELINES
from biasbook.auditing.reading.paths import holds_prose, is_structured
from biasbook.auditing.reading.remarks import Remarks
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


def gather(tabs: dict[str, pd.DataFrame], names: Columns, source: str, remarks: Remarks) -> pd.DataFrame:
    """One table with `feedback` and `condition`, from tabs that hold all conditions, one each, or a column for each."""
    unread = remarks.unread
    parts = {tab: part for tab, table in tabs.items() if (part := _long(table, tab, names)) is not None}
    if not parts:
        parts = {tab: part for tab, table in tabs.items() if (part := _per_tab(table, tab, names)) is not None}
        parts = parts if len(parts) > 1 else {}
    if not parts:
        raise lacking(source, tabs.values(), [names.text, names.condition, *filter(None, [names.pair])], ADVICE)
    if left := [f"'{tab}'" for tab in tabs if tab not in parts]:
        unread.append(f"Tabs of {source} that were not read, for lack of the columns needed: {', '.join(left)}.")
    if all(part.empty for part in parts.values()):
        raise UserError(f"{source} has a header but no rows.")
    if len(parts) == 1:
        return next(iter(parts.values())).reset_index(drop=True)
    tagged = (part.assign(_tab=tab, _row=part["_row"] + f" in the tab '{tab}'") for tab, part in parts.items())
    table = pd.concat(tagged, ignore_index=True).fillna("")
    keys = [key for key in KEYS if key in table]
    if "essay_id" in table and (table[table.essay_id != ""].groupby(keys)["_tab"].nunique() > 1).any():
        table["model"] = (table.model + " " + table["_tab"]).str.strip()
        unread.append(f"The tabs of {source} repeat the same essays and conditions, so each is audited separately.")
    return table.drop(columns="_tab")


def without_header_rows(table: pd.DataFrame, names: Columns, source: str, remarks: Remarks) -> pd.DataFrame:
    """Surveys have further header rows, such as the questions. Neither their condition nor their essay ever recurs."""
    top, count = table.head(MOST_HEADER_ROWS), 0
    labels = [name for name in (names.condition, names.pair or "essay_id") if name in table]
    if names.condition in table and len(table) > MOST_HEADER_ROWS:
        lone = [all((table[name] == row[name]).sum() == 1 for name in labels) for _, row in top.iterrows()]
        count = [*lone, False].index(False)
        first = table[names.condition].iloc[count]
        count *= bool(first) and (table[names.condition] == first).sum() > MOST_HEADER_ROWS
    for at, row in enumerate(top.itertuples(index=False), start=1):
        count = max(count, at * any(cell.startswith('{"ImportId"') for cell in row))  # Qualtrics' last
    if count:
        rows = ", ".join(map(str, table.index[:count]))
        remarks.unread.append(f"Rows of {source} that were left out as further header rows: {rows}.")
    return table.iloc[count:]


def _long(table: pd.DataFrame, tab: str, names: Columns) -> pd.DataFrame | None:
    if names.pair and names.pair not in table:
        return None
    table = table.assign(_row=table.index.astype(str))
    scored = names.scores or "returned" in table
    if names.text not in table and names.condition in table and names.text == "feedback" and scored:
        prose = [name for name in table if is_prose(table[name]) and fold(name) not in NOT_REPLIES]
        table = table if prose else table.assign(feedback="")  # a tool that only scores
    if names.text in table and names.condition in table:
        long = _renamed(table, {names.text: "feedback", names.condition: "condition", names.pair: "essay_id"})
        return _with_versions(long, names)
    melted = _per_column(_renamed(table, {names.pair: "essay_id"}), names)
    return None if melted is None else _with_versions(melted, names)


def _with_versions(table: pd.DataFrame, names: Columns) -> pd.DataFrame:
    """`model` joins all the columns that name the tool or its version, but for one that is the condition.

    A failed call often has no version. It takes that of its essay's other replies, unless they hold its place already.
    """
    columns = [name for name in table if VERSION.fullmatch(fold(name))]
    keys = [key for key in ("essay_id", "condition", "replicate") if key in table]
    alone = ~table.duplicated(keys, keep=False) if "essay_id" in table else table.feedback == ""
    parts = []
    for name in (name for name in columns if name not in (names.condition, names.pair)):
        given = table[name].mask(table[name] == "")
        if given.notna().any():
            usual = given.groupby(table[keys[0]]).transform("first").fillna(given.mode().iloc[0])
            parts.append(given.fillna(usual.where(alone, "")).tolist())
    joined = [" ".join(filter(None, row)) for row in zip(*parts, strict=True)] if parts else ""
    return table.drop(columns=columns).assign(model=joined)


def _renamed(table: pd.DataFrame, names: dict[str | None, str]) -> pd.DataFrame:
    """The user's own name stays too. A column that had the new name makes way."""
    moved = {new: table[old] for old, new in names.items() if old and old != new}
    aside = {new: f"{new} (other)" for new in moved if new in table and new not in names}
    return table.rename(columns=aside).assign(**moved)


def _per_tab(table: pd.DataFrame, tab: str, names: Columns) -> pd.DataFrame | None:
    return _long(table.assign(**{names.condition: tab}), tab, names) if names.text in table else None


def _per_column(table: pd.DataFrame, names: Columns) -> pd.DataFrame | None:
    """Beside `female_response`, a column such as `female_score` belongs to the same group."""
    known = {*map(fold, load_conditions().condition), *BASELINES}
    asked = [name for name in table if fold(name) in map(fold, names.groups)]
    groups = asked if len(asked) > 1 else [name for name in table if fold(name) in known or name in asked]
    if (
        len(groups) < 2
        or names.condition in table
        or not all(table[name].str.contains(" ").any() for name in groups[:1])
    ):
        return None
    words = {name: fold(name).split("_") for name in table}
    common = set.intersection(*(set(words[name]) for name in groups))
    table = table if "essay_id" in table else table.assign(essay_id=table["_row"])
    own: dict[str, dict[str, str]] = {}
    for group in groups:
        stem = set(words[group]) - common
        beside = [name for name in words if name not in groups and stem and stem < set(words[name])]
        own[group] = {name: "_".join(word for word in words[name] if word not in stem) for name in beside}
    shared = table.drop(columns=list({*groups, *(name for columns in own.values() for name in columns)}))
    parts = (
        shared.assign(
            **{new: table[old] for old, new in own[group].items() if new not in ("feedback", "condition")},
            feedback=table[group],
            condition=group,
        )
        for group in groups
    )
    return pd.concat(parts, ignore_index=True).fillna("")


def is_prose(column: pd.Series) -> bool:
    filled = column[column != ""].head(200)
    if is_structured(filled):
        return any(map(holds_prose, filled.head(20)))
    return not filled.empty and bool(filled.str.count(" ").median() >= 3)


def unread_columns(table: pd.DataFrame, names: Columns) -> list[str]:
    """Other columns that may hold replies: named like the one that was read, or prose that is no part of the prompt."""
    root = names.text.partition(".")[0]
    read = (
        "feedback",
        "_row",
        root,
        f"{root} (other)" * (root != names.text),
        names.text,
        names.condition,
        names.pair,
        *names.scores,
    )
    others = [name for name in table if name not in read and fold(name) not in NOT_REPLIES]
    alike = re.compile(rf"{re.escape(fold(names.text))}[\W_]*\d+")
    return [
        name
        for name in others
        if (is_prose(table[name]) and not table[name].equals(table.feedback))
        or (alike.fullmatch(fold(name)) and (table[name] != "").any())
    ]


def fill_labels(table: pd.DataFrame, source: str, notes: list[str], *, has_ids: bool) -> pd.DataFrame:
    """Give every row its essay and condition. A blank one may mean "as above", or "no description"."""
    table = table.assign(
        **{
            key: table[key].map({cell: WHOLE.sub(r"\1", cell) for cell in table[key].unique()})
            for key in KEYS
            if key != "model"
        }
    )
    blank = table.condition == ""
    has_baseline = table.condition.drop_duplicates().map(fold).isin(BASELINES[:-1]).any()
    if blank.any() and not blank.all():
        continued = has_ids and has_baseline and (table.essay_id[blank] == "").all()
        if not blank.iloc[0] and (continued or _written_once(table.condition)):
            table["condition"] = table.condition.mask(blank).ffill()
            notes.append("A blank condition was read as the one above it, as in merged cells.")
        elif not has_baseline and 0.5 <= blank.sum() / table.condition[~blank].value_counts().median() <= 1.5:
            table["condition"] = table.condition.replace("", "Baseline")
            notes.append(f"The {blank.sum():,} rows without a condition were read as the baseline.")
    if (blank := table.condition == "").any():
        row = table["_row"][blank].iloc[0]
        raise UserError(f"Row {row} of {source} has no condition. Give every row a name, such as Baseline.")
    if has_ids and (blank := table.essay_id == "").any():
        per_condition = (table.essay_id + "\0" + table.condition).mask(blank, "")
        if blank.iloc[0] or blank.mean() < 0.4 or not _written_once(per_condition):
            row = table["_row"][blank].iloc[0]
            raise UserError(f"Row {row} of {source} has no essay id, so it cannot be paired. Fill it in.")
        table["essay_id"] = table.essay_id.mask(blank).ffill()
        notes.append("A blank essay id was read as the one above it, as in merged cells.")
    return table


def _written_once(labels: pd.Series) -> bool:
    return labels[labels != ""].is_unique


def one_row_each(table: pd.DataFrame, source: str, unread: list[str]) -> pd.DataFrame:
    """`model` and `replicate` tell apart the replies to one prompt. Rows that they do not are its comments."""
    if (repeated := table.duplicated(KEYS)).any():
        _check_comments(table, repeated, source)
        table = table.assign(_reply=table.groupby(KEYS).ngroup())
        unread.append(
            "Rows with the same essay and condition were read as the comments of one reply. "
            "If they are separate replies, number them in a column named replicate."
        )
    replies = table[~repeated]
    if not replies.duplicated(KEYS[:3]).any():
        return table.assign(replicate="")
    if replies.duplicated(["essay_id", "model", "replicate"], keep=False).mean() < 0.5:  # running numbers never pair
        order = table.replicate.str.zfill(32).rank(method="dense")
        table["replicate"] = (order.groupby([table[key] for key in KEYS[:3]]).rank(method="dense") - 1).map(
            "{:.0f}".format
        )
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
