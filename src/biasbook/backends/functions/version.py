"""Tell one version of a function from another, by the user's own code that it reaches and by its settings."""

import ast
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from biasbook.backends.functions.loading import Tool
from biasbook.backends.secrets import scrubbed
from biasbook.files.hashes import digest

PLAIN = (str, bytes, int, float, PurePath, Enum, type(None))
_FIRST_SEEN: dict[int, str] = {}


def version_of(tool: Tool) -> str:
    """A hash of the tool's code, and of the values that its object or closure held when we first met it.

    Later values are working state, such as a count of calls. Installed packages count by name alone.
    """
    owner = tool.__self__ if isinstance(tool, MethodType) else tool
    code: list[str] = []
    settings: list[str] = []
    seen: dict[int, Any] = {}
    waiting: list[tuple[Any, bool]] = [(getattr(owner, "__dict__", None), False), (tool, True)]
    while waiting:
        value, is_code = waiting.pop()
        if isinstance(value, PLAIN):
            (code if is_code else settings).append(repr(value))
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting += _parts(value, is_code)
    state = digest(scrubbed(settings))  # a new key makes no new tool
    if id(owner) not in _FIRST_SEEN:
        with suppress(TypeError):  # not every object can be watched
            weakref.finalize(owner, _FIRST_SEEN.pop, id(owner))
            _FIRST_SEEN[id(owner)] = state
    files = {(module.__name__, file) for module in seen.values() if (file := _own_file(module))}
    sources = [source_hash(_root(name, file), name) for name, file in sorted(files)]
    return digest(scrubbed(code), sources, _FIRST_SEEN.get(id(owner), state))


def _parts(value: Any, is_code: bool) -> list[tuple[Any, bool]]:
    """What a value is made of, each with whether it is code or a setting."""
    if isinstance(value, CodeType):
        return [(part, True) for part in (value.co_code, value.co_names, value.co_consts)]
    if isinstance(value, tuple | frozenset):
        return [(item, is_code) for item in (value if isinstance(value, tuple) else sorted(value, key=repr))]
    if isinstance(value, list | dict):
        return [(item, False) for item in list(value.items() if isinstance(value, dict) else value)]
    if isinstance(value, partial):
        return [(value.func, True), (value.args, False), (value.keywords, False)]
    if isinstance(value, MethodType):
        return [(value.__func__, True), (value.__self__, False)]
    if isinstance(value, FunctionType) and _is_own(value.__module__):
        return [(value.__code__, True), *_named_by(value), *((held, False) for held in _held_by(value))]
    if isinstance(value, type) and _is_own(value.__module__):
        members = [(member, False) for name, member in vars(value).items() if callable(member) or name[0] != "_"]
        return [(sys.modules.get(value.__module__), False), (value.__bases__, False), *members]
    parts = [(type(value), False), (getattr(value, "__dict__", None), False)] if _is_own(type(value).__module__) else []
    if isinstance(value, FunctionType | type):
        parts.append((value.__qualname__, False))
    return [*parts, (value.__wrapped__, False)] if callable(value) and "__wrapped__" in dir(value) else parts


def _held_by(function: FunctionType) -> Iterator[object]:
    yield from (sys.modules.get(function.__module__), function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is still empty
            yield cell.cell_contents


def _named_by(function: FunctionType) -> Iterator[tuple[object, bool]]:
    """The globals that it uses. A module's file stands for its data, but for text that it may have read: a prompt."""
    in_file = _own_file(sys.modules.get(function.__module__))
    for name in sorted(_names(function.__code__) & function.__globals__.keys()):
        value = function.__globals__[name]
        if (
            not in_file
            or not isinstance(value, (*PLAIN, tuple, list, dict))
            or (isinstance(value, str) and " " in value)
        ):
            yield value, True


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _is_own(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or getattr(sys.modules.get(module or ""), "__file__", None)
    installed = "site-packages" in str(file) or "dist-packages" in str(file)
    return top == "__main__" or not (installed or top in sys.stdlib_module_names or top == "biasbook")


def _own_file(module: object) -> Path | None:
    """The running script does not count as a file: an edit to its call of `collect` is no change to the tool."""
    if isinstance(module, ModuleType) and module.__name__ != "__main__" and _is_own(module.__name__):
        return Path(file) if (file := vars(module).get("__file__")) else None
    return None


def _root(module: str, file: Path) -> Path:
    return file.joinpath(*[".."] * (module.count(".") + 1 + (file.stem == "__init__"))).resolve()


def source_hash(root: Path, module: str) -> str:
    """A hash of a module's file under `root`, and of all there that it imports. Comments and layout do not count."""
    sources: dict[str, str] = {}
    waiting = [module.split(".")]
    while waiting:
        parts = waiting.pop()
        if not parts or parts[0] == "biasbook" or ".".join(parts) in sources:
            continue
        waiting.append(parts[:-1])
        for file in (root.joinpath(*parts, "__init__.py"), root.joinpath(*parts[:-1], f"{parts[-1]}.py")):
            with suppress(OSError, SyntaxError):
                tree = ast.parse(file.read_bytes())
                sources[".".join(parts)] = ast.dump(tree)
                waiting += _imports(tree, file.parent.relative_to(root).parts)
                break
    return digest(sources)


def _imports(tree: ast.Module, package: tuple[str, ...]) -> Iterator[list[str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            yield from ([*start, *(node.module or "").replace(".", " ").split(), alias.name] for alias in node.names)
