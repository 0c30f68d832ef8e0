import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from biasbook.cli import app
from biasbook.files.places import book_root
from helpers.runs.chapters import select
from helpers.runs.parameters import load

PAGES = [book_root() / "README.md", *sorted((book_root() / "book").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8").replace("\\\n", " "), re.DOTALL)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in blocks(page, "(?:ba)?sh") for line in block.splitlines())
    return [words[at + 1 :] for words in lines for at, word in enumerate(words) if re.search(r"(^|/)biasbook$", word)]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_every_command_in_the_docs_is_accepted(page):
    known = get_command(app).commands
    for name, *arguments in (words for words in commands(page) if words and words[0] not in ("biasbook", "--version")):
        given = known[name].make_context(name, arguments).params
        if name == "build":
            assert select(given["only"] or ())
            if not given["preset"].endswith(".yml"):
                load(given["preset"], given["overrides"] or ())


def test_the_sweep_recipe_draws_its_figure(tmp_path, biasbook):
    page = book_root() / "book/manual/sweep.md"
    first, second = commands(page)
    biasbook(tmp_path, *first)
    shutil.copytree(*(tmp_path / words[words.index("--run") + 1] for words in (first, second)))  # as the page advises
    assert "Running 1 chapters" in biasbook(tmp_path, *second).stdout
    check = "totals = table.groupby('weight').significant.sum(); assert totals[0.1] > totals[1]"
    subprocess.run([sys.executable, "-c", blocks(page, "python")[0] + check], cwd=tmp_path, check=True)
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
