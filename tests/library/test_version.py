"""One version, for the package and for the copies of the book; and the light install's limits."""

import ast
import sys
import tomllib

import pytest
import yaml

import biasbook
from biasbook import cli
from biasbook.files.errors import UserError
from biasbook.files.places import PACKAGE, book_root, original_book


def test_the_command_the_package_and_the_citation_agree(command):
    cited = yaml.safe_load((original_book() / "CITATION.cff").read_bytes())["version"]
    assert command("--version") == (0, f"biasbook {cited}\n")
    assert biasbook.__version__ == cited


@pytest.mark.parametrize(("stamp", "named"), [(None, "0.1.0"), ("9.0.0\n", "9.0.0")])
def test_a_copy_of_another_version_stops_with_a_way_out_that_works(tmp_path, monkeypatch, command, stamp, named):
    (tmp_path / "old/data/presets").mkdir(parents=True)
    (tmp_path / "old/_toc.yml").touch()
    if stamp:
        (tmp_path / "old/VERSION").write_text(stamp, "utf-8")
    monkeypatch.chdir(tmp_path / "old/data")
    with pytest.raises(UserError, match=f"for biasbook {named}, and this is {biasbook.__version__}.*biasbook new"):
        book_root()
    status, said = command("build")
    assert (status, said.count("\n")) == (2, 1) and "move `runs`" in said
    assert command("new", "../../new")[0] == 0
    monkeypatch.chdir(tmp_path / "new")
    assert book_root() == tmp_path / "new"


@pytest.mark.parametrize("name", ["build", "params", "new", "mirror", "probe"])
def test_the_light_install_says_in_one_line_what_a_command_needs(monkeypatch, command, name):
    monkeypatch.setattr(cli, "is_light", lambda: True)
    status, said = command(name)
    assert (status, said.count("\n")) == (2, 1) and "pip install ." in said
    assert command("audit", "--help")[0] == 0


def test_the_light_install_asks_for_a_part_of_the_whole():
    whole, light = (
        tomllib.loads((original_book() / folder / "pyproject.toml").read_text("utf-8"))["project"]
        for folder in (".", "light")
    )
    assert set(light["dependencies"]) < set(whole["dependencies"])
    assert [light[key] for key in ("name", "requires-python", "scripts")] == [
        whole[key] for key in ("name", "requires-python", "scripts")
    ]


def test_the_light_install_has_what_its_commands_import():
    listed = (original_book() / "light/pyproject.toml").read_text("utf-8")
    comes_with = {"bs4": "beautifulsoup4", "markdown_it": "markdown-it-py", "huggingface_hub": "tokenizers"}
    unused = {"probing", "charts", "local"}
    paths = [path for path in PACKAGE.rglob("*.py") if unused.isdisjoint(path.relative_to(PACKAGE).parts)]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    used = {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, "biasbook", "helpers"}
    assert "pandas" in used
    assert not [name for name in used if f'"{comes_with.get(name, name)}>=' not in listed]
