"""Write a file or a folder whole, or not at all."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from biasbook.files.errors import UserError, room_in


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place for a file of results before the work, which may take hours."""
    if blocking := next((folder for folder in path.parents if folder.is_file()), None):
        raise UserError(f"{blocking} is a file, where --out needs a folder.")
    if path.is_dir() or path.resolve() in map(Path.resolve, inputs):
        raise UserError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'an input'}. Change --out.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to; it replaces `path` only if the block finishes."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    with room_in(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder to write files to; all of them move into `folder` if the block finishes, or else none."""
    with room_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            yield Path(scratch)
            move_into(folder, Path(scratch).iterdir())


def move_into(folder: Path, paths: Iterable[Path]) -> None:
    """Rename files and folders into `folder`, over their namesakes. This needs no room on the disk."""
    for path in list(paths):
        if path.is_dir():
            shutil.rmtree(folder / path.name, ignore_errors=True)
        path.replace(folder / path.name)
