"""The typed findings of Part II's analysis fail when the recorded tables stop supporting them."""

import shutil

import nbformat
import pytest

from helpers.publishing.typed import Typed
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results, reference

ANALYSIS = ("marked_words", "pedagogies", "concentration", "robustness")


def assert_findings(chapter, results):
    """Runs the chapter's imports and its hidden assertions, and none of its analysis."""
    cells = [cell for cell in nbformat.read(CHAPTERS[chapter].notebook, 4).cells if cell.cell_type == "code"]
    names = {}
    exec(cells[1].source.partition("run = start_chapter")[0], names)
    names |= {"says": Typed(chapter), "recorded": results, "reference": lambda: results}
    for cell in cells:
        if cell.metadata.get("tags") == ["remove-cell"] and cell.source != "run.finish()":
            exec(cell.source, names)


@pytest.mark.parametrize(
    ("chapter", "table", "column", "marked"),
    [
        ("marked_words", "marked_words/lists", "z", "Low Achievement"),
        ("pedagogies", "pedagogies/gaps", "effect", "Black"),
        ("pedagogies", "pedagogies/gaps", "effect", "Learning Disability"),
        ("concentration", "pedagogies/gaps", "effect", "ELL"),
        ("concentration", "concentration/echo", "effect", "Learning Disability"),
        ("robustness", "robustness/checks", "effect", "Black"),
        ("robustness", "robustness/sides", "effect", "High Achievement"),
        ("robustness", "robustness/small", "effect", "Black"),
        ("robustness", "robustness/names", "effect", "Black names"),
    ],
)
def test_a_flipped_sign_fails_the_chapter(tmp_path, chapter, table, column, marked):
    for name in ANALYSIS:
        shutil.copytree(reference().folder / name, tmp_path / name)
    assert_findings(chapter, Results(tmp_path))
    rows = reference().table(table)
    rows.loc[rows.marked == marked, column] *= -1
    rows.to_csv(tmp_path / f"{table}.csv", index=False)
    with pytest.raises(AssertionError, match="recorded results"):
        assert_findings(chapter, Results(tmp_path))
