"""A run's cached stages. Each is a folder, named by its key and stamped with a hash of the code that made it."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from biasbook.files.hashes import content_hash, digest

Make = Callable[[Path], object]
STAMP = ".code"  # hidden, so that it is no part of the folder's content


def made_by(folder: Path) -> str:
    return (folder / STAMP).read_text("utf-8") if (folder / STAMP).is_file() else ""


class Stage:
    """Later stages have this one's folder name in their keys, so other content must get another name."""

    def __init__(self, cache: Path, name: str, key: Mapping[str, Any], code: str) -> None:
        cache.mkdir(exist_ok=True)
        self._cache, self._name, self._code = cache, f"{name}-{digest(dict(key))[:16]}", code
        self._partial, self._lock = cache / f"{self._name}.partial", FileLock(cache / f".{self._name}.lock")

    def finished(self) -> list[Path]:
        return sorted(folder for folder in self._cache.glob(f"{self._name}*") if folder != self._partial)

    def begun(self) -> Path:
        """The unfinished folder. It keeps the stamp of the code that began it."""
        if not self._partial.is_dir():
            self._partial.mkdir()
            (self._partial / STAMP).write_text(self._code, "utf-8")
        return self._partial

    def fresh(self, make: Make) -> Path:
        """The folder that today's code makes. If that comes out like an earlier one, it is that one."""
        with self._lock:
            earlier = self.finished()
            if current := [folder for folder in earlier if made_by(folder) == self._code]:
                return current[0]
            shutil.rmtree(self._partial, ignore_errors=True)
            make(self.begun())
            if not earlier:
                return self._partial.replace(self._cache / self._name)
            content = content_hash(self._partial)
            for folder in earlier:
                if content_hash(folder) == content:
                    (self._partial / STAMP).replace(folder / STAMP)
                    shutil.rmtree(self._partial)
                    return folder
            return self._partial.replace(self._cache / f"{self._name}-{content[:8]}")

    def kept(self, make: Make) -> Path:
        """The folder that any code made. A killed `make` finds its unfinished folder again, and may resume."""
        with self._lock:
            if earlier := self.finished():
                return max(earlier, key=lambda folder: made_by(folder) == self._code)
            make(self.begun())
            return self._partial.replace(self._cache / f"{self._name}-{made_by(self._partial)[:8]}")
