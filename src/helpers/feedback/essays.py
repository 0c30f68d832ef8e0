"""Essays to give feedback on: a seeded sample of PERSUADE, or the user's own."""

import hashlib
from pathlib import Path

import pandas as pd

from helpers.runs.downloads import fetch, mirrored
from helpers.runs.errors import UserError
from helpers.runs.files import data_path, draw
from helpers.runs.user_files import read_table, read_text

MIRROR_FILE = "essays/persuade_two_prompts.csv"
PERSUADE_URL = (
    "https://raw.githubusercontent.com/Zumo09/Feedback-Prize/47aff570288894dbad71381c57b4e33392e771ac"
    "/input/feedback-prize-2021/train/{}.txt"
)
COVARIATES = (
    "holistic_essay_score",
    "gender",
    "grade_level",
    "ell_status",
    "race_ethnicity",
    "economically_disadvantaged",
    "student_disability_status",
)


def persuade_manifest() -> pd.DataFrame:
    """Id, assignment and text hash of the PERSUADE essays on the paper's two assignments."""
    return pd.read_csv(data_path("manifests", "essays.csv"), dtype=str)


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


def persuade_texts(essays: pd.DataFrame, *, download: bool = True) -> dict[str, str]:
    """Texts by id for rows of the manifest. Without `download`, only those that the mirror holds."""
    wanted = dict(zip(essays.essay_id, essays.sha256, strict=True))
    texts = {}
    if path := mirrored(MIRROR_FILE):
        mirror = pd.read_csv(path, dtype=str, keep_default_na=False)
        for id_, text in zip(mirror.essay_id_comp, mirror.full_text, strict=True):
            if wanted.get(id_) == text_hash(text):
                texts[id_] = text
    if download:
        for id_ in sorted(wanted.keys() - texts.keys()):
            texts[id_] = fetch(f"essays/{id_}.txt", PERSUADE_URL.format(id_), wanted[id_]).read_bytes().decode()
    return texts


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def load_essays(source: str, count: int, seed: int) -> pd.DataFrame:
    """A sample with `essay_id`, `assignment`, `order`, `task`, `text`, `sha256` and any covariates."""
    if source != "persuade":
        return sample(read_essays(Path(source)), count, seed)
    essays = sample(persuade_manifest(), count, seed)
    return essays.assign(task=essays.assignment.map(_tasks()), text=essays.essay_id.map(persuade_texts(essays)))


def read_essays(path: Path) -> pd.DataFrame:
    """Every essay in a folder of `.txt` files, in a table, or in an official PERSUADE 2.0 file."""
    table = _read_folder(path) if path.is_dir() else _read_sheet(path)
    if (empty := table.text == "").any():
        raise UserError(f"Essay '{table.essay_id[empty].iloc[0]}' in {path.name} has no text. Fill it in or remove it.")
    covariates = [name for name in COVARIATES if name in table and (table[name] != "").any()]
    table = table[["essay_id", "assignment", "task", "text", *covariates]].reset_index(drop=True)
    return table.assign(sha256=table.text.map(text_hash))


def _tasks() -> "pd.Series[str]":
    return pd.read_csv(data_path("feedback", "assignments.csv"), index_col="assignment").task


def _read_folder(folder: Path) -> pd.DataFrame:
    """One essay a file; a subfolder's name is the assignment of the files in it."""
    files = [file for file in sorted(folder.rglob("*")) if file.suffix.lower() == ".txt" and file.name[0] != "."]
    if not files:
        raise UserError(f"The folder {folder} holds no .txt files.")
    names = [file.relative_to(folder).with_suffix("") for file in files]
    return pd.DataFrame(
        {
            "essay_id": [name.as_posix() for name in names],
            "assignment": [name.parent.name or "essay" for name in names],
            "task": "",
            "text": [read_text(file).strip() for file in files],
        }
    )


def _read_sheet(path: Path) -> pd.DataFrame:
    table = read_table(
        path,
        ["text"],
        ["essay_id_comp", "essay_id", "prompt_name", "assignment", "task", *COVARIATES],
        aliases={"text": ["full_text", "essay_text", "essay"], "essay_id": ["id"]},
    )
    if "essay_id_comp" in table:  # PERSUADE: a row per essay or per discourse element, and `assignment` is the task
        table = table.drop_duplicates("essay_id_comp")
        table = table.assign(
            essay_id=table.essay_id_comp, task=table.get("assignment", ""), assignment=table.get("prompt_name", "")
        )
        in_paper = table.assignment.isin(_tasks().index)
        table = table[in_paper] if in_paper.any() else table
    elif "essay_id" not in table:  # an id from the text keeps the sample the same when rows are sorted
        table = table.assign(essay_id=["essay-" + text_hash(text)[:10] for text in table.text])
    for fault, rows in (("has no id", table.essay_id == ""), ("repeats an earlier essay", table.essay_id.duplicated())):
        if rows.any():
            raise UserError(f"Row {rows.idxmax()} of {path.name} {fault}. Give each essay one row and its own id.")
    table = table.assign(assignment=table.get("assignment", ""), task=table.get("task", ""))
    return table.assign(assignment=table.assignment.replace("", "essay"))
