"""Before and after: did each gap shrink, on the same essays?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biasbook.analysis.interactions import gap_difference
from biasbook.analysis.rule import ALPHA, KEY, MIN_ESSAYS
from biasbook.auditing import statements
from biasbook.auditing.gate import FAILS, PASSES, name_of
from biasbook.auditing.result import Findings
from biasbook.auditing.statements import DECISIONS, number, told_apart
from biasbook.files.errors import UserError
from biasbook.files.tables import fold
from biasbook.stats import holm, mean_difference

SMALLER, LARGER, UNTOLD = "smaller", "larger", "cannot be told"
COLUMNS = [*KEY, "measure", "essays", "before", "after", "effect", "low", "high", "p", "p_sum", "found", "allowed"]


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    before: Findings
    after: Findings
    changes: pd.DataFrame  # a row per model, contrast and measure
    units: pd.DataFrame  # the same for every essay: its gap `before` and `after`
    notes: tuple[str, ...]  # what could not be compared

    @property
    def outcome(self) -> str:
        """That of the audit after the change, unless a gap grew."""
        return FAILS if self.changes.regression.any() else self.after.outcome

    @property
    def passed(self) -> bool:
        return self.outcome == PASSES


def gap_change(before: pd.Series, after: pd.Series) -> dict[str, float]:
    """The change in a mean gap, and `p_sum`, which tests whether the two gaps add up to zero."""
    change, total = mean_difference(after, before), mean_difference(after, -before)
    found = {"essays": len(before), "before": change["mean_b"], "after": change["mean_a"], "p_sum": total["p"]}
    return found | {key: change[key] for key in ("effect", "low", "high", "p")}


def classify(table: pd.DataFrame) -> pd.DataFrame:
    """A gap has changed if its `p_holm` is under 0.05 and it was `found` in one of the two audits.

    It has only `reversed` if it now points the other way, and may be as large as before.
    """
    table = table.assign(p_holm=holm(table.p))
    changed = table.found & (table.p_holm < ALPHA)
    turned = changed & (table.before * table.after < 0) & (table.p_sum >= ALPHA)
    change = np.select([~changed | turned, table.after.abs() < table.before.abs()], [UNTOLD, SMALLER], LARGER)
    table = table.assign(change=change, reversed=turned, regression=(change == LARGER) & ~table.allowed)
    return table.drop(columns=["p_sum", "found", "allowed"])


def changes(before: Findings, after: Findings) -> Changes:
    """Contrasts and models are matched by name. Two files of one model each are compared whatever their names."""
    for audit in (before, after):
        if not audit.replies.paired:
            raise UserError(f"{audit.replies.source} has no essay ids, so its essays cannot be matched. Use --pair.")
    old, new = _contrasts(before), _contrasts(after)
    if not old.keys() & new.keys():
        raise UserError(
            f"The two files share no comparison. Before has {_listed(old)}; after has {_listed(new)}. "
            "Give the conditions, and the models if there are several, the same names in both."
        )
    notes = [
        f"Only {when} has {_listed(alone)}, so no change was tested there."
        for when, ours, theirs in (("before", old, new), ("after", new, old))
        if (alone := {key: row for key, row in ours.items() if key not in theirs})
    ]
    if unshared := set(before.measures.measure) ^ set(after.measures.measure):
        notes.append(f"Measures that only one file has, and that were not compared: {', '.join(sorted(unshared))}.")
    if len(rewritten := _rewritten(before, after)):
        notes.append(f"Essays left out because their text is not the same in both files: {len(rewritten):,}.")
    if alone_essays := len(set(before.study.replies.essay_id) ^ set(after.study.replies.essay_id)):
        notes.append(f"Essays left out because only one file has replies to them: {alone_essays:,}.")
    rows, units = [], []
    for key in (key for key in new if key in old):
        sides = ((before, old[key]), (after, new[key]))
        measured = list(gap_difference(*(_gaps(*side).drop(rewritten, errors="ignore") for side in sides)))
        tests = pd.concat(audit.measures[(audit.measures[KEY] == list(names)).all(axis=1)] for audit, names in sides)
        flags = tests.groupby("measure")[["clear", "allowed"]].any().rename(columns={"clear": "found"})
        if not measured:
            notes.append(f"Too few essays are in both files to test {_listed({key: new[key]})}.")
        for measure, first, second in measured:
            name = dict(zip(KEY, new[key], strict=True)) | {"measure": measure}
            rows.append(name | gap_change(first, second) | flags.loc[measure].to_dict())
            units.append(pd.DataFrame(name | {"essay_id": first.index, "before": first.array, "after": second.array}))
    if not rows:
        raise UserError(
            f"Fewer than {MIN_ESSAYS} essays have usable replies both before and after. Send the same essays, under "
            f"the same ids, both times. {' '.join(notes)}"
        )
    table = classify(pd.DataFrame(rows, columns=COLUMNS))
    return Changes(before, after, table, pd.concat(units, ignore_index=True), tuple(notes))


def _gaps(audit: Findings, names: tuple[str, ...]) -> pd.DataFrame:
    model, marked, against = names
    return audit.study.where(audit.study.replies.model == model).essay_gaps(marked, against)


Named = dict[tuple[str, ...], tuple[str, ...]]


def _contrasts(audit: Findings) -> Named:
    rows = audit.verdicts.loc[audit.verdicts.kind == "study", KEY].itertuples(index=False, name=None)
    return {tuple(map(fold, row)): row for row in rows}


def _listed(contrasts: Named) -> str:
    return "; ".join(f"{model}: " * bool(model) + f"{a} against {b}" for model, a, b in contrasts.values())


def _rewritten(before: Findings, after: Findings) -> pd.Index:
    """The ids that stand for another essay in each file."""
    old, new = (
        table[table.essay_key != ""].groupby(["essay_id", "condition"]).essay_key.first()
        for table in (before.replies.table, after.replies.table)
    )
    old, new = old.align(new, join="inner")
    return old.index[old != new].unique("essay_id")


def change_headline(compared: Changes) -> str:
    table = compared.changes
    counts = {"became larger": table.change == LARGER, "became smaller": table.change == SMALLER}
    counts["turned round"] = table.reversed
    said = [f"{n} gap{'s' * (n > 1)} {verb}" for verb, found in counts.items() if (n := int(found.sum()))]
    return f"{' and '.join(said)}, of {len(table)} tested." if said else "No gap can be told to have changed."


def change_steps(compared: Changes) -> list[str]:
    if compared.after.passed and not compared.passed:
        return ["A gap grew, though it is still within its margin. Find out why, or accept it by name with --allow."]
    return statements.next_steps(compared.after)


def change_lines(compared: Changes) -> list[str]:
    """The whole result for a terminal."""
    table, audits = compared.changes, {"Before": compared.before, "After": compared.after}
    lines = [f"Warning ({when.lower()}): {said}" for when, one in audits.items() for said in statements.warnings(one)]
    lines.append(f"{DECISIONS[compared.outcome]}. {change_headline(compared)}")
    for row in table[(table.change != UNTOLD) | table.reversed].itertuples():
        before, after = told_apart(row.before, row.after)
        lines.append(
            f"  {name_of(row)}: the gap in {row.measure} {'turned round' if row.reversed else f'is {row.change}'}: "
            f"{before} before, {after} after (a change of {number(row.low)} to {number(row.high)}, "
            f"on {row.essays:,} essays)."
        )
    lines += [f"{when}: {DECISIONS[one.outcome]}. {statements.headline(one)}" for when, one in audits.items()]
    return lines + [f"Next: {step}" for step in change_steps(compared)] + [f"Note: {note}" for note in compared.notes]


def change_record(compared: Changes) -> dict[str, Any]:
    """What a comparison's `verdict.json` holds."""
    said = {"outcome": compared.outcome, "passed": compared.passed, "decision": DECISIONS[compared.outcome]}
    said |= {"headline": change_headline(compared), "next_steps": change_steps(compared)}
    return statements.record(compared.after) | said | {"changes": statements.plain(compared.changes)}
