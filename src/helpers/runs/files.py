"""Where the book's files are, and how files get written and hashed."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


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


def data_path(*parts: str) -> Path:
    """A path under the book's `data/` folder."""
    return book_root().joinpath("data", *parts)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to; it replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        Path(scratch).replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """SHA-256 of JSON-like values, the same on every machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def draw(*values: object) -> int:
    """A 63-bit random number that depends on the values alone, not on what was drawn before."""
    return int(digest(*values)[:16], 16) >> 1
