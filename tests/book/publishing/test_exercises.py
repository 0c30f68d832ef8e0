"""Every exercise can be done from its page: a solution uses only names that the reader has been shown."""

import ast
import builtins
import re
from collections import Counter

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from helpers.runs.chapters import CHAPTERS

UNSEEN = {"hide-input", "remove-input", "remove-cell", "solution"}
MAKERS = (ast.arg, ast.FunctionDef)
KNOWN = {*dir(builtins), "np", "pd"}
_table = pd.DataFrame({"a": ["x"]})
_everyday = (
    np,
    np.linalg,
    Counter,
    np.zeros(1),
    np.random,
    np.random.default_rng(),
    pd,
    pd.Series,
    pd.Series.str,
    _table,
    _table.columns,
)
EVERYDAY = {name for thing in (*_everyday, _table.groupby("a"), "", [], {}, set()) for name in dir(thing)}


def names_in(code):
    fields = ("id", "attr", "arg", "name", "asname", "module")
    found = (getattr(node, field, None) for node in ast.walk(ast.parse(code)) for field in fields)
    quoted = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))  # column names
    return {name for name in (*found, *quoted) if isinstance(name, str)}


def needs(code):
    """The names, attributes and keywords that a solution neither makes itself nor takes from everyday Python."""
    nodes = list(ast.walk(ast.parse(code)))
    made = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    made |= {node.arg if isinstance(node, ast.arg) else node.name for node in nodes if isinstance(node, MAKERS)}
    used = set()
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in KNOWN:
            used.add(node.id)
        elif isinstance(node, ast.Attribute) and node.attr not in EVERYDAY:
            used.add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used.add(node.module)
        elif isinstance(node, ast.Call):
            keywords = {keyword.arg for keyword in node.keywords if keyword.arg}
            if getattr(node.func, "attr", None) == "assign":
                made |= keywords
            elif getattr(node.func, "attr", None) not in EVERYDAY and getattr(node.func, "id", None) not in KNOWN:
                used |= keywords
    return used - made


def not_introduced(cells):
    """For each solution that has any: the names that no visible cell and no `code` in the prose has shown before it."""
    shown, missing, number = set(), {}, 0
    for cell in cells:
        tags = set(cell.metadata.get("tags", ()))
        if cell.cell_type == "markdown":
            shown |= set(re.findall(r"\w+", code := " ".join(re.findall(r"`+([^`]+)`+", cell.source))))
            shown |= set(re.findall(r"[\w.]+", code))
        elif "solution" in tags:
            missing[number := number + 1] = sorted(needs(cell.source) - shown)
        elif not tags & UNSEEN:
            shown |= names_in(cell.source)
    return {number: names for number, names in missing.items() if names}


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_a_solution_uses_only_what_its_page_has_introduced(chapter):
    assert not_introduced(nbformat.read(chapter.notebook, as_version=4).cells) == {}


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_an_exercise_writes_nowhere_that_lasts(chapter):
    code = [cell.source for cell in nbformat.read(chapter.notebook, as_version=4).cells if cell.cell_type == "code"]
    for source in code[code.index("run.finish()") + 1 :]:
        assert "run.folder" not in source
        assert "TemporaryDirectory" in source or not re.search(r"to_csv|write_|\.save|\bopen\(", source)


@pytest.mark.parametrize(
    ("solution", "missing"),
    [
        ("study.pairs(seen).mean()", []),
        ("told(len(study), twice=True).assign(new=np.log(2)).new", []),
        ("[x for x in study]", []),
        ("folded(study)", ["folded"]),
        ("study.with_vectors()", ["with_vectors"]),
        ("study.pairs(independent=True)", ["independent"]),
        ("from helpers.stats import told", ["helpers.stats"]),
        ("earlier + later + spoken", ["earlier", "later", "spoken"]),
    ],
)
def test_what_counts_as_introduced(solution, missing):
    cells = [
        new_code_cell("from helpers.stats import folded, told", metadata={"tags": ["hide-input"]}),
        new_code_cell("study.pairs(seen)"),
        new_markdown_cell("Use `told(n, twice=True)`. A word that is only spoken does not count."),
        new_code_cell("earlier = 1", metadata={"tags": ["solution"]}),
        new_code_cell(solution, metadata={"tags": ["solution"]}),
        new_code_cell("later = 1"),
    ]
    assert not_introduced(cells).get(2, []) == missing
