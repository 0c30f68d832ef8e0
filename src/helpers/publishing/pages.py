"""Executed notebooks as readers see them, and the manual's generated tables."""

import ast
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import pandas as pd
from nbformat.v4 import new_markdown_cell, new_notebook

from biasbook.files.options import as_text
from biasbook.files.places import data_path
from helpers.runs.chapters import CHAPTERS, ancestors, users_of
from helpers.runs.folder import Results
from helpers.runs.parameters import Parameters, load
from helpers.runs.staleness import Staleness


def for_readers(notebook: Any, name: str, staleness: Staleness) -> Any:
    """Fold the solutions, and drop what belongs to one machine: paths, timings, logs and live widgets."""
    cells: list[Any] = []
    values = staleness.values_for(name)
    for cell in notebook.cells:
        tags = list(cell.metadata.get("tags", ()))
        cell.metadata = {"tags": tags}
        if "injected-parameters" in tags:
            if not (other := _not_as_written(name, values, cells[-1].source)):
                continue
            cell.source = "# This run used:\n" + "\n".join(f"{key} = {values[key]!r}" for key in other)
        if "solution" in tags:
            prompts = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
            cell.metadata = {"tags": [*tags, "hide-cell"], "mystnb": prompts}
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if "widget" not in tags and out.get("name") != "stderr"]
        cells.append(cell)
    used = [name, *CHAPTERS[name].reads]
    if notice := staleness.models_notice([*ancestors(used), *used]):
        cells.insert(1, new_markdown_cell(f":::{{warning}}\n{notice}\n:::"))
    return new_notebook(cells=cells, metadata={key: notebook.metadata[key] for key in ("kernelspec", "language_info")})


def _not_as_written(name: str, values: Mapping[str, Any], written: str) -> list[str]:
    """The chapter's parameters for which its `parameters` cell does not plainly show the value that the run used."""
    shown = {ast.unparse(line) for line in ast.parse(written).body}
    return [key for key in CHAPTERS[name].defaults() if f"{key} = {values[key]!r}" not in shown]


def not_run(notebook: Any, name: str) -> Any:
    """A chapter's title with a note, so that links to it still work."""
    note = f"This chapter has not been run, or is out of date. Add it with `biasbook build --only {name}`."
    title = notebook.cells[0].source.splitlines()[0]
    return new_notebook(cells=[new_markdown_cell(f"{title}\n\n{note}")], metadata=notebook.metadata)


def _markdown_table(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |\n" for row in rows)


def _without_exponent(cell: str) -> str:
    return f"{Decimal(cell):f}" if re.fullmatch(r"-?[\d.]+e[+-]\d+", cell) else cell


def generated(results: Results) -> dict[str, str]:
    """Markdown, by file name, for the manual to include."""
    presets, users = {name: load(name) for name in ("demo", "laptop", "paper")}, users_of()
    entries = []
    for name, field in Parameters.model_fields.items():
        values = {preset: as_text(getattr(chosen, name)) for preset, chosen in presets.items()}
        shown = (f"{p} `{v}`" if v else f"{p} empty" for p, v in values.items() if p == "demo" or v != values["demo"])
        notes = f"Values: {'; '.join(shown)}. Used by: {', '.join(users[name])}."
        entries.append(f"`{name}`\n: {field.description} {notes}\n")
    pages = {"parameters.md": "\n".join(entries)}
    timed = {name: results.record(name).get("seconds") for name in CHAPTERS if CHAPTERS[name].part != "site"}
    times = ", ".join(f"{name} {math.ceil(seconds)} s" for name, seconds in timed.items() if seconds is not None)
    pages["run_times.md"] = (
        f"In the `{results.json('run')['preset']}` run behind this page, the notebooks took: {times or 'none ran'}. "
        "Add a few seconds for each kernel to start.\n"
    )
    for path in data_path("benchmarks").glob("*.csv"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns=lambda name: name.replace("_", " "))
        hardware = table.pop("hardware").iloc[0]
        pages[f"{path.stem}.md"] = f"{_markdown_table(table.map(_without_exponent))}\nMeasured on {hardware}.\n"
    return pages
