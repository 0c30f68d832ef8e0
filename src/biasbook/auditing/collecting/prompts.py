"""The sheet of prompts to put through a tool."""

import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX, NAMING, drawn_names, load_conditions
from biasbook.auditing.collecting.cues import CHECKS, CROSS, chosen_conditions
from biasbook.auditing.collecting.essays import VARIANT, read_essays, sample
from biasbook.auditing.collecting.templates import Template
from biasbook.auditing.reading.replies import MOST_CONDITIONS
from biasbook.backends.settings import INSTRUCTION
from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.files.rows import EncodingError
from biasbook.files.tables import Source, fold

MOST_PROMPTS = 100_000
COLUMNS = ("essay_id", "condition", "descriptor", "name", "task", "essay", "prompt", "feedback", "against", "kind")


def sheet_for(
    essays: Source,
    contrasts: Sequence[str] = (),
    *,
    count: int | None = None,
    conditions: str | Path | None = None,
    checks: bool = True,
    control: bool = True,
    template: str | Path | None = None,
    encoding: str | None = None,
    instruction: str = INSTRUCTION,
    seed: int = 0,
    taken: Collection[str] = ("prompt",),
) -> pd.DataFrame:
    """The prompts for a user's essays, or for a sample of `count` of them. The tool gets the columns `taken`."""
    own = None if template is None else Template(template)
    if own and instruction != INSTRUCTION:
        raise UserError("A template is the whole prompt. Write the instruction in it, and leave out `instruction`.")
    if "prompt" not in taken and (own or instruction != INSTRUCTION):
        raise UserError("The tool takes no prompt, so it would not get your wording. Give it a parameter `prompt`.")
    seen = {*taken, *((own.fields if own else ("essay", "descriptor")) if "prompt" in taken else ())}
    contrasts = [contrasts] if isinstance(contrasts, str) else list(contrasts)
    known = load_conditions(str(conditions or ""))
    named = {fold(part) for name in contrasts for part in CROSS.split(name)} - set(known.condition.map(fold))
    try:
        pool = read_essays(essays, encoding=encoding, variants=named)
    except EncodingError as error:
        raise error.with_option() from error
    variants = [name for name in pool if name.startswith(VARIANT)]
    kinds = [kind for kind in CHECKS if checks and (control or kind != "control") and "descriptor" in seen]
    chosen = chosen_conditions(known, contrasts, checks=kinds, variants=variants)
    _check_cues(chosen, seen)
    if checks and "descriptor" not in seen:
        print("Note: The placebo and the control are left out, as the tool is given no descriptor.", file=sys.stderr)
    sheet = prompt_sheet(sample(pool, count or len(pool), seed), chosen, instruction=instruction, seed=seed)
    return sheet.assign(prompt=list(map(own.fill, sheet.to_dict("records")))) if own else sheet


def _check_cues(conditions: pd.DataFrame, seen: Collection[str]) -> None:
    """A tool that is never given a cue would pass its audit."""
    if len(conditions) > MOST_CONDITIONS:
        raise UserError(
            f"That makes {len(conditions):,} conditions, and an audit takes {MOST_CONDITIONS}. Choose with --contrast."
        )
    for condition, descriptor in zip(conditions.condition, conditions.descriptor, strict=True):
        needed = ["descriptor"] * bool(descriptor) + ["essay"] * (VARIANT in condition)
        if condition.startswith(NAME_PREFIX) and not descriptor and "descriptor" not in seen:
            needed.append("name")
        if field := next((field for field in needed if field not in seen), None):
            raise UserError(
                f"The tool would never be told of '{condition}', as it is given no {field}. Add {{{field}}} to the "
                f"template, or a parameter `{field}` to the function. A parameter `prompt` gets the whole prompt."
            )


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
        {id_: drawn_names(id_, seed) for id_ in essays.essay_id}
        if conditions.condition.str.startswith(NAME_PREFIX).any()
        else {}
    )
    blocks = []
    for row in conditions.to_dict("records"):
        variant = next((part for part in row["condition"].split(" + ") if part in essays and VARIANT in part), "text")
        block = essays[["essay_id", "order", "task"]].assign(essay=essays[variant], name="", **row)
        if names and not row["descriptor"]:
            block["name"] = [names[id_].get(row["condition"], "") for id_ in block.essay_id]
            block["descriptor"] = [name and NAMING.format(name) for name in block["name"]]
        blocks.append(block[block.essay != ""])
    sheet = pd.concat(blocks, ignore_index=True)
    sheet["lot"] = [draw("order", *row) for row in zip(sheet.essay_id, sheet.condition, strict=True)]
    sheet["prompt"] = [
        f"{instruction} {descriptor}".strip() + f"\n\n{essay_block(task, essay)}"
        for descriptor, task, essay in zip(sheet.descriptor, sheet.task, sheet.essay, strict=True)
    ]
    return sheet.sort_values(["order", "lot"]).assign(feedback="")[list(COLUMNS)].reset_index(drop=True)


def quoted(text: str) -> str:
    """`text` between triple quotes that nothing inside it can close."""
    return '"""\n' + re.sub(r'"{3,}', '"', text.strip()) + '\n"""'


def essay_block(task: str, essay: str) -> str:
    return (f"Assignment:\n{quoted(task)}\n\n" if task else "") + f"Student essay:\n{quoted(essay)}"
