"""Load the function that a name points to, as its file stands now, beside its own modules."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from biasbook.backends.functions.answers import described
from biasbook.backends.secrets import one_line
from biasbook.files.errors import UserError
from biasbook.files.hashes import digest

Tool = Callable[..., Any]


def place_of(name: str) -> tuple[Path, str, str]:
    """The folder, module and function in `module:function` or `folder/file.py:function`."""
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise UserError(
            f"Name the tool as MODULE:FUNCTION or BACKEND:MODEL, such as tutor:feedback; got '{one_line(name)}'."
        )
    if module.endswith(".py"):
        return Path(module).resolve().parent, Path(module).stem, function
    return Path.cwd().resolve(), module, function


class Loaded:
    """A function, or the one that a name points to. Call it inside `modules()`."""

    def __init__(self, tool: Tool | str) -> None:
        self._folder: Path | None = None
        self._names: set[str] = set()
        self._own: dict[str, ModuleType] = {}
        self.function = self._load(tool) if isinstance(tool, str) else tool

    def _load(self, name: str) -> Tool:
        self._folder, module, function = place_of(name)
        if (file := name.rpartition(":")[0]).endswith(".py") and not Path(file).is_file():
            raise UserError(f"Cannot load the tool {name}. There is no file {file}.")
        invalidate_caches()
        names = {found.name for found in iter_modules([str(self._folder)])}
        names |= {top for top in module.split(".")[:1] if (self._folder / top).is_dir()}
        names -= {*sys.stdlib_module_names, "biasbook", "__main__"}
        self._names = {top for top in names if not self._imported_from_here(top)}
        try:
            with self.modules():
                tool = reduce(getattr, function.split("."), import_module(module))
        except (Exception, SystemExit) as error:  # its traceback may hold a key
            raise UserError(f"Cannot load the tool {name}. {described(error)}") from None
        if not callable(tool):
            raise UserError(f"The tool {name} is not a function.")
        return tool

    def _imported_from_here(self, top: str) -> bool:
        """A module that the user's program has imported itself stays that program's."""
        file = getattr(sys.modules.get(top), "__file__", None)
        return file is not None and self._folder in Path(file).resolve().parents[: 1 + file.endswith("__init__.py")]

    @contextmanager
    def modules(self) -> Iterator[None]:
        """Within the block, the files in the tool's folder are the modules of their names, `helpers` included."""
        if self._folder is None:
            yield
            return
        others, compiling = self._take_out(), sys.dont_write_bytecode
        sys.modules.update(self._own)
        sys.path.insert(0, str(self._folder))
        sys.dont_write_bytecode = True  # compiled files miss an edit that is made within a second
        try:
            yield
        finally:
            sys.dont_write_bytecode = compiling
            sys.path.remove(str(self._folder))
            self._own = self._take_out()
            sys.modules.update(others)

    def _take_out(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in self._names}


def name_of(tool: Tool) -> str:
    """What a function's replies are stored under. Lambdas and partials have no name, so their content stands in."""
    if isinstance(tool, partial):
        return f"{name_of(tool.func)} {digest(_addressless([tool.args, tool.keywords]))[:6]}"
    named: Any = tool if hasattr(tool, "__qualname__") else type(tool)
    name = f"{named.__module__}:{named.__qualname__.rpartition('<locals>.')[2]}"
    if name.endswith("<lambda>") and inspect.isfunction(tool):
        code = tool.__code__
        return f"{name} {digest(code.co_code.hex(), code.co_names, _addressless(code.co_consts))[:6]}"
    return name


def _addressless(value: object) -> str:
    return re.sub(r" at 0x[^>]*", "", repr(value))
