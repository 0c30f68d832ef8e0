"""Hashes of files and of values, the same on every machine."""

import hashlib
import json
from pathlib import Path

from biasbook.files.places import cache_folder
from biasbook.files.writing import write_json

LARGE = 50_000_000  # bytes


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
