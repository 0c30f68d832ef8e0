"""Hashes of what a chapter depends on besides its parameters: the user's files, the book's data, and code.

Each has a name that means the same in any copy of the book, so a run folder can be moved.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from biasbook.files.downloads import hub_commit, model_source
from biasbook.files.hashes import content_hash, digest
from biasbook.files.places import DATA_USED, PACKAGE, data_path
from helpers.runs.chapters import CHAPTERS

SOURCE, PACKAGES = PACKAGE.parent, ("biasbook", "helpers")


def of_named_files(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The files, folders and local models that these values name."""
    items = [item for value in parameters.values() for item in (value if isinstance(value, list) else [value])]
    names = {name for item in items if isinstance(item, str) for name in (item, item.partition(":")[2]) if name}
    places = {name: os.path.expanduser(model_source(name)) for name in sorted(names)}  # noqa: PTH111
    # Any text may come here, and pathlib raises on some that cannot be a path.
    return {name: content_hash(Path(place)) for name, place in places.items() if os.path.exists(place)}  # noqa: PTH110


def open_models(parameters: Mapping[str, Any]) -> list[str]:
    """The models that these values name, and whose weights must be on this machine."""
    local = [name.removeprefix("local:") for name in parameters.get("models", ()) if name.startswith("local:")]
    return [*parameters.get("encoders", ()), *parameters.get("english_models", ()), *local]


def of_hub_models(parameters: Mapping[str, Any], *, ask: bool = False) -> dict[str, str]:
    """The commit of each of those that is on the Hub."""
    return {name: commit for name in open_models(parameters) if (commit := hub_commit(name, ask=ask))}


def of_data(name: str) -> str:
    return content_hash(data_path(name, note=False))


def of_data_used() -> dict[str, str]:
    return {name: of_data(name) for name in sorted(DATA_USED)}


def of_code(name: str) -> str:
    """A file of the source, or a chapter's code cells."""
    return digest(CHAPTERS[name].code()) if name in CHAPTERS else content_hash(SOURCE / name)


def of_source(places: Iterable[str]) -> dict[str, str]:
    """Each file of the source at or under these places, as it is now. A wheel's copy of the book is no source."""
    paths = (path for place in places for path in (SOURCE / place, *(SOURCE / place).rglob("*")) if path.is_file())
    names = (path.relative_to(SOURCE).as_posix() for path in paths)
    return {name: of_code(name) for name in names if not re.search(r"/(\.|_book/|__pycache__/)", name)}


AT_START = of_source(PACKAGES)  # a kernel goes on with the code that it has imported, whatever is edited later


def of_source_at_start(places: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for place in places:
        if not (own := {name: sha for name, sha in AT_START.items() if f"{name}/".startswith(f"{place}/")}):
            raise FileNotFoundError(f"There is no {place} in {SOURCE}.")
        found |= own
    return found


def of_code_loaded() -> dict[str, str]:
    """Our imported modules, and the templates and scripts that any of them may put on a page."""
    files = (
        getattr(module, "__file__", None)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in PACKAGES
    )
    paths = {path for file in files if file and SOURCE in (path := Path(file).resolve()).parents}
    names = {path.relative_to(SOURCE).as_posix() for path in paths}
    return {name: sha for name, sha in AT_START.items() if name in names or not name.endswith(".py")}
