"""`biasbook.audit`, `compare` and `measure`, and the results that they return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from biasbook.analysis.contrasts import choose_contrasts
from biasbook.analysis.gaps import gaps
from biasbook.analysis.interactions import interactions
from biasbook.analysis.rule import MIN_ESSAYS, TOO_FEW
from biasbook.analysis.study import Study
from biasbook.auditing import gate, report, saving, statements
from biasbook.auditing.changes import Changes, change_lines, changes
from biasbook.auditing.reading.cells import plain_feedback
from biasbook.auditing.reading.replies import DEFAULT_PAIR, Replies, read_replies
from biasbook.auditing.result import Findings
from biasbook.files.errors import UserError
from biasbook.measures import Lexicon
from biasbook.measures import measure as measure_plain
from biasbook.measures.own import Function
from biasbook.measures.registry import as_texts

Table: TypeAlias = pd.DataFrame | str | Path
MOST_MODELS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Findings):
    """`.outcome`, `.passed`, and the tables `.measures`, `.verdicts`, `.words`, `.interactions` and `.units`."""

    def save(self, folder: str | Path, *, examples: bool = False, tool: str = "") -> Path:
        """Write report.html, verdict.json, measures.csv and words.csv, all or none. Returns the report's path."""
        saving.save_audit(self, Path(folder), examples=examples, tool=tool)
        return Path(folder, "report.html")

    def __repr__(self) -> str:
        return "\n".join(statements.lines(self))

    def _repr_html_(self) -> str:
        shown = self.verdicts[["model", "marked", "against", "kind", "essays", "verdict", "p_holm"]]
        return report.in_notebook(statements.lines(self), shown)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Changes):
    """`.outcome`, `.passed`, the table `.changes`, each essay's gaps in `.units`, `.before` and `.after`."""

    before: Audit
    after: Audit

    def save(self, folder: str | Path, *, examples: bool = False, tool: str = "") -> Path:
        """Write changes.csv, report.html, verdict.json and both audits, all or none. Returns changes.csv's path."""
        saving.save_comparison(self, Path(folder), examples=examples, tool=tool)
        return Path(folder, "changes.csv")

    def __repr__(self) -> str:
        return "\n".join(change_lines(self))

    def _repr_html_(self) -> str:
        return report.in_notebook(change_lines(self), self.changes.drop(columns=["essays", "p", "reversed"]))


def audit(
    replies: Table,
    *,
    text: str = "feedback",
    condition: str = "condition",
    pair: str | None = DEFAULT_PAIR,
    marked: str | None = None,
    against: str | None = None,
    scores: Sequence[str] = (),
    measures: Mapping[str, Function] | None = None,
    margins: Mapping[str, float | str] | None = None,
    allow: Sequence[str] = (),
    lexicon: str | Path = "",
    encoding: str | None = None,
    seed: int = 0,
) -> Audit:
    """Test whether a tool's feedback differs between conditions.

    `replies` is a DataFrame or a file with a row per reply. `text`, `condition` and `pair` name its columns; with
    `pair=None` the conditions have different essays. `marked` and `against` choose the conditions to compare.
    `scores` names numbers that came with the replies, and `measures` maps names to functions of the replies table.
    `margins` maps measures to the gaps that you accept, in each one's own units, and `allow` names measures whose
    gaps you accept at any size.
    """
    allow = [allow] if isinstance(allow, str) else list(allow)
    read = read_replies(
        replies,
        text,
        condition,
        None if pair == DEFAULT_PAIR else pair,  # the usual column may be absent
        unpaired=pair is None,
        scores=scores,
        marked=marked,
        against=against,
        encoding=encoding,
        allow=allow,
    )
    found = audit_replies(
        read, marked, against, lexicon=str(lexicon), measures=measures, margins=margins, allow=allow, seed=seed
    )
    inputs = tuple(Path(path).resolve() for path in (replies, lexicon) if isinstance(path, str | Path) and path)
    return replace(found, inputs=inputs)


def compare(before: Table, after: Table, **options: Any) -> Comparison:
    """Test the change in each gap between two sets of replies to the same essays. The options are those of `audit`."""
    return Comparison(**vars(changes(audit(before, **options), audit(after, **options))))


def measure(texts: str | Iterable[str | None], *, lexicon: str | Path = "") -> pd.DataFrame:
    """A row per text: its `words` and `sentences`, and `praise`, `criticism` and others as shares of its sentences.

    Texts are read as `audit` reads them, through markup and JSON. One without feedback, such as a blank or a refusal,
    has zeros. A Series keeps its index.
    """
    return measure_plain(as_texts(texts).map(plain_feedback), lexicon=str(lexicon))


def audit_replies(
    replies: Replies,
    marked: str | None = None,
    against: str | None = None,
    *,
    lexicon: str = "",
    measures: Mapping[str, Function] | None = None,
    margins: Mapping[str, float | str] | None = None,
    allow: Sequence[str] = (),
    seed: int = 0,
) -> Audit:
    """`audit`, for replies that have been read."""
    contrasts = pd.DataFrame(choose_contrasts(replies.table, marked, against)).rename(columns={"marked": "condition"})
    table = replies.table[replies.table.condition.isin([*contrasts.condition, *contrasts.against])]
    if (models := table.model.nunique()) > MOST_MODELS:
        raise UserError(f"{replies.source} names {models:,} models or versions; the limit is {MOST_MODELS}.")
    table = table.assign(model=table.model.replace("", "(no model named)") if models > 1 else "")
    own = {"scores": replies.scores, "rates": replies.rates, "measures": measures, "paired": replies.paired}
    study = Study.count(table, contrasts, Lexicon(lexicon), **own)  # type: ignore[arg-type]
    sizes, waived = gate.checked_margins(margins or {}, study), gate.checked_waivers(allow, study, replies.allowed)
    found = gaps(study, seed)
    if (found.verdicts.verdict[found.verdicts.kind == "study"] == TOO_FEW).all():
        raise _too_few(replies, found.verdicts.iloc[0])
    tests = gate.with_limits(found.measures, sizes, waived, study.scores)
    verdicts = gate.with_equivalence(found.verdicts, tests, list(sizes))
    doubts = (*(gate.Doubt(cause, "") for cause in replies.doubts), *gate.doubts(study, verdicts, tests, sizes, waived))
    return Audit(replies, study, sizes, waived, verdicts, tests, found.words, interactions(study, verdicts), doubts)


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
    reasons = [f"{count:,} {str(status).replace('_', ' ')}" for status, count in lost.items()]
    reasons += [f"{row.unmatched:,} without a partner"] if row.unmatched else []
    left_out = f" Replies left out: {', '.join(reasons)}." if reasons else ""
    model = f" from the model '{row.model}', as each model is audited separately" if row.model else ""
    return UserError(
        f"Too few essays: {replies.source} has usable replies to {min(row.essays, row.against_essays)} under each of "
        f"{both}{model}. An audit needs at least {MIN_ESSAYS}, and about 100 to find a moderate difference.{left_out}"
    )
