"""Run one chapter's notebook under papermill."""

import logging
from collections.abc import Iterator, Mapping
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

from helpers.runs.chapters import CHAPTERS
from helpers.runs.errors import ChapterError, UserError
from helpers.runs.files import whole_file
from helpers.runs.folder import Results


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


def run_chapter(name: str, folder: Path, values: Mapping[str, Any]) -> None:
    """Execute a chapter into `folder`. A failed notebook is kept beside the last good one."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    chapter, failed = CHAPTERS[name], executed_path(folder, f"{name}.failed")
    parameters = {"run_dir": str(folder.resolve())} | {key: values[key] for key in chapter.defaults()}
    try:
        with whole_file(failed) as scratch:
            try:
                notebook = papermill.execute_notebook(
                    chapter.notebook,
                    scratch,
                    parameters,
                    kernel_name="python3",
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    start_timeout=300,
                    kernel_manager_class=OwnKernel,
                    extra_arguments=["--IPKernelApp.capture_fd_output=False", "--log-level=CRITICAL"],
                )
            except papermill.PapermillExecutionError as error:
                scratch.replace(failed)
                where = f"Chapter {name} stopped in cell {error.exec_count} ({error.source.splitlines()[0][:70]})"
                if error.ename == UserError.__name__:
                    raise UserError(f"{error.evalue}\n{where}. Finished work is kept.") from None
                raise ChapterError(
                    f"{where}: {error.ename}: {error.evalue}\nThe traceback is in {failed}. Finished work is kept."
                ) from None
    except DeadKernelError:
        raise ChapterError(
            f"The kernel of chapter {name} died, perhaps for lack of memory. Finished work is kept."
        ) from None
    failed.unlink()
    notebook.metadata["biasbook"] = {"finished": Results(folder).record(name).get("finished")}
    with whole_file(executed_path(folder, name)) as scratch:
        nbformat.write(notebook, scratch)


def executed(results: Results, name: str, values: Mapping[str, Any]) -> Any:
    """The executed notebook that made a chapter's current tables, or None."""
    path = executed_path(results.folder, name)
    if not (path.is_file() and results.is_current(name, values)):
        return None
    notebook = nbformat.read(path, as_version=4)
    return (
        notebook if notebook.metadata.get("biasbook", {}).get("finished") == results.record(name)["finished"] else None
    )
