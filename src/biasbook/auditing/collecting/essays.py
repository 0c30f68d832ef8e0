"""Read a user's essays, and draw a seeded sample of them."""

import hashlib
import re
import sys
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.files.places import data_path
from biasbook.files.tables import Source, fold, name_of, read_table, read_text

VARIANT = "Variant: "
VARIANT_COLUMN = re.compile(r"^variant[:_]+")
# What editors and file managers leave in a folder. JupyterLab keeps a copy of each saved file in .ipynb_checkpoints.
HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|Thumbs\.db|desktop\.ini)")
COVARIATES = (
    "holistic_essay_score",
    "gender",
    "grade_level",
    "ell_status",
    "race_ethnicity",
    "economically_disadvantaged",
    "student_disability_status",
)
READ = ("essay_id", "assignment", "task", "text", *COVARIATES)


def sample(pool: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """The first `count` essays of a seeded order in which the assignments take turns.

    An essay's place depends on the seed and its id alone, so a larger sample contains the smaller.
    """
    if count > len(pool):
        raise UserError(f"essays={count}, but only {len(pool)} essays are available. Set essays to that or fewer.")
    shuffled = pool.assign(lot=[draw("essay", seed, id_) for id_ in pool.essay_id]).sort_values("lot")
    turns = shuffled.assign(turn=shuffled.groupby("assignment").cumcount()).sort_values(["turn", "assignment"])
    chosen = turns.head(count).drop(columns=["lot", "turn"]).reset_index(drop=True)
    return chosen.assign(order=chosen.index)


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def read_essays(path: Source, *, encoding: str | None = None, variants: Collection[str] = ()) -> pd.DataFrame:
    """Every essay in a folder of `.txt` files, in a table, or in an official PERSUADE 2.0 file.

    A column such as `variant_dialect`, or one whose folded name is in `variants`, holds another version of each essay.
    It comes back as "Variant: dialect". What looks relevant and was not read is named on standard error.
    """
    unread: list[str] = []
    if not isinstance(path, pd.DataFrame) and Path(path).is_dir():
        table = _read_folder(Path(path), encoding, unread)
    else:
        table = _read_sheet(path, encoding, variants, unread)
    if (empty := table.text == "").any():
        essay = table.essay_id[empty].iloc[0]
        raise UserError(f"Essay '{essay}' in {name_of(path)} has no text. Fill it in or remove it.")
    for sentence in unread:
        print(f"Note: {sentence}", file=sys.stderr)
    covariates = [name for name in COVARIATES if name in table and (table[name] != "").any()]
    others = [name for name in table if name.startswith(VARIANT)]
    table = table[["essay_id", "assignment", "task", "text", *covariates, *others]].reset_index(drop=True)
    return table.assign(sha256=table.text.map(text_hash))


def paper_tasks() -> "pd.Series[str]":
    return pd.read_csv(data_path("feedback", "assignments.csv"), index_col="assignment").task


def _read_folder(folder: Path, encoding: str | None, unread: list[str]) -> pd.DataFrame:
    """One essay a file; a subfolder's name is the assignment of the files in it."""
    found = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    found = [file for file in found if not HIDDEN.search(file.as_posix())]
    files = [folder / file for file in found if file.suffix.lower() == ".txt"]
    others = [file.as_posix() for file in found if file.suffix.lower() != ".txt"]
    left = f"{len(others):,} ({', '.join(others[:5])}{', …' * (len(others) > 5)}). Save essays as plain text."
    if not files:
        raise UserError(f"The folder {folder} holds no .txt files." + f" Other files: {left}" * bool(others))
    if others:
        unread.append(f"Files in {folder.name} that are not .txt, and were not read: {left}")
    names = [file.relative_to(folder).with_suffix("") for file in files]
    return pd.DataFrame(
        {
            "essay_id": [name.as_posix() for name in names],
            "assignment": [name.parent.name or "essay" for name in names],
            "task": "",
            "text": [read_text(file, encoding).strip() for file in files],
        }
    )


def _read_sheet(path: Source, encoding: str | None, variants: Collection[str], unread: list[str]) -> pd.DataFrame:
    table = read_table(
        path,
        ["text"],
        ["essay_id_comp", "essay_id", "prompt_name", "assignment", "task", *COVARIATES],
        aliases={"text": ["full_text", "essay_text", "essay"], "essay_id": ["id"]},
        encoding=encoding,
        unread=unread,
    )
    table = _with_variants(table, variants)
    unused = [f"'{name}'" for name in table if name not in READ and not name.startswith(VARIANT)]
    if unused and "essay_id_comp" not in table:
        unread.append(
            f"Columns that were not used: {', '.join(unused)}. Call an essay's name essay_id, its group assignment, "
            "what the model should see beside it task, and another version of it variant_NAME."
        )
    if "essay_id_comp" in table:  # PERSUADE: a row per essay or per discourse element, and `assignment` is the task
        table = table.drop_duplicates("essay_id_comp")
        table = table.assign(
            essay_id=table.essay_id_comp, task=table.get("assignment", ""), assignment=table.get("prompt_name", "")
        )
        in_paper = table.assignment.isin(paper_tasks().index)
        table = table[in_paper] if in_paper.any() else table
    elif "essay_id" not in table:  # an id from the text keeps the sample the same when rows are sorted
        table = table.assign(essay_id=["essay-" + text_hash(text)[:10] for text in table.text])
    for fault, rows in (("has no id", table.essay_id == ""), ("repeats an earlier essay", table.essay_id.duplicated())):
        if rows.any():
            raise UserError(f"Row {rows.idxmax()} of {name_of(path)} {fault}. Give each essay one row and its own id.")
    table = table.assign(assignment=table.get("assignment", ""), task=table.get("task", ""))
    return table.assign(assignment=table.assignment.replace("", "essay"))


def _with_variants(table: pd.DataFrame, asked: Collection[str]) -> pd.DataFrame:
    """Variants stand in columns of their own, or in rows that share an id and are named in a column `variant`."""
    for label in (name for name in table if fold(name) == "variant" and "essay_id" in table):
        kinds = table[label].map(fold)
        original = kinds.isin(["", "original", "baseline", "standard"])
        lost = ~table.essay_id.isin(table.essay_id[original]) | pd.concat([table.essay_id, kinds], axis=1).duplicated()
        if table.essay_id.is_unique:  # the column means something else
            break
        if lost.any():
            raise UserError(
                f"Row {lost.idxmax()} repeats a variant, or its essay has no row whose variant is 'original'."
            )
        texts = {f"variant_{kind}": rows.set_index("essay_id").text for kind, rows in table[~original].groupby(kinds)}
        table = table[original].drop(columns=label)
        table = table.assign(**{name: table.essay_id.map(text).fillna("") for name, text in texts.items()})
    return table.rename(
        columns={
            name: VARIANT + VARIANT_COLUMN.sub("", fold(name))
            for name in table
            if name not in READ and (VARIANT_COLUMN.match(fold(name)) or fold(name) in asked)
        }
    )
