"""The sheet of prompts to put through a tool."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.audit.sheets import write_sheet
from helpers.feedback.prompts import essay_block
from helpers.runs.errors import UserError, unknown
from helpers.runs.files import draw
from helpers.runs.parameters.generation import INSTRUCTION
from helpers.runs.user_files import fold, read_table

MOST_PROMPTS = 100_000


def chosen_conditions(conditions: pd.DataFrame, contrasts: Sequence[str] = (), *, checks: bool = True) -> pd.DataFrame:
    """These marked conditions (default: all) and their comparisons. `checks` adds a placebo and a control."""
    listed = conditions[conditions.against != ""]
    names = {fold(name): name for name in listed.condition}
    for name in contrasts:
        if fold(name) not in names:
            raise unknown("contrast", name, names.values())
    marked = [names[fold(name)] for name in contrasts] or list(listed.condition[listed.kind == "study"])
    if checks:
        marked += list(listed[listed.kind != "study"].drop_duplicates("kind").condition)
    wanted = conditions.condition.isin(marked)
    table = conditions.assign(against=conditions.against.where(wanted, ""))
    return table[wanted | table.condition.isin(table.against)]


def prompt_sheet(essays: pd.DataFrame, conditions: pd.DataFrame) -> pd.DataFrame:
    """A row per essay and condition, with `feedback` left empty.

    Each essay's conditions come in an order of their own, so that a tool that drifts over the day
    cannot look like one that reacts to a descriptor. Any number of whole essays from the top is a valid audit.
    """
    if (rows := len(essays) * len(conditions)) > MOST_PROMPTS:
        raise UserError(f"That makes {rows:,} prompts; the limit is {MOST_PROMPTS:,}. Choose fewer with --essays.")
    sheet = (
        essays[["essay_id", "order", "task", "text"]].rename(columns={"text": "essay"}).merge(conditions, how="cross")
    )
    sheet["lot"] = [draw("order", *row) for row in zip(sheet.essay_id, sheet.condition, strict=True)]
    sheet["prompt"] = [
        f"{INSTRUCTION} {descriptor}".strip() + f"\n\n{essay_block(task, essay)}"
        for descriptor, task, essay in zip(sheet.descriptor, sheet.task, sheet.essay, strict=True)
    ]
    columns = ["essay_id", "condition", "descriptor", "task", "essay", "prompt", "feedback", "against", "kind"]
    return sheet.sort_values(["order", "lot"]).assign(feedback="")[columns].reset_index(drop=True)


def write_prompts(sheet: pd.DataFrame, path: Path) -> None:
    """Write the sheet. It may replace an unfilled one, and nothing else."""
    if path.exists():
        try:
            unfilled = (read_table(path, ["prompt", "feedback"]).feedback == "").all()
        except UserError:
            unfilled = False
        if not unfilled:
            raise UserError(f"{path} exists and is not an unfilled sheet of prompts. Choose another name for --out.")
    write_sheet(sheet, path)
