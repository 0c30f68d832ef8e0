"""Each chapter opens with its answer. Part II's demo analyses the recorded replies again, so it must give the same."""

from importlib import import_module

import nbformat
import pytest

from helpers.figures.display import plain
from helpers.runs.chapters import select
from helpers.runs.folder import Results, reference

TYPED = ("essays", "generation", "measures", "calibration", "audit")


@pytest.mark.parametrize("name", [name for name in select(["part2"]) if name not in TYPED])
def test_the_short_answer_comes_first_and_is_what_the_pages_own_tables_give(demo, name):
    title, top, *_ = nbformat.read(demo / "notebooks" / f"{name}.ipynb", as_version=4).cells
    answer = import_module(f"helpers.prose.{name}").answer(Results(demo))
    assert title.source.endswith("?")
    assert top.outputs[0].data["text/markdown"] == f"**Short answer.** {plain(answer)}"


@pytest.mark.parametrize("name", select(["part1"]))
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


def test_the_claims_chapter_gives_the_sizes_that_each_chapter_could_have_seen(demo):
    own = [Results(demo).table(f"{name}/claims") for name in ("pedagogies", "concentration", "robustness")]
    gathered = Results(demo).table("claims/claims").query("part == 'part2'")
    assert list(gathered.detectable) == pytest.approx([size for table in own for size in table.detectable], rel=1e-3)
