"""`biasbook new`: an editable copy of the book."""

import json
import shutil
from pathlib import Path

from biasbook.files.book import BOOK
from biasbook.files.errors import UserError
from biasbook.files.places import original_book
from biasbook.files.writing import whole_folder, write_json

HIDDEN = {"hide-input", "remove-input", "remove-cell"}  # JupyterLab ignores these tags


def copy_book(folder: Path, *, handout: bool) -> None:
    """Copy the pages, notebooks and data. A handout has an empty cell for each solution, and folds the set-up away."""
    if folder.is_file() or any(folder.glob("*")):
        raise UserError(f"{folder} exists and is not empty. Choose a new folder.")
    with whole_folder(folder) as scratch:
        for name in BOOK:
            source, target = original_book() / name, scratch / name
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*", "__pycache__", "ruff.toml"))
            else:
                shutil.copy(source, target)
        for path in (scratch / "notebooks").glob("*.ipynb") if handout else ():
            notebook = json.loads(path.read_bytes())
            for cell in notebook["cells"]:
                tags = cell["metadata"].get("tags", ())
                if "solution" in tags:
                    cell.update(source=["# Your answer"], metadata={})
                elif HIDDEN.intersection(tags):
                    cell["metadata"]["jupyter"] = {"source_hidden": True}
            write_json(path, notebook)
