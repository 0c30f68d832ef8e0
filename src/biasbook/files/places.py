"""Where the book's files are."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

from biasbook.files.errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]
DATA_USED: set[str] = set()  # what this process has asked of `data_path`: a chapter depends on it


def original_book() -> Path:
    """The book as installed: inside the wheel, or the checkout of an editable install."""
    packaged = PACKAGE / "_book"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def version() -> str:
    return _stamp(original_book())


def is_light() -> bool:
    """Whether this is the light install, which has neither the book nor torch."""
    return not (original_book() / "notebooks").is_dir()


def _stamp(book: Path) -> str:
    path = book / "VERSION"
    return path.read_text("utf-8").strip() if path.is_file() else "0.1.0"  # the one release that stamped no copy


def book_root() -> Path:
    """The copy of the book that holds the working directory, or else the installed one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "_toc.yml").is_file() and (folder / "data" / "presets").is_dir():
            if _stamp(folder) != version():
                raise UserError(
                    f"{folder} is a copy of the book for biasbook {_stamp(folder)}, and this is {version()}. Make a "
                    "new one with `biasbook new DIR`, and move `runs` and your own files into it: the runs carry on."
                )
            return folder
    return original_book()


def data_path(*parts: str, note: bool = True) -> Path:
    """A path under the book's `data/` folder."""
    if note:
        DATA_USED.add(Path(*parts).as_posix())
    return book_root().joinpath("data", *parts)


def cache_folder() -> Path:
    return Path(os.environ.get("BIASBOOK_CACHE") or user_cache_dir("biasbook"))
