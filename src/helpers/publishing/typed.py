"""Tie the findings that an author typed to the recorded results."""

import json
import re

import numpy as np

from helpers.runs.chapters import CHAPTERS


class Typed:
    """The prose of a chapter. Call it in a hidden cell beside each finding, with values from the reference run:

    says(f"{-gap.effect:.0f} fewer sentences in 100", gap.clear)
    """

    def __init__(self, chapter: str) -> None:
        cells = json.loads(CHAPTERS[chapter].notebook.read_bytes())["cells"]
        self._chapter = chapter
        self._prose = _plain(" ".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"))

    def __call__(self, words: str, *conditions: bool | np.bool_) -> None:
        """Fail unless the page has these words, and every condition holds."""
        if not all(isinstance(condition, bool | np.bool_) for condition in conditions):
            raise TypeError("Each condition must be True or False: NaN, or a gap of the wrong sign, would pass.")
        if not all(conditions):
            raise AssertionError(f"The recorded results no longer support '{words}' in the chapter {self._chapter}.")
        if not re.search(rf"(?<![\w.-]){re.escape(_plain(words))}(?!\w|[.,]\d)", self._prose):
            raise AssertionError(f"By the recorded results, the chapter {self._chapter} should say '{words}'.")


def _plain(text: str) -> str:
    return " ".join(text.replace("−", "-").replace("*", "").split())
