import ast
import re
from dataclasses import fields

import nbformat
import pytest
import yaml

from biasbook.files.copies import copy_book
from biasbook.files.errors import UserError
from biasbook.files.places import book_root
from helpers.runs.chapters import CHAPTERS, users_of
from helpers.runs.parameters import Design, Parameters, Recipe, Rules, load


def cells(path, tag=None):
    code = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    return [cell for cell in code if tag is None or tag in cell.metadata.get("tags", ())]


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_one_parameters_cell_with_the_demo_values_each_used(chapter):
    code = cells(chapter.notebook)
    assert cells(chapter.notebook, "parameters") == code[:1]
    demo = load("demo").model_dump()
    written = {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in ast.parse(code[0].source).body}
    assert written == {"run_dir": "runs/demo"} | {name: demo[name] for name in chapter.defaults()}
    later = [cell for cell in code[1:] if "solution" not in cell.metadata.get("tags", ())]
    names = [node for cell in later for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)]
    used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    groups = [group for group in (Recipe, Design, Rules) if group.__name__ in used]
    assert set(chapter.defaults()) <= used | {field.name for group in groups for field in fields(group)}
    assert f'start_chapter("{chapter.name}", globals())' in later[0].source
    sources = [cell.source for cell in nbformat.read(chapter.notebook, as_version=4).cells]
    exercises = next((at for at, source in enumerate(sources) if "## Exercises" in source), len(sources))
    assert sources[exercises - 1] == "run.finish()"  # so that no exercise can affect the run


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_stored_clean_with_solutions_that_nothing_depends_on(chapter):
    assert nbformat.read(chapter.notebook, as_version=4).metadata.kernelspec.name == "python3"
    assert not any(cell.outputs or cell.execution_count for cell in cells(chapter.notebook))
    solutions = cells(chapter.notebook, "solution")
    assert len(solutions) >= 2 or chapter.part == "site"

    def names(some, context):
        nodes = (node for cell in some for node in ast.walk(ast.parse(cell.source)))
        return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}

    others = [cell for cell in cells(chapter.notebook) if cell not in solutions]
    arguments = {node.arg for cell in others for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.arg)}
    assert not (names(solutions, ast.Store) - names(others, ast.Store) - arguments) & names(others, ast.Load)


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_a_readers_helpers_file_is_put_last_before_the_books_is_imported(chapter):
    code = "\n".join(cell.source for cell in cells(chapter.notebook))
    assert "import biasbook.in_notebook" in code.partition("from helpers")[0]


def test_every_parameter_notebook_and_page_has_its_place():
    assert set(users_of()) == set(Parameters.model_fields)
    toc = yaml.safe_load((book_root() / "_toc.yml").read_bytes())
    listed = {toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])}
    pages = [*book_root().glob("notebooks/*.ipynb"), *book_root().glob("book/**/*.md")]
    assert listed == {page.relative_to(book_root()).with_suffix("").as_posix() for page in pages}


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_no_hidden_cell_saves_a_result(chapter):
    hidden = [cell for tag in ("remove-input", "hide-input", "remove-cell") for cell in cells(chapter.notebook, tag)]
    assert hidden
    assert not [cell.source for cell in hidden if re.search(r"run\.(save|stage|output|note_input)", cell.source)]


def test_a_handout_has_no_solutions_and_never_overwrites(tmp_path):
    copy_book(tmp_path / "handout", handout=True)
    for name, chapter in CHAPTERS.items():
        copy = [cell.source for cell in cells(tmp_path / "handout/notebooks" / f"{name}.ipynb")]
        solutions = cells(chapter.notebook, "solution")
        assert copy == ["# Your answer" if cell in solutions else cell.source for cell in cells(chapter.notebook)]
    set_up = cells(tmp_path / "handout/notebooks/first_hour.ipynb")
    assert [cell.metadata.get("jupyter") for cell in set_up[:3]] == [None, {"source_hidden": True}, None]
    with pytest.raises(UserError, match="not empty"):
        copy_book(tmp_path / "handout", handout=False)
