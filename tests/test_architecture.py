"""The rules of the manual's architecture page."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from helpers.runs.files import PACKAGE

PART1 = {"pretraining", "probing", "replication"}
PART2 = {"backends", "feedback", "measures", "marked_words", "audit"}
ABOVE = {"publishing", "widgets", "cli"}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for path in PACKAGE.rglob("*.py") if not {"released", "_book"} & set(path.parts[-3:])}


def imports(path):
    """Our modules that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (full if (full := f"{node.module}.{name.name}") in FILES else node.module for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


MODULES = {name: set(imports(path)) & FILES.keys() - {name, "helpers"} for name, path in FILES.items()}
PACKAGES = {}
for module, used in MODULES.items():
    if "." in module:
        package = module.split(".")[1]
        PACKAGES.setdefault(package, set()).update({name.split(".")[1] for name in used} - {package})


@pytest.mark.parametrize("graph", [MODULES, PACKAGES], ids=["modules", "packages"])
def test_there_is_no_import_cycle(graph):
    assert len(list(TopologicalSorter(graph).static_order())) > 10


@pytest.mark.parametrize(
    ("packages", "forbidden"),
    [({"stats", "runs"}, PART1 | PART2 | ABOVE | {"runs", "figures"}), (PART1, PART2 | ABOVE), (PART2, PART1 | ABOVE)],
)
def test_imports_point_one_way(packages, forbidden):
    assert not {package: PACKAGES[package] & forbidden for package in packages if PACKAGES[package] & forbidden}


def test_probing_knows_nothing_of_run_folders():
    assert not [name for name, used in MODULES.items() if ".probing." in name and "helpers.runs.folder" in used]


def test_importing_biasbook_and_measuring_needs_no_torch():
    program = "import sys, biasbook; biasbook.audit; biasbook.measure(['Well done.']); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
