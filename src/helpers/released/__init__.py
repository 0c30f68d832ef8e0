"""Old homes of names that have moved, for programs and copies of the book written against an earlier release.

`released/feedback/store.py` answers for `helpers.feedback.store`: it is that module if the module is gone, and
supplies the names that it has lost otherwise. Nothing in today's book imports from here.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        def old_name(name: str) -> Any:
            if not name.startswith("_"):
                old = import_module(self.name.replace("helpers", __name__, 1))
                if name in vars(old):
                    return getattr(old, name)
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        super().exec_module(module)
        vars(module)["__getattr__"] = old_name


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != "helpers" or not parts or not (old := Path(*__path__, *parts).with_suffix(".py")).is_file():
            return None
        if spec := PathFinder.find_spec(name, path):
            spec.loader = _WithOldNames(name, str(spec.origin))
            return spec
        return PathFinder.find_spec(name, [str(old.parent)])


def install() -> None:
    sys.meta_path.insert(0, _Finder())
