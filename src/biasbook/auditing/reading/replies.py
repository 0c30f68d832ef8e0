"""A user's table of replies, checked and put in one form and order."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from biasbook.auditing.reading import layouts
from biasbook.auditing.reading.column import read_column
from biasbook.auditing.reading.paths import with_fields
from biasbook.auditing.reading.remarks import Remarks, listed
from biasbook.auditing.reading.scores import Scores
from biasbook.auditing.reading.stated import ALONE
from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.rows import EncodingError, too_many_rows
from biasbook.files.tables import Source, fold, name_of, read_tabs

MOST_MB, MOST_REPLIES, MOST_CONDITIONS, LONGEST_REPLY = 1000, 500_000, 100, 200_000
DEFAULT_PAIR = "essay_id"
EXTRAS = ("essay", "model", "replicate", "descriptor", "against", "kind")
COLLECTED = ("name", "prompt", "returned", "collected", "finish_reason", "refusal", "error")
RESERVED = (*layouts.KEYS, *EXTRAS, "feedback", "status", "written", "text", "essay_key")
ALIASES = {"essay": ["essay_text", "full_text"]}


@dataclass(frozen=True)
class Replies(Remarks):
    """`table` has `essay_id`, `condition`, `model`, `replicate`, `status`, the `written` reply and its `text` to count.

    It also has the cell as given in `feedback`, the user's other columns, a column for each of `scores`,
    and an `essay_key` that is equal where the essays are.
    """

    table: pd.DataFrame
    paired: bool
    scores: tuple[str, ...]
    rates: tuple[str, ...]  # those of `scores` that are yes or no, as 100 or 0
    made: tuple[str, ...]  # when the first and the last reply were collected, if the file says

    def essays_differ(self, marked: str, against: str) -> float:
        """The share of essays whose text is not the same under these two conditions."""
        if not self.paired:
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
    said = Remarks(source=(source := name_of(path)), allow=_names(allow))
    names = layouts.Columns(text, condition, pair, [name for name in (marked, against) if name], _names(scores))
    table = _gathered(path, names, encoding, said)
    has_ids, returned = DEFAULT_PAIR in table, _returned(table)
    table = table.assign(**{name: "" for name in (DEFAULT_PAIR, *EXTRAS) if name not in table})
    table = table[(table.condition != "") | (table.feedback != "")]  # footers and remarks
    _check_replies(table, names, source, scored=bool(names.scores or returned))
    table = layouts.fill_labels(table, said, has_ids=has_ids)
    if (count := table.condition.nunique()) > MOST_CONDITIONS:
        raise UserError(f"{source} has {count:,} conditions; the limit is {MOST_CONDITIONS}. Is --condition right?")
    if paired := has_ids and not unpaired:
        table = layouts.one_row_each(table, said).sort_values(layouts.KEYS, kind="stable", ignore_index=True)
    else:
        table = table.sort_values([*layouts.KEYS, "feedback", "essay"], kind="stable", ignore_index=True)
    table, stated = read_column(table if has_ids else _numbered(table, said), text, said)
    others = [name for name in table if name not in (*RESERVED, *COLLECTED) and not name.startswith("_")]
    found = Scores(table, stated, paired, said)
    found.find(names.scores, returned, [name for name in others if name not in names.needed])
    for name in others:  # as numbers where all their cells are, for the user's own measures
        with suppress(ValueError):
            table[name] = pd.to_numeric(table[name]) if any(table[name]) else table[name]
    keys = {essay: digest(" ".join(essay.split()))[:12] if essay else "" for essay in table.essay.unique()}
    table = table.filter(regex="^(?!_)").assign(essay_key=table.essay.map(keys), **found.values)
    times = sorted(set(table.get("collected", ())) - {""})
    made = (times[0], times[-1]) if times else ()
    return Replies(table, paired, tuple(found.values), tuple(found.rates), made, **vars(said))


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _gathered(path: Source, names: layouts.Columns, encoding: str | None, said: Remarks) -> pd.DataFrame:
    """The file as one table with `feedback` and `condition`."""
    if len(taken := set(map(fold, names.needed))) < len(names.needed):
        raise UserError("--text, --condition and --pair must name different columns.")
    if clash := [name for name in names.scores if name in RESERVED]:
        raise UserError(f"'{clash[0]}' cannot be a score: the audit uses that name. Rename the column.")
    roots = [name.partition(".")[0] for name in (*names.needed, *names.scores)]
    others = (*names.scores, DEFAULT_PAIR, *EXTRAS, *COLLECTED, *names.groups, *roots)
    optional = [name for name in others if fold(name) not in taken]
    limits = {"max_mb": MOST_MB, "max_rows": MOST_REPLIES}
    try:
        tabs = read_tabs(path, names.needed, optional, aliases=ALIASES, encoding=encoding, notes=said.notes, **limits)
    except EncodingError as error:
        raise error.with_option() from error
    for tab, table in tabs.items():
        table = layouts.without_header_rows(table, names, said)
        tabs[tab] = with_fields(table, [*names.needed, *names.scores, *names.groups], names.text, said.source)
    table = layouts.gather(tabs, names, said)
    if columns := layouts.unread_columns(table, names):
        said.unread.append(f"Columns of text that were not read: {listed(columns)}. --text names the one to read.")
    return table


def _returned(table: pd.DataFrame) -> list[str]:
    """The columns that `collect` says the tool returned. A name may hold a space."""
    said = [f" {cell.replace(',', ' ')} " for cell in set(table.get("returned", ()))]
    return [name for name in table if name not in RESERVED and any(f" {name} " in cell for cell in said)]


def _check_replies(table: pd.DataFrame, names: layouts.Columns, source: str, *, scored: bool) -> None:
    if len(table) > MOST_REPLIES:
        raise too_many_rows(source, MOST_REPLIES)
    filled = list(filter(None, table.feedback.tolist()))
    if table.empty or not (filled or scored or any(table.get("refusal", ()))):
        if errors := Counter(filter(None, table.get("error", ()))):
            raise UserError(f"Every call in {source} failed, most often with “{errors.most_common(1)[0][0][:300]}”.")
        raise UserError(
            f"The feedback column of {source} is empty. Fill in the tool's replies, or name its scores with --score."
        )
    if len(longest := max(filled, key=len, default="")) > LONGEST_REPLY:
        raise UserError(
            f"The reply in row {table['_row'][table.feedback == longest].iloc[0]} of {source} has {len(longest):,} "
            f"characters; the limit is {LONGEST_REPLY:,}. Shorten or remove it."
        )
    numbers = [bool(ALONE.fullmatch(cell)) or cell in ("True", "False") for cell in filled[:1000]]
    if names.text != "feedback" and not names.scores and sum(numbers) > 0.8 * len(numbers):
        raise UserError(
            f"The column '{names.text}' of {source} has numbers and no words. Test it with --score {names.text}, "
            "and let --text name the written feedback."
        )


def _numbered(table: pd.DataFrame, said: Remarks) -> pd.DataFrame:
    """Without ids, each reply is taken to be to an essay of its own."""
    if repeats := int((table.duplicated(["condition", "feedback"]) & (table.feedback != "")).sum()):
        said.notes.append(
            f"Duplicate replies within a condition: {repeats:,}. Each was counted. If rows were pasted twice, "
            "remove them: they make differences look surer than they are."
        )
    return table.assign(essay_id=[f"{place:06}" for place in range(len(table))])
