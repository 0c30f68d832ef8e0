"""A user's own wording of the whole prompt."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biasbook.files.errors import UserError, unknown
from biasbook.files.tables import read_text

FIELDS = ("essay", "descriptor", "name", "task")
SLOT = re.compile(r"\{\{ *\w+ *\}\}|\{[^\W\d]\w*\}")  # doubled braces are found in order to be refused


class Template:
    """From a file, or from text that holds a field. Other braces, as in an example of JSON, stay as they are."""

    def __init__(self, source: str | Path) -> None:
        if isinstance(source, str) and ("{" in source or "\n" in source):
            self._text = source.strip()
        elif Path(source).is_file():
            self._text = read_text(Path(source)).replace("\r\n", "\n").strip()
        else:
            raise UserError(f"There is no template file {source}.")
        known, slots = [f"{{{name}}}" for name in FIELDS], SLOT.findall(self._text)
        if wrong := [slot for slot in slots if slot not in known]:
            raise unknown("field in the template:", wrong[0], known)
        if "{essay}" not in slots:
            raise UserError("The template has no {essay}, so the tool would get none of your texts. Add it.")
        self.fields = {slot[1:-1] for slot in slots}

    def fill(self, row: Mapping[Any, Any]) -> str:
        """In one pass, so that braces in an essay stay text."""
        return SLOT.sub(lambda slot: row[slot[0][1:-1]], self._text)
