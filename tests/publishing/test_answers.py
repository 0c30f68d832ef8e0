"""Part II's demo analyses the recorded replies again, so its pages and their short answers must tell one story."""

from importlib import import_module

import nbformat
import pytest

from helpers.figures.display import plain
from helpers.runs.chapters import select
from helpers.runs.folder import Results


@pytest.mark.parametrize("name", select(["part2"]))
def test_the_short_answer_comes_first_and_is_what_the_pages_own_tables_give(demo, name):
    title, top, *_ = nbformat.read(demo / "notebooks" / f"{name}.ipynb", as_version=4).cells
    answer = import_module(f"helpers.prose.{name}").answer(Results(demo))
    assert title.source.endswith("?")
    assert top.outputs[0].data["text/markdown"] == f"**Short answer.** {plain(answer)}"
