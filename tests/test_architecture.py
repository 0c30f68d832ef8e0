"""The rules of the manual's architecture page."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from biasbook.files.places import PACKAGE

SOURCE = PACKAGE.parent
PART1 = {"biasbook.probing", "helpers.pretraining", "helpers.replication"}
PART2 = {f"biasbook.{name}" for name in ("backends", "measures", "analysis", "auditing")}
PART2 |= {"helpers.feedback", "helpers.marked_words"}
SHARED = {"biasbook.files", "biasbook.stats", "biasbook.charts"}
ABOVE = {"helpers.publishing", "helpers.widgets", "helpers.figures", "biasbook.cli"}


def name_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for top in ("biasbook", "helpers") for path in (SOURCE / top).rglob("*.py")}


def imports(path):
    """Our modules that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (full if (full := f"{node.module}.{name.name}") in FILES else node.module for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def package_of(module):
    return ".".join(module.split(".")[:2])


MODULES = {name: set(imports(path)) & FILES.keys() - {name, "biasbook", "helpers"} for name, path in FILES.items()}
PACKAGES = {}
for module, used in MODULES.items():
    PACKAGES.setdefault(package_of(module), set()).update(set(map(package_of, used)) - {package_of(module)})


@pytest.mark.parametrize("graph", [MODULES, PACKAGES], ids=["modules", "packages"])
def test_there_is_no_import_cycle(graph):
    assert len(list(TopologicalSorter(graph).static_order())) > 10


@pytest.mark.parametrize(
    ("packages", "forbidden"), [(SHARED, PART1 | PART2 | ABOVE), (PART1, PART2 | ABOVE), (PART2, PART1 | ABOVE)]
)
def test_imports_point_one_way(packages, forbidden):
    assert not {package: PACKAGES[package] & forbidden for package in packages if PACKAGES[package] & forbidden}


def test_only_the_command_line_reaches_from_the_library_to_the_book():
    reaching = {name for name, used in MODULES.items() if any(other.startswith("helpers") for other in used)}
    assert {name for name in reaching if name.startswith("biasbook")} == {"biasbook.cli"}


def test_the_audit_needs_neither_torch_nor_the_book():
    program = (
        "import sys, biasbook, biasbook.cli; biasbook.audit; biasbook.collect; biasbook.measure(['Well done.']);"
        "sys.exit(bool({'torch', 'helpers', 'IPython'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
