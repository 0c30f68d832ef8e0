"""Run one chapter's notebook under papermill."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import papermill
from filelock import FileLock, Timeout
from nbclient.exceptions import DeadKernelError
from papermill.execute import ERROR_MARKER_TAG

from biasbook.files.errors import ChapterError, UserError, room_in
from biasbook.files.hashes import digest, file_hash
from biasbook.files.writing import whole_file
from helpers.publishing.kernels import OwnKernel, Warm
from helpers.runs import fingerprints
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Results, versions
from helpers.runs.staleness import Staleness

# The working directory stays off the import path: it may hold a helpers.py of the user's own.
KERNEL = ("--IPKernelApp.ignore_cwd=True", "--IPKernelApp.capture_fd_output=False", "--log-level=CRITICAL")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold a run folder for one build. The lock goes with the process, even a killed one."""
    try:
        held = FileLock(folder / ".build.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another build is using {folder}. Wait for it, or choose another folder with --run.") from None
    with held:
        yield


def executed_path(folder: Path, name: str) -> Path:
    return folder / "notebooks" / f"{name}.ipynb"


def refuse_early(chapters: Collection[str], values: Mapping[str, Any]) -> None:
    """Check now what would otherwise stop one of these chapters after the long ones before it."""
    for chapter, parameter in (("emergence", "encoders"), ("english", "english_models")):
        if chapter in chapters and values[parameter]:
            from biasbook.probing.models import check

            check(values[parameter])


def run_chapter(name: str, folder: Path, values: Mapping[str, Any], warm: Warm | None = None) -> None:
    """Execute a chapter into `folder`. A failed notebook is kept beside the last good one."""
    results, failed = Results(folder), executed_path(folder, f"{name}.failed")
    before, source = results.record(name).get("finished"), _source(name)
    with room_in(folder):
        notebook, error = _execute(name, folder, values, warm)
        finished = results.record(name).get("finished")
        notebook.metadata["biasbook"] = {"finished": finished, "source": "" if error else source}
        cell = error and f"cell {error.exec_count} ({error.source.splitlines()[0][:70]})"
        if error and finished == before:
            shutil.rmtree(folder / f"{name}.partial", ignore_errors=True)
            where = f"Chapter {name} stopped in {cell}"
            if list(error.traceback) == UserError(error.evalue)._render_traceback_():
                raise UserError(f"{error.evalue}\n{where}. Finished work is kept.")
            _write(notebook, failed)
            raise ChapterError(
                f"{where}: {error.ename}: {error.evalue}\nThe traceback is in {failed}. Finished work is kept."
            )
        if error:
            print(f"Chapter {name} finished, but an exercise failed in {cell}: {error.ename}.", file=sys.stderr)
            notebook.cells = [cell for cell in notebook.cells if ERROR_MARKER_TAG not in cell.metadata.get("tags", ())]
        failed.unlink(missing_ok=True)
        _write(notebook, executed_path(folder, name))


def _execute(name: str, folder: Path, values: Mapping[str, Any], warm: Warm | None) -> tuple[Any, Any]:
    """The executed notebook, and the error that stopped it, if any."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    chapter, error = CHAPTERS[name], None
    parameters = {"run_dir": str(folder.resolve())} | {key: values[key] for key in chapter.defaults()}
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        try:
            papermill.execute_notebook(
                chapter.notebook,
                output := Path(scratch, "executed.ipynb"),
                parameters,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=OwnKernel.forked_from(warm),
                extra_arguments=list(KERNEL),
            )
        except papermill.PapermillExecutionError as stopped:
            error = stopped
        except (DeadKernelError, BrokenPipeError):
            raise ChapterError(
                f"The kernel of chapter {name} died, perhaps for lack of memory. Finished work is kept."
            ) from None
        return nbformat.read(output, as_version=4), error


def _write(notebook: Any, path: Path) -> None:
    with whole_file(path) as scratch:
        nbformat.write(notebook, scratch)


def executed(results: Results, name: str, staleness: Staleness) -> Any:
    """The executed notebook that made a chapter's current tables, or None."""
    path = executed_path(results.folder, name)
    if not path.is_file() or staleness.reason(name):
        return None
    notebook = nbformat.reader.reads(path.read_text("utf-8"))  # our own, so it needs no validation
    return (
        notebook if notebook.metadata.get("biasbook", {}).get("finished") == results.record(name)["finished"] else None
    )


def reusable(results: Results, name: str, staleness: Staleness) -> bool:
    """Whether running a chapter again would give the same page, as well as the same tables."""
    notebook = executed(results, name, staleness)
    return bool(notebook) and notebook.metadata["biasbook"].get("source") == _source(name)


def _source(name: str) -> str:
    """What a page rests on beyond its tables: its prose and exercises, and whatever those may use."""
    return digest(file_hash(CHAPTERS[name].notebook), _installed(), os.environ.get("BIASBOOK_MIRROR", ""))


@cache
def _installed() -> str:
    return digest(fingerprints.AT_START, versions())
