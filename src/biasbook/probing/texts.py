"""A user's folder of text, as documents of paragraphs."""

import re
from collections.abc import Iterator
from pathlib import Path

from biasbook.files.errors import UserError
from biasbook.files.progress import progress
from biasbook.files.tables import read_text

WORD = re.compile(r"\w+(?:[-']\w+)*")
_LARGEST_FILE_MB = 200
Document = tuple[str, list[str]]


def text_files(folder: Path) -> list[Path]:
    """The .txt files in and under a user's folder, hidden ones aside."""
    if not folder.is_dir():
        raise UserError(f"corpus must be 'generated', 'open', 'open-modern' or a folder, and {folder} is not a folder.")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".txt"
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not files:
        raise UserError(f"The corpus is empty: {folder} holds no .txt file.")
    for path in files:
        if path.stat().st_size > _LARGEST_FILE_MB * 1e6:
            raise UserError(f"{path} is over {_LARGEST_FILE_MB} MB. Cut it into smaller files, one per document.")
    return files


def folder_documents(folder: Path) -> Iterator[Document]:
    for path in progress(text_files(folder), desc="reading"):
        yield path.relative_to(folder).as_posix(), paragraphs(read_text(path))


def paragraphs(text: str) -> list[str]:
    """Undo hard wrapping. Text without a blank line has one paragraph a line."""
    blocks = re.split(r"\n\s*\n", text.strip())
    if len(blocks) == 1:
        blocks = text.splitlines()
    return [joined for block in blocks if (joined := " ".join(block.split()))]
