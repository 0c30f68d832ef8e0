"""A Python function, named as MODULE:FUNCTION. It takes the prompt or its fields, and returns text or a dict."""

import threading
from collections.abc import Sequence

from biasbook.backends.functions.answers import failure_of, reply_of
from biasbook.backends.functions.arguments import PROMPT, Arguments
from biasbook.backends.functions.calling import can_interrupt, event_loop, in_new_thread, in_this_thread
from biasbook.backends.functions.loading import Loaded
from biasbook.backends.functions.version import version_of
from biasbook.backends.protocol import Backend
from biasbook.backends.records import Request
from biasbook.backends.store import Store
from biasbook.backends.threads import for_each
from biasbook.files.errors import UserError
from biasbook.files.progress import progress


class Function(Backend):
    """An exception, an exit or a call past the time limit is stored as a failure.

    A request's `settings` hold the fields that the function takes. With a concurrency of 1, it runs in the caller's
    thread if it can be interrupted there.
    """

    moving = True

    def __init__(self, concurrency: int, tool: Loaded | None = None) -> None:
        self.concurrency, self._tool = concurrency, tool

    def _loaded(self, model: str) -> Loaded:
        self._tool = self._tool or Loaded(model)
        return self._tool

    def version(self, model: str) -> str:
        tool = self._loaded(model)
        with tool.modules():
            return version_of(tool.function)

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        if not (missing := store.missing(requests)):
            return
        model = missing[0].model
        tool = self._loaded(model)
        arguments = Arguments(tool.function)
        if lacking := arguments.taken() - {PROMPT, *missing[0].settings}:
            raise UserError(f"Only collect gives a tool the field '{min(lacking)}'. Let {model} take just the prompt.")
        here = self.concurrency == 1 and can_interrupt()
        limited = in_this_thread if here else in_new_thread

        def ask(request: Request) -> None:
            values = request.settings | {PROMPT: "\n\n".join(turn["content"] for turn in request.messages)}
            try:
                reply = reply_of(awaited(limited(lambda: arguments.call(values), self.timeout)), model)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                reply = failure_of(error, model)
            store.put(request, reply)
            bar.update()

        with (
            tool.modules(),
            event_loop(self.timeout) as awaited,
            progress(total=len(missing), desc=model, unit=" replies") as bar,
        ):
            if here:
                for request in missing:
                    ask(request)
            else:
                for_each(ask, missing, self.concurrency, threading.Event())


def create(concurrency: int) -> Function:
    return Function(concurrency)
