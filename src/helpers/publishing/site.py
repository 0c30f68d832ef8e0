"""Compile a run's executed notebooks and the prose pages into `html/`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

from biasbook.files.errors import DISK_FULL, ChapterError
from biasbook.files.places import book_root
from helpers.publishing.execute import executed
from helpers.publishing.pages import for_readers, generated, not_run
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results
from helpers.runs.staleness import Staleness

# Our package first, for the time that its import saves. Sphinx keeps nearly all that it makes, so collect seldom.
START = "import gc, helpers.publishing; gc.set_threshold(200_000); from jupyter_book.cli.main import main; main()"
JUPYTER_BOOK = [sys.executable, "-P", "-c", START]


def compile_site(results: Results, staleness: Staleness) -> Path:
    """Build from a staged copy, so that Sphinx sees nothing else. Any warning fails the build."""
    staged, site = results.folder / ".staged", results.folder / "html"
    shutil.rmtree(staged, ignore_errors=True)  # of a build that was killed
    try:
        _stage(results, staleness, staged)
        print("Compiling the site", flush=True)
        command = [*JUPYTER_BOOK, "build", str(staged), "--warningiserror", "--keep-going", "--quiet"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        built = staged / "_build" / "html"
        if done.returncode or not all((built / "notebooks" / f"{name}.html").is_file() for name in CHAPTERS):
            log = done.stderr.partition("Traceback")[0].strip() or done.stderr
            cause = done.stderr if DISK_FULL.search(done.stderr) else log[-4000:]
            raise ChapterError(f"Jupyter Book failed. The chapters' results are kept.\n{cause}")
        _sources_as_scripts(built / "_sources")
        if site.exists():
            site.replace(staged / "previous")
        built.replace(site)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return site / "index.html"


def _stage(results: Results, staleness: Staleness, staged: Path) -> None:
    root = book_root()
    shutil.copytree(root / "book", staged / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(root / name, staged)
    (staged / "book" / "_static").replace(staged / "_static")
    for name in ("notebooks", "generated"):
        (staged / name).mkdir()
    for name, chapter in CHAPTERS.items():
        notebook = executed(results, name, staleness)
        page = for_readers(notebook, name, staleness) if notebook else not_run(nbformat.read(chapter.notebook, 4), name)
        nbformat.write(page, staged / "notebooks" / f"{name}.ipynb")
    for name, text in generated(results).items():
        (staged / "generated" / name).write_text(text, encoding="utf-8")


def _sources_as_scripts(sources: Path) -> None:
    """For the download button: a page that is opened from a folder can load a script, and no other file."""
    for path in [*sources.rglob("*.ipynb"), *sources.rglob("*.md")]:
        script = f"saveSource({json.dumps(path.name)}, {json.dumps(path.read_text('utf-8'))});"
        path.with_name(f"{path.name}.js").write_text(script, encoding="utf-8")
