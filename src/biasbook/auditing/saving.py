"""The files of an audit or a comparison. They replace an earlier result in the folder whole, and never an input."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from biasbook.auditing import report, statements
from biasbook.auditing.changes import Changes, change_record
from biasbook.auditing.result import Findings
from biasbook.files.sheets import write_sheet
from biasbook.files.writing import check_output, whole_folder

OF_AUDIT = ("verdict.json", "report.html", "measures.csv", "words.csv")
OF_COMPARISON = (*(when + name for when in ("before_", "after_") for name in OF_AUDIT), "changes.csv")
SIZES = ("z", "effect", "low", "high", "marked_rate", "against_rate")  # more decimals would double words.csv


def check_folder(folder: Path, inputs: Iterable[Path], names: Iterable[str]) -> None:
    kept = list(inputs)
    for name in {*names, *_earlier(folder)}:
        check_output(folder / name, kept)


def _earlier(folder: Path) -> tuple[str, ...]:
    """The files of the result that the folder holds now, which its verdicts give away."""
    compared = (folder / OF_COMPARISON[0]).exists()
    return (*OF_COMPARISON, *OF_AUDIT[:2]) if compared else OF_AUDIT * (folder / OF_AUDIT[0]).exists()


@contextmanager
def _replacing(folder: Path, inputs: Iterable[Path], names: tuple[str, ...]) -> Iterator[Path]:
    check_folder(folder, inputs, names)
    stale = set(_earlier(folder)) - set(names)
    with whole_folder(folder) as draft:
        yield draft
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def save_audit(audit: Findings, folder: Path, *, examples: bool, tool: str) -> None:
    with _replacing(folder, audit.inputs, OF_AUDIT) as draft:
        _write(audit, draft, "", examples=examples, tool=tool)


def save_comparison(compared: Changes, folder: Path, *, examples: bool, tool: str) -> None:
    inputs = compared.before.inputs + compared.after.inputs
    with _replacing(folder, inputs, (*OF_COMPARISON, *OF_AUDIT[:2])) as draft:
        _write(compared.before, draft, "before_", examples=examples, tool="")
        _write(compared.after, draft, "after_", examples=examples, tool=tool)
        _write_table(compared.changes, draft / "changes.csv")
        _write_record(change_record(compared), draft / "verdict.json")
        (draft / "report.html").write_text(report.of_comparison(compared, tool=tool), encoding="utf-8")


def _write(audit: Findings, folder: Path, prefix: str, *, examples: bool, tool: str) -> None:
    _write_record(statements.record(audit), folder / f"{prefix}verdict.json")
    (folder / f"{prefix}report.html").write_text(report.of_audit(audit, examples=examples, tool=tool), encoding="utf-8")
    _write_table(audit.measures, folder / f"{prefix}measures.csv")
    _write_table(audit.words.round(dict.fromkeys(SIZES, 4)), folder / f"{prefix}words.csv")


def _write_record(record: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def _write_table(table: pd.DataFrame, path: Path) -> None:
    write_sheet(table.drop(columns="model") if (table.model == "").all() else table, path)
