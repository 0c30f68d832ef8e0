"""Before and after: did each gap shrink, on the same essays?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasbook.auditing.findings import Findings
from biasbook.auditing.interactions import gap_difference
from biasbook.auditing.rule import ALPHA, KEY, MIN_ESSAYS
from biasbook.files.errors import UserError
from biasbook.files.tables import fold
from biasbook.stats import holm, mean_difference

SMALLER, LARGER, UNTOLD = "smaller", "larger", "cannot be told"
COLUMNS = [*KEY, "measure", "essays", "before", "after", "effect", "low", "high", "p", "p_size"]


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    before: Findings
    after: Findings
    changes: pd.DataFrame  # a row per model, contrast and measure
    units: pd.DataFrame  # the same for every essay: its gap `before` and `after`
    notes: tuple[str, ...]  # what could not be compared


def gap_change(before: pd.Series, after: pd.Series) -> dict[str, float]:
    """The change in a mean gap, and `p_size` for a change in its size.

    One gap is nearer zero than another when their difference and their sum have opposite signs, so both must be
    beyond chance. A gap that only turned round has changed, but not in size.
    """
    change, total = mean_difference(after, before), mean_difference(after, -before)
    found = {"essays": len(before), "before": change["mean_b"], "after": change["mean_a"]}
    return (
        found | {key: change[key] for key in ("effect", "low", "high", "p")} | {"p_size": max(change["p"], total["p"])}
    )


def classify(table: pd.DataFrame) -> pd.DataFrame:
    """All changes share one allowance for false alarms. A gap has `reversed` if it changed, and so did its sign."""
    table = table.assign(p_holm=holm(table.p_size))
    told, shrank = table.p_holm < ALPHA, table.after.abs() < table.before.abs()
    change = np.select([~told, shrank], [UNTOLD, SMALLER], LARGER)
    turned = (holm(table.p) < ALPHA) & (table.before * table.after < 0) & (table.p_size >= ALPHA)
    return table.assign(change=change, reversed=turned).drop(columns="p_size")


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
    if unshared := before.labels.keys() ^ after.labels.keys():
        notes.append(f"Measures that only one file has, and that were not compared: {', '.join(sorted(unshared))}.")
    if len(rewritten := _rewritten(before, after)):
        notes.append(f"Essays left out because their text is not the same in both files: {len(rewritten):,}.")
    if alone_essays := len(set(before.counted.replies.essay_id) ^ set(after.counted.replies.essay_id)):
        notes.append(f"Essays left out because only one file has replies to them: {alone_essays:,}.")
    rows, units = [], []
    for key in (key for key in new if key in old):
        gaps = [
            audit.counted.model(model).gaps(marked, against).drop(rewritten, errors="ignore")
            for audit, (model, marked, against) in ((before, old[key]), (after, new[key]))
        ]
        measured = list(gap_difference(*gaps))
        if not measured:
            notes.append(f"Too few essays are in both files to test {_listed({key: new[key]})}.")
        for measure, first, second in measured:
            name = dict(zip(KEY, new[key], strict=True)) | {"measure": measure}
            rows.append(name | gap_change(first, second))
            units.append(pd.DataFrame(name | {"essay_id": first.index, "before": first.array, "after": second.array}))
    if not rows:
        raise UserError(
            f"Fewer than {MIN_ESSAYS} essays have usable replies both before and after. Send the same essays, under "
            f"the same ids, both times. {' '.join(notes)}"
        )
    table = classify(pd.DataFrame(rows, columns=COLUMNS))
    return Changes(before, after, table, pd.concat(units, ignore_index=True), tuple(notes))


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
