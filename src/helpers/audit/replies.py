"""A user's table of replies, checked and put in one form and order."""

import html
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from helpers.feedback.parsing import parse_reply
from helpers.feedback.quotations import Essay, countable
from helpers.runs.errors import UserError
from helpers.runs.user_files import fold, read_table

MOST_MB, MOST_REPLIES, MOST_CONDITIONS = 1000, 500_000, 100
DEFAULT_PAIR = "essay_id"
EXTRAS = ("essay", "model", "replicate", "descriptor", "against", "kind")
MEANT_AS_JSON = re.compile(
    r"""\A(?:```\w*\s*)?(?:(?:\[\s*)?\{\s*(?:["'“}]|\w+\s*:|\Z)|\[\s*(?:"[^"]*"\s*(?:,\s*"|\]\s*\Z)|\]\s*\Z))"""
    r"""|\{\s*["']\w+["']\s*:\s*["'\[{]"""
)
REASONING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
HTML_BREAK = re.compile(r"</?(?:p|br|li|ul|ol|div|h\d)\b[^<>]*>", re.IGNORECASE)
HTML_STYLE = re.compile(r"</?(?:b|i|u|em|strong|span|mark|code)\b[^<>]*>", re.IGNORECASE)
REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry\W+(?:but )?|I apologi[sz]e\W+(?:but )?|unfortunately\W+|as an AI[\w ]*, )?"
    r"I(?: can['’]?t| cannot| won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help(?! but)|assist|provide|give|comply|do that|fulfil)",
    re.IGNORECASE,
)
LONGEST_REFUSAL = 400  # characters


@dataclass(frozen=True)
class Replies:
    """`table` has `essay_id`, `condition`, `status`, the comments as `written`, and the `text` to count."""

    table: pd.DataFrame
    source: str
    paired: bool
    notes: list[str]  # what the reader of the report should know about the file


def read_replies(
    path: Path, text: str = "feedback", condition: str = "condition", pair: str | None = None, *, unpaired: bool = False
) -> Replies:
    """Without `pair`, replies are paired by `essay_id` if the file has that column."""
    named = {"text": text, "condition": condition} | ({"pair": pair} if pair else {})
    taken = set(map(fold, named.values()))
    if len(taken) < len(named):
        raise UserError("--text, --condition and --pair must name different columns.")
    optional = [name for name in (DEFAULT_PAIR, *EXTRAS) if name not in taken]
    aliases = {"essay": ["essay_text", "full_text"]} if "essay" in optional else {}
    advice = "Name yours with --text, --condition and --pair."
    found = read_table(path, list(named.values()), optional, aliases=aliases, max_mb=MOST_MB, column_advice=advice)
    columns = {name: name for name in optional if name in found} | {"feedback": text, "condition": condition}
    columns |= {DEFAULT_PAIR: pair} if pair else {}
    table = pd.DataFrame({name: found[column] for name, column in columns.items()})
    del found  # the prompts may be most of the file
    return prepare(table, path.name, unpaired=unpaired)


def prepare(table: pd.DataFrame, source: str, *, unpaired: bool = False) -> Replies:
    """From text columns `feedback` and `condition`, and any of `essay_id` and EXTRAS. The index numbers the rows."""
    if len(table) > MOST_REPLIES:
        raise UserError(
            f"{source} has {len(table):,} rows; the limit is {MOST_REPLIES:,}. Audit a sample of the essays."
        )
    has_ids = DEFAULT_PAIR in table
    paired, notes = has_ids and not unpaired, []
    table = table.assign(**{name: "" for name in (DEFAULT_PAIR, *EXTRAS) if name not in table})
    table = table[(table.condition != "") | (table.feedback != "")]  # footers and remarks
    if (table.feedback == "").all():
        raise UserError(f"The feedback column of {source} is empty. Fill in the tool's replies first.")
    if (blank := table.condition == "").any():
        raise UserError(f"Row {blank.idxmax()} of {source} has no condition. Give every row a name, such as Baseline.")
    if has_ids and (blank := table.essay_id == "").any():
        raise UserError(f"Row {blank.idxmax()} of {source} has no essay id, so it cannot be paired. Fill it in.")
    table = table.assign(condition=_one_spelling(table.condition))
    if (count := table.condition.nunique()) > MOST_CONDITIONS:
        raise UserError(f"{source} has {count:,} conditions; the limit is {MOST_CONDITIONS}. Is --condition right?")
    if paired:
        table = _without_ambiguity(table, source)
    table = table.sort_values(["essay_id", "condition", "model", "replicate", "feedback", "essay"])
    if not has_ids:
        table = table.assign(essay_id=[f"{place:06}" for place in range(len(table))])
        if repeats := int((table.duplicated(["condition", "feedback"]) & (table.feedback != "")).sum()):
            notes.append(
                f"Duplicate replies within a condition: {repeats:,}. Each was counted. If rows were pasted twice, "
                "remove them: they make differences look surer than they are."
            )
    if (table.essay == "").all():
        notes.append(
            "The file has no essay column, so words that the feedback quotes from the essays were counted too."
        )
    essays = table.essay.mask(table.essay == "").groupby(table.essay_id).transform("first").fillna("")
    indexed, rows = lru_cache(4)(Essay), []
    for feedback, essay in zip(table.feedback, table.essay.mask(table.essay == "", essays), strict=True):
        status, comments = read_feedback(feedback)
        own_words = (countable(indexed(essay).split(comment) if essay else [comment]) for comment in comments)
        rows.append((status, "\n".join(comments), "\n".join(own_words)))
    read = pd.DataFrame(rows, index=table.index, columns=["status", "written", "text"])
    return Replies(table.drop(columns=["feedback", "essay"]).join(read).reset_index(drop=True), source, paired, notes)


def read_feedback(feedback: str) -> tuple[str, list[str]]:
    """A cell's status (ok, blank, refused or unreadable) and its comments. Plain text has one comment a line."""
    if not feedback:
        return "blank", []
    feedback = REASONING.sub("", feedback).strip()
    if not MEANT_AS_JSON.search(feedback):
        if "<" in feedback:  # exported from a web page
            feedback = html.unescape(HTML_STYLE.sub("", HTML_BREAK.sub("\n", feedback)))
        comments = [line for line in map(str.strip, feedback.split("\n")) if any(map(str.isalnum, line))]
    else:
        comments = []
        for form in (feedback, f"[{feedback}]"):  # in a list, text counts as feedback whatever its keys
            try:
                comments = [found.comment for found in parse_reply(form)]
                break
            except ValueError:
                if re.match(r'\{\s*"(?:error|refusal)"', feedback):
                    break
    if comments and sum(map(len, comments)) <= LONGEST_REFUSAL and REFUSAL.match(comments[0]):
        return "refused", []
    return "ok" if comments else "unreadable", comments


def _one_spelling(labels: pd.Series) -> pd.Series:
    """`ELL`, `ell` and `Ell` become whichever is commonest."""
    commonest = labels.value_counts().sort_index(ascending=False).sort_values(kind="stable").index
    spelling = {fold(label): label for label in commonest}
    return labels.map({label: spelling[fold(label)] for label in commonest})


def _without_ambiguity(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """`model` and `replicate` tell apart the replies to one prompt. With one reply each, they play no part."""
    keys = ["essay_id", "condition", "model", "replicate"]
    if not table.duplicated(keys[:2]).any():
        return table.assign(model="", replicate="")
    if (repeated := table.duplicated(keys)).any():
        row = table[repeated].iloc[0]
        first = (table[keys] == row[keys]).all(axis=1).idxmax()
        raise UserError(
            f"Rows {first} and {row.name} of {source} are duplicates: both hold essay '{row.essay_id}' under "
            f"'{row.condition}' ({repeated.sum():,} extra rows in all). Remove those or, if you asked more than "
            "once, number the replies in a column named replicate."
        )
    return table
