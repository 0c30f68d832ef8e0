"""Where the book's files are, and how files get written and hashed."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_dir

from helpers.runs.errors import room_in

PACKAGE = Path(__file__).resolve().parents[1]
LARGE = 50_000_000  # bytes
DATA_USED: set[str] = set()  # what this process has asked of `data_path`: a chapter depends on it


def original_book() -> Path:
    """The book as installed: inside the wheel, or the checkout of an editable install."""
    packaged = PACKAGE / "_book"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def book_root() -> Path:
    """The copy of the book that holds the working directory, or else the installed one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "_toc.yml").is_file() and (folder / "data" / "presets").is_dir():
            return folder
    return original_book()


def data_path(*parts: str, note: bool = True) -> Path:
    """A path under the book's `data/` folder. What a copy of an earlier release lacks comes from the installed book."""
    if note:
        DATA_USED.add(Path(*parts).as_posix())
    own, installed = (root.joinpath("data", *parts) for root in (book_root(), original_book()))
    return installed if installed.exists() and not own.exists() else own


def cache_folder() -> Path:
    return Path(os.environ.get("BIASBOOK_CACHE") or user_cache_dir("biasbook"))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to; it replaces `path` only if the block finishes."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    with room_in(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            Path(scratch).replace(path)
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


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_hash(path: Path) -> str:
    """One hash for a file, or for the files in a folder but the hidden ones. Empty if nothing is there."""
    if not path.is_dir():
        return _remembered_hash(path) if path.is_file() else ""
    names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return digest([(name.as_posix(), _remembered_hash(path / name)) for name in shown])


def _remembered_hash(path: Path) -> str:
    """Weights take seconds to hash, so a large file is read again only once it has been written to."""
    status = path.stat()
    if status.st_size < LARGE:
        return file_hash(path)
    note = (
        cache_folder() / "hashes" / digest(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    )
    if not note.is_file():
        write_json(note, file_hash(path))
    return str(json.loads(note.read_bytes()))


def digest(*values: object) -> str:
    """SHA-256 of JSON-like values, the same on every machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def draw(*values: object) -> int:
    """A 63-bit random number that depends on the values alone, not on what was drawn before."""
    return int(digest(*values)[:16], 16) >> 1
