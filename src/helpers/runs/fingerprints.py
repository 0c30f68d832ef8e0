"""Hashes of what a chapter depends on besides its parameters: the user's files, the book's data, and code.

Each has a name that means the same in any copy of the book, so a run folder can be moved.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biasbook.files.downloads import model_source
from biasbook.files.hashes import content_hash, digest
from biasbook.files.places import DATA_USED, PACKAGE, data_path
from helpers.runs.chapters import CHAPTERS

SOURCE, PACKAGES = PACKAGE.parent, ("biasbook", "helpers")
ASSETS = {
    "helpers/publishing/explorers.py": "helpers/publishing/assets"
}  # a module, and a folder of scripts that it puts on a page
_LOADED: dict[str, str] = {}


def of_named_files(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The files, folders and local models that these values name."""
    items = [item for value in parameters.values() for item in (value if isinstance(value, list) else [value])]
    names = {name for item in items if isinstance(item, str) for name in (item, item.partition(":")[2]) if name}
    places = {name: os.path.expanduser(model_source(name)) for name in sorted(names)}  # noqa: PTH111
    # Any text may come here, and pathlib raises on some that cannot be a path.
    return {name: content_hash(Path(place)) for name, place in places.items() if os.path.exists(place)}  # noqa: PTH110


def of_data(name: str) -> str:
    return content_hash(data_path(name, note=False))


def of_data_used() -> dict[str, str]:
    return {name: of_data(name) for name in sorted(DATA_USED)}


def of_code(name: str) -> str:
    """A file or folder of the package, or a chapter's code cells."""
    return digest(CHAPTERS[name].code()) if name in CHAPTERS else content_hash(SOURCE / name)


def of_package() -> str:
    """Every file of the package, but for the copy of the book in a wheel."""
    names = sorted(
        path.relative_to(SOURCE) for name in PACKAGES for path in (SOURCE / name).rglob("*.*") if path.is_file()
    )
    return digest([of_code(name.as_posix()) for name in names if not {"_book", "__pycache__"} & set(name.parts)])


def of_code_loaded() -> dict[str, str]:
    """Our imported modules, their assets and our page templates, as first seen: a kernel ignores later edits."""
    files = (
        getattr(module, "__file__", None)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in PACKAGES
    )
    modules = {path for file in files if file and SOURCE in (path := Path(file).resolve()).parents}
    templates = set(PACKAGE.glob("[!_]*/**/*.jinja"))
    names = {path.relative_to(SOURCE).as_posix() for path in modules | templates}
    for name in (names | {ASSETS[name] for name in names & ASSETS.keys()}) - _LOADED.keys():
        _LOADED[name] = of_code(name)
    return dict(sorted(_LOADED.items()))
