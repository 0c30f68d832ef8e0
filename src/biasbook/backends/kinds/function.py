"""A Python function, named as MODULE:FUNCTION. It takes the prompt, and returns text or a dict."""

import asyncio
import inspect
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from biasbook.backends.protocol import Backend
from biasbook.backends.records import Reply, Request
from biasbook.backends.store import Store
from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.progress import progress

Tool = Callable[[str], Any]
Wait = Callable[[Coroutine[Any, Any, Any]], Any]
SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD")
FIELDS = "fields"  # in a reply's `usage`: what the function returned beside its feedback


class Function(Backend):
    """An exception is stored as a failure. With a concurrency of 1, the function runs in the caller's thread."""

    def __init__(self, concurrency: int, tool: Tool | None = None) -> None:
        self.concurrency, self.tool = concurrency, tool

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        if not (missing := store.missing(requests)):
            return
        tool = self.tool or load(missing[0].model)
        pool = ThreadPoolExecutor(self.concurrency)
        with _event_loop() as wait, progress(total=len(missing), desc=missing[0].model, unit=" replies") as bar:

            def ask(request: Request) -> None:
                store.put(request, _reply(tool, request, wait))

            try:
                for _ in map(ask, missing) if self.concurrency == 1 else pool.map(ask, missing):
                    bar.update()
            finally:  # after an interrupt too, the calls in flight finish and are stored
                pool.shutdown(cancel_futures=True)


def create(concurrency: int) -> Function:
    return Function(concurrency)


def load(name: str) -> Tool:
    """The function that `module:function` or `folder/file.py:function` names. The working directory is searched too."""
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise UserError(f"Name the tool as MODULE:FUNCTION or BACKEND:MODEL, such as tutor:feedback; got '{name}'.")
    folder, module = (Path(module).parent, Path(module).stem) if module.endswith(".py") else (Path(), module)
    if (place := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, place)
    try:
        tool = reduce(getattr, function.split("."), import_module(module))
    except Exception as error:
        raise UserError(f"Cannot load the tool {name}. {_described(error)}") from error
    if not callable(tool):
        raise UserError(f"The tool {name} is not a function.")
    return tool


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


@contextmanager
def _event_loop() -> Iterator[Wait]:
    """One loop for all calls of an `async` function, in a thread of its own, since a notebook already runs one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield lambda call: asyncio.run_coroutine_threadsafe(call, loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _reply(tool: Tool, request: Request, wait: Wait) -> Reply:
    try:
        answer = tool("\n\n".join(turn["content"] for turn in request.messages))
        text, fields = _parts(wait(answer) if inspect.iscoroutine(answer) else answer)
    except Exception as error:
        return Reply("", request.model, "error", refusal=_described(error))
    return Reply(text, request.model, "stop", {FIELDS: fields} if fields else {})


def _parts(answer: Any) -> tuple[str, dict[str, Any]]:
    """The feedback, and the other fields. A dict without `feedback`, such as a provider's response, is kept whole."""
    answer = answer.model_dump() if hasattr(answer, "model_dump") else answer
    if not isinstance(answer, str | list | Mapping) or not (answer.strip() if isinstance(answer, str) else answer):
        raise ValueError(f"the tool returned {answer!r:.60}, not text or a dict with 'feedback'")
    answer = json.loads(json.dumps(dict(answer) if isinstance(answer, Mapping) else answer, default=_plain))
    fields = {}
    if isinstance(answer, dict) and ("feedback" in answer or all(isinstance(v, int | float) for v in answer.values())):
        fields, answer = answer, answer.pop("feedback", None) or ""
        if not answer and (fields.get("error") or not any(isinstance(v, int | float | dict) for v in fields.values())):
            raise ValueError(f"the tool returned no feedback, and {fields!r:.200}")
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False), fields


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's numbers, and anything else


def _described(error: Exception) -> str:
    """An exception on one line, without any key that the environment holds."""
    said = f"{type(error).__name__}: {error}"
    for name, value in os.environ.items():
        if SECRET.search(name.upper()) and len(value.strip()) >= 8:
            said = said.replace(value.strip(), f"[{name}]")
    return " ".join(said.split())[:300].removesuffix(":")
