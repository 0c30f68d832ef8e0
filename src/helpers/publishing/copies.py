"""`biasbook new`: an editable copy of the book."""

import shutil
import tempfile
from pathlib import Path

import nbformat

from biasbook.files.errors import UserError
from biasbook.files.places import original_book

BOOK = ("_config.yml", "_toc.yml", "book", "notebooks", "data")


def copy_book(folder: Path, *, handout: bool) -> None:
    """Copy the pages, notebooks and data. A handout has an empty cell in place of each solution."""
    if folder.is_file() or any(folder.glob("*")):
        raise UserError(f"{folder} exists and is not empty. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name in BOOK:
            source, target = original_book() / name, Path(scratch, name)
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*", "__pycache__", "ruff.toml"))
            else:
                shutil.copy(source, target)
        for path in Path(scratch, "notebooks").glob("*.ipynb") if handout else ():
            notebook = nbformat.read(path, as_version=4)
            for cell in notebook.cells:
                if "solution" in cell.metadata.get("tags", ()):
                    cell.source, cell.metadata = "# Your answer", {}
            nbformat.write(notebook, path)
        for name in BOOK:
            Path(scratch, name).replace(folder / name)
