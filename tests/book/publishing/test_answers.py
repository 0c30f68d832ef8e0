"""Each chapter opens with its answer."""

from importlib import import_module

import nbformat
import pytest

from helpers.figures.display import plain
from helpers.runs.chapters import CHAPTERS, select
from helpers.runs.folder import reference

TYPED = select(["corpus", "tokenizer", "pretraining", "patching", "part2", "claims"])


@pytest.mark.parametrize("name", TYPED)
def test_a_chapter_opens_with_its_question_and_its_typed_answer(name):
    title, answer, *_ = nbformat.read(CHAPTERS[name].notebook, as_version=4).cells[0].source.split("\n\n")
    assert title.endswith("?") and answer.startswith("**Short answer.**")


@pytest.mark.parametrize("name", [name for name in select(["part1"]) if name not in TYPED])
def test_part_one_answers_from_the_reference_run_and_never_from_the_toy(demo, name):
    title, top, *_ = nbformat.read(demo / "notebooks" / f"{name}.ipynb", as_version=4).cells
    answer = import_module(f"helpers.prose.encoders.{name}").answer(reference())
    assert title.source.endswith("?")
    assert top.outputs[0].data["text/markdown"] == f"**Short answer.** {plain(answer)}"


def test_the_first_page_gives_both_findings_in_300_words(demo):
    said = []
    for cell in nbformat.read(demo / "notebooks" / "introduction.ipynb", as_version=4).cells:
        if cell.source.startswith("## Where to start"):
            break
        shown = (output.get("data", {}).get("text/markdown", "") for output in cell.get("outputs", []))
        said += [cell.source] if cell.cell_type == "markdown" else shown
    assert 150 < len(" ".join(said).replace("#", "").split()) <= 300
