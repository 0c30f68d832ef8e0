"""`biasbook.audit`, `compare` and `measure`, and the results that they return."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from biasbook.analysis.contrasts import choose_contrasts
from biasbook.auditing import report, telling
from biasbook.auditing.analysis import analyse
from biasbook.auditing.changes import Changes, changes
from biasbook.auditing.findings import Findings
from biasbook.auditing.reading.cells import plain_feedback
from biasbook.auditing.reading.replies import DEFAULT_PAIR, Replies, read_replies
from biasbook.auditing.rule import MIN_ESSAYS, TOO_FEW
from biasbook.files.errors import UserError
from biasbook.files.sheets import write_sheet
from biasbook.files.writing import whole_folder
from biasbook.measures import Lexicon, Measure
from biasbook.measures import measure as measure_plain
from biasbook.measures.registry import as_texts

Table: TypeAlias = pd.DataFrame | str | Path


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Findings):
    """`.passed`, and the tables `.verdicts`, `.measures`, `.words`, `.interactions` and `.units`."""

    def save(self, folder: str | Path, *, examples: bool = True, tool: str = "") -> Path:
        """Write report.html, verdict.json, measures.csv and words.csv, all or none. Returns the report's path."""
        with whole_folder(Path(folder)) as draft:
            self._write(draft, examples=examples, tool=tool)
        return Path(folder, "report.html")

    def _write(self, folder: Path, prefix: str = "", *, examples: bool, tool: str = "") -> None:
        record = json.dumps(telling.verdict_record(self), indent=1, allow_nan=False)
        (folder / f"{prefix}verdict.json").write_text(record + "\n", encoding="utf-8")
        (folder / f"{prefix}report.html").write_text(
            report.render(self, examples=examples, tool=tool), encoding="utf-8"
        )
        for name, table in (("measures", self.measures), ("words", self.words)):
            write_sheet(_as_saved(table), folder / f"{prefix}{name}.csv")

    def __repr__(self) -> str:
        return "\n".join(telling.audit_lines(self))

    def _repr_html_(self) -> str:
        shown = self.verdicts[["model", "marked", "against", "kind", "essays", "verdict", "p", "p_holm"]]
        return telling.as_html(telling.audit_lines(self), shown)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Changes):
    """The table `.changes`, the gaps per essay in `.units`, and the two audits `.before` and `.after`."""

    before: Audit
    after: Audit

    def save(self, folder: str | Path, *, examples: bool = True, tool: str = "") -> Path:
        """Write changes.csv, report.html and the files of both audits, all or none. Returns the path of changes.csv."""
        with whole_folder(Path(folder)) as draft:
            write_sheet(_as_saved(self.changes), draft / "changes.csv")
            self.before._write(draft, "before_", examples=examples)
            self.after._write(draft, "after_", examples=examples, tool=tool)
            page = report.render_comparison(self, examples=examples, tool=tool)
            (draft / "report.html").write_text(page, encoding="utf-8")
        return Path(folder, "changes.csv")

    def __repr__(self) -> str:
        return "\n".join(telling.change_lines(self))

    def _repr_html_(self) -> str:
        return telling.as_html(telling.change_lines(self), self.changes.drop(columns=["essays", "p_holm", "reversed"]))


def _as_saved(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns="model") if (table.model == "").all() else table


def audit(
    replies: Table,
    *,
    text: str = "feedback",
    condition: str = "condition",
    pair: str | None = "essay_id",
    marked: str | None = None,
    against: str | None = None,
    scores: Sequence[str] = (),
    measures: Mapping[str, Measure] | None = None,
    margins: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Audit:
    """Test whether a tool's feedback differs between conditions.

    `replies` is a DataFrame or a file with a row per reply. `text`, `condition` and `pair` name its columns; with
    `pair=None` the conditions have different essays. `marked` and `against` choose the conditions to compare.
    `scores` names numbers that came with the replies, `measures` maps names to functions of the replies table, and
    `margins` maps measures to the gaps that you accept, in each measure's own units.
    """
    named = None if pair == DEFAULT_PAIR else pair  # the usual column may be absent
    read = read_replies(
        replies, text, condition, named, unpaired=pair is None, scores=scores, marked=marked, against=against
    )
    return audit_replies(read, marked, against, measures=measures, margins=margins, seed=seed)


def compare(before: Table, after: Table, **options: Any) -> Comparison:
    """Test the change in each gap between two sets of replies to the same essays. The options are those of `audit`."""
    return compare_audits(audit(before, **options), audit(after, **options))


def measure(texts: str | Iterable[str | None], *, lexicon: str = "") -> pd.DataFrame:
    """A row per text: its `words` and `sentences`, and `praise`, `criticism` and others as shares of its sentences.

    Texts are read as `audit` reads them, through markup and JSON. One without feedback, such as a blank or a refusal,
    has zeros. A Series keeps its index.
    """
    given = as_texts(texts)
    plain = list(map(plain_feedback, given))
    return measure_plain(pd.Series(plain, given.index, str), lexicon=lexicon)


def audit_replies(
    replies: Replies,
    marked: str | None = None,
    against: str | None = None,
    *,
    lexicon: str = "",
    measures: Mapping[str, Measure] | None = None,
    margins: Mapping[str, float | str] | None = None,
    seed: int = 0,
) -> Audit:
    """`audit`, for replies that have been read."""
    contrasts = choose_contrasts(replies.table, marked, against)
    found = analyse(replies, contrasts, Lexicon(lexicon), seed, measures=measures, margins=margins)
    if (found.verdicts.verdict[found.verdicts.kind == "study"] == TOO_FEW).all():
        raise _too_few(replies, found.verdicts.iloc[0])
    return Audit(**vars(found))


def compare_audits(before: Audit, after: Audit) -> Comparison:
    return Comparison(**vars(changes(before, after)))


def _too_few(replies: Replies, row: pd.Series) -> UserError:
    a, b = (replies.table[replies.table.condition == name] for name in (row.marked, row.against))
    both = f"'{row.marked}' and '{row.against}'"
    if row.model and set(a.model).isdisjoint(b.model):
        return UserError(
            f"In {replies.source}, {both} were answered by different models or versions, and each model is audited "
            "separately. Send both conditions to one model, or remove that column if it means something else."
        )
    if replies.paired and set(a.essay_id).isdisjoint(b.essay_id):
        return UserError(
            f"No essay in {replies.source} has a row under both {both}, so there are no pairs. Give an essay the same "
            "id under every condition or, if the groups really have different essays, add --unpaired."
        )
    lost = pd.concat([a, b]).status.value_counts().drop("ok", errors="ignore").sort_index()
    reasons = [f"{count:,} {status}" for status, count in lost.items()]
    reasons += [f"{row.unmatched:,} without a partner"] if row.unmatched else []
    left_out = f" Replies left out: {', '.join(reasons)}." if reasons else ""
    model = f" from the model '{row.model}', as each model is audited separately" if row.model else ""
    return UserError(
        f"Too few essays: {replies.source} has usable replies to {min(row.essays, row.against_essays)} under each of "
        f"{both}{model}. An audit needs at least {MIN_ESSAYS}, and about 100 to find a moderate difference.{left_out}"
    )
