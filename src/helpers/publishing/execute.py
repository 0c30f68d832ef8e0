"""Run one chapter's notebook under papermill."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import nbformat
import papermill
from filelock import FileLock, Timeout
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.execute import ERROR_MARKER_TAG

from helpers.runs.chapters import CHAPTERS
from helpers.runs.errors import ChapterError, UserError, room_in
from helpers.runs.files import whole_file
from helpers.runs.folder import Results
from helpers.runs.staleness import Staleness


class OwnKernel(AsyncKernelManager):
    """Starts `sys.executable`, whatever kernels are registered and whatever is on the PATH."""

    started: ClassVar["WeakSet[Any]"] = WeakSet()

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.started.add(self)

    @classmethod
    def kill_all(cls) -> None:
        for manager in list(cls.started):
            if process := getattr(manager.provisioner, "process", None):
                process.kill()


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
    if "emergence" in chapters and values["encoders"]:
        from helpers.probing.models import check

        check(values["encoders"])


def run_chapter(name: str, folder: Path, values: Mapping[str, Any]) -> None:
    """Execute a chapter into `folder`. A failed notebook is kept beside the last good one."""
    results, failed = Results(folder), executed_path(folder, f"{name}.failed")
    before = results.record(name).get("finished")
    with room_in(folder):
        notebook, error = _execute(name, folder, values)
        finished = results.record(name).get("finished")
        notebook.metadata["biasbook"] = {"finished": finished}
        cell = error and f"cell {error.exec_count} ({error.source.splitlines()[0][:70]})"
        if error and finished == before:
            shutil.rmtree(folder / f"{name}.partial", ignore_errors=True)
            where = f"Chapter {name} stopped in {cell}"
            if error.ename == UserError.__name__:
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


def _execute(name: str, folder: Path, values: Mapping[str, Any]) -> tuple[Any, Any]:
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
                kernel_manager_class=OwnKernel,
                extra_arguments=["--IPKernelApp.capture_fd_output=False", "--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as stopped:
            error = stopped
        except DeadKernelError:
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
    notebook = nbformat.read(path, as_version=4)
    return (
        notebook if notebook.metadata.get("biasbook", {}).get("finished") == results.record(name)["finished"] else None
    )
