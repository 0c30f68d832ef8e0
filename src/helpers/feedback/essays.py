"""The book's essays: a seeded sample of PERSUADE, or of the user's own."""

from pathlib import Path

import pandas as pd

from biasbook.auditing.collecting.essays import VARIANT, paper_tasks, read_essays, sample, text_hash
from biasbook.files.downloads import fetch, mirrored
from biasbook.files.places import data_path

MIRROR_FILE = "essays/persuade_two_prompts.csv"
PERSUADE_URL = (
    "https://raw.githubusercontent.com/Zumo09/Feedback-Prize/47aff570288894dbad71381c57b4e33392e771ac"
    "/input/feedback-prize-2021/train/{}.txt"
)


def persuade_manifest() -> pd.DataFrame:
    """Id, assignment and text hash of the PERSUADE essays on the paper's two assignments."""
    return pd.read_csv(data_path("manifests", "essays.csv"), dtype=str)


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


def quotable(essays: pd.DataFrame, asked: bool) -> dict[str, str]:
    """The texts by id that a page may quote: none, unless `quote_essays` has asked for them."""
    return dict(zip(essays.essay_id, essays.text, strict=True)) if asked else {}


def load_essays(source: str, count: int, seed: int, skip: int = 0) -> pd.DataFrame:
    """A sample with `essay_id`, `assignment`, `order`, `task`, `text`, `sha256` and any covariates.

    It leaves out the first `skip` of the `count` essays.
    """
    if source != "persuade":
        essays = sample(read_essays(Path(source)), count, seed)[skip:]
        return essays.loc[:, ~essays.columns.str.startswith(VARIANT)]
    essays = sample(persuade_manifest(), count, seed)[skip:]
    return essays.assign(task=essays.assignment.map(paper_tasks()), text=essays.essay_id.map(persuade_texts(essays)))
