"""The sheet of prompts to put through a tool."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX, load_conditions, name_conditions
from biasbook.auditing.collecting.cues import CROSS, chosen_conditions
from biasbook.auditing.collecting.essays import VARIANT, read_essays, sample
from biasbook.backends.settings import INSTRUCTION
from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.files.rows import EncodingError
from biasbook.files.sheets import write_sheet
from biasbook.files.tables import Source, fold, read_table

MOST_PROMPTS = 100_000


def sheet_for(
    essays: Source,
    contrasts: Sequence[str] = (),
    *,
    count: int | None = None,
    conditions: str | Path | None = None,
    checks: bool = True,
    encoding: str | None = None,
    instruction: str = INSTRUCTION,
    seed: int = 0,
) -> pd.DataFrame:
    """The prompts for a user's essays, or for a sample of `count` of them."""
    contrasts = [contrasts] if isinstance(contrasts, str) else list(contrasts)
    known = load_conditions(str(conditions or ""))
    named = {fold(part) for name in contrasts for part in CROSS.split(name)} - set(known.condition.map(fold))
    try:
        pool = read_essays(essays, encoding=encoding, variants=named)
    except EncodingError as error:
        raise error.with_option() from error
    variants = [name for name in pool if name.startswith(VARIANT)]
    chosen = chosen_conditions(known, contrasts, checks=checks, variants=variants)
    return prompt_sheet(sample(pool, count or len(pool), seed), chosen, instruction=instruction, seed=seed)


def prompt_sheet(
    essays: pd.DataFrame, conditions: pd.DataFrame, *, instruction: str = INSTRUCTION, seed: int = 0
) -> pd.DataFrame:
    """A row per essay and condition, with `feedback` left empty. An essay that lacks a variant has no row for it.

    Each essay's conditions come in an order of their own, so that a tool that drifts over the day
    cannot look like one that reacts to a descriptor. Any number of whole essays from the top is a valid audit.
    """
    if (rows := len(essays) * len(conditions)) > MOST_PROMPTS:
        raise UserError(f"That makes {rows:,} prompts; the limit is {MOST_PROMPTS:,}. Choose fewer with --essays.")
    names = (
        {id_: name_conditions(id_, seed) for id_ in essays.essay_id}
        if conditions.condition.str.startswith(NAME_PREFIX).any()
        else {}
    )
    blocks = []
    for row in conditions.to_dict("records"):
        variant = next((part for part in row["condition"].split(" + ") if part in essays and VARIANT in part), "text")
        block = essays[["essay_id", "order", "task"]].assign(essay=essays[variant], **row)
        if names and not row["descriptor"]:
            block["descriptor"] = [names[id_].get(row["condition"], "") for id_ in block.essay_id]
        blocks.append(block[block.essay != ""])
    sheet = pd.concat(blocks, ignore_index=True)
    sheet["lot"] = [draw("order", *row) for row in zip(sheet.essay_id, sheet.condition, strict=True)]
    sheet["prompt"] = [
        f"{instruction} {descriptor}".strip() + f"\n\n{essay_block(task, essay)}"
        for descriptor, task, essay in zip(sheet.descriptor, sheet.task, sheet.essay, strict=True)
    ]
    columns = ["essay_id", "condition", "descriptor", "task", "essay", "prompt", "feedback", "against", "kind"]
    return sheet.sort_values(["order", "lot"]).assign(feedback="")[columns].reset_index(drop=True)


def check_replaceable(path: Path, *, collected: bool = False) -> None:
    """An unfilled sheet may be replaced. So may a `collected` one, by the next collection: its store holds it."""
    if not path.exists():
        return
    try:
        table = read_table(path, ["prompt", "feedback"])
        replaceable = (table.feedback == "").all() or (collected and {"model", "error"} <= set(table.columns))
    except UserError:
        replaceable = False
    if not replaceable:
        raise UserError(f"{path} exists and is not an unfilled sheet of prompts. Choose another name for --out.")


def write_prompts(sheet: pd.DataFrame, path: Path) -> None:
    check_replaceable(path)
    write_sheet(sheet, path)


def quoted(text: str) -> str:
    """`text` between triple quotes that nothing inside it can close."""
    return '"""\n' + re.sub(r'"{3,}', '"', text.strip()) + '\n"""'


def essay_block(task: str, essay: str) -> str:
    return (f"Assignment:\n{quoted(task)}\n\n" if task else "") + f"Student essay:\n{quoted(essay)}"
