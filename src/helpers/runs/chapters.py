"""The chapters, what each one needs, and the parameters that its notebook declares."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from biasbook.files.errors import unknown
from biasbook.files.places import book_root
from helpers.runs.parameters import Parameters


@dataclass(frozen=True)
class Chapter:
    name: str
    part: str
    needs: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()  # used where the run has them; otherwise the reference run stands in

    @property
    def notebook(self) -> Path:
        return book_root() / "notebooks" / f"{self.name}.ipynb"

    def _cells(self) -> list[tuple[str, list[str]]]:
        cells = (cell for cell in json.loads(self.notebook.read_bytes())["cells"] if cell["cell_type"] == "code")
        return [("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in cells]

    def names(self) -> list[str]:
        """What the notebook's `parameters` cell assigns, but for the run folder."""
        (source,) = (source for source, tags in self._cells() if "parameters" in tags)
        return [name for name in assigned(source) if name != "run_dir"]

    def defaults(self) -> dict[str, Any]:
        """The chapter's parameters with the demo's values. Those in the cell may be a reader's, saved by JupyterLab."""
        return {name: Parameters.model_fields[name].default for name in self.names() if name in Parameters.model_fields}

    def code(self) -> list[str]:
        """The cells that make the results: neither the parameters nor the exercises after `run.finish()`."""
        sources = (source for source, tags in self._cells() if "parameters" not in tags and source.strip())
        return list(takewhile(lambda source: source.strip() != "run.finish()", sources))


def assigned(source: str) -> list[str]:
    """The names in a cell of `name = value` lines. It is not parsed, so a slip in it stops only its own chapter."""
    return re.findall(r"^(\w+) *(?::[^=\n]+)?=(?!=)", source, re.MULTILINE)


_WITH_CLAIMS = ("emergence", "dimensions", "templates", "context", "english", "pedagogies")
CHAPTERS = {
    chapter.name: chapter
    for chapter in (
        Chapter("corpus", "part1"),
        Chapter("tokenizer", "part1", ("corpus",)),
        Chapter("pretraining", "part1", ("tokenizer",)),
        Chapter("emergence", "part1", ("pretraining",)),
        Chapter("dimensions", "part1", ("emergence",)),
        Chapter("templates", "part1", ("emergence",)),
        Chapter("context", "part1", ("templates",)),
        Chapter("patching", "part1", ("emergence",)),
        Chapter("planted", "part1", ("pretraining",)),
        Chapter("english", "part1"),
        Chapter("essays", "part2"),
        Chapter("generation", "part2", ("essays",)),
        Chapter("marked_words", "part2", ("generation",)),
        Chapter("measures", "part2"),
        Chapter("pedagogies", "part2", ("marked_words",)),
        Chapter("concentration", "part2", ("pedagogies",)),
        Chapter("robustness", "part2", ("pedagogies",)),
        Chapter("calibration", "part2"),
        Chapter("confirmation", "part2"),
        Chapter("audit", "part2"),
        Chapter("claims", "closing", reads=_WITH_CLAIMS),
        Chapter("first_hour", "closing"),
        Chapter("explorers", "site", reads=("templates", "generation")),
        Chapter("introduction", "site"),
    )
}


def select(names: Iterable[str]) -> list[str]:
    """The chapters that chapter and part names stand for, in the book's order."""
    wanted = {name.strip() for given in names for name in given.split(",")}
    for name in sorted(wanted - {*CHAPTERS, "part1", "part2"}):
        raise unknown("chapter", name, [*CHAPTERS, "part1", "part2"])
    return [name for name, chapter in CHAPTERS.items() if not wanted or wanted & {name, chapter.part}]


def ancestors(names: Iterable[str]) -> list[str]:
    """Every chapter that these need, directly or not, in the book's order."""
    found = {earlier for name in names for need in CHAPTERS[name].needs for earlier in (need, *ancestors([need]))}
    return [name for name in CHAPTERS if name in found]


def users_of() -> defaultdict[str, list[str]]:
    """The chapters that declare each parameter."""
    users = defaultdict(list)
    for name, chapter in CHAPTERS.items():
        for parameter in chapter.defaults():
            users[parameter].append(name)
    return users
