"""Each chapter opens with its answer."""

import nbformat
import pytest

from helpers.runs.chapters import CHAPTERS, select


@pytest.mark.parametrize("name", select(["part1", "part2", "claims"]))
def test_a_chapter_opens_with_its_question_and_its_typed_answer(name):
    title, answer, *_ = nbformat.read(CHAPTERS[name].notebook, as_version=4).cells[0].source.split("\n\n")
    assert title.endswith("?") and answer.startswith("**Short answer.**")


def test_the_first_page_gives_both_findings_in_300_words(demo):
    said = []
    for cell in nbformat.read(demo / "notebooks" / "introduction.ipynb", as_version=4).cells:
        if cell.source.startswith("## Where to start"):
            break
        shown = (output.get("data", {}).get("text/markdown", "") for output in cell.get("outputs", []))
        said += [cell.source] if cell.cell_type == "markdown" else shown
    assert 150 < len(" ".join(said).replace("#", "").split()) <= 300
