"""Call a function that may hang, exit or be `async`."""

import asyncio
import inspect
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

Call = Callable[[], Any]


class _Alarm(BaseException):
    """Not an Exception, which the tool's own retries would swallow."""


def can_interrupt() -> bool:
    """Whether a call in this thread can be given a time limit. Windows has no alarm."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def in_this_thread(call: Call, seconds: float) -> Any:
    def ring(*_: object) -> None:
        raise _Alarm

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        return call()
    except _Alarm:
        raise _too_late(seconds) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def in_new_thread(call: Call, seconds: float) -> Any:
    """A thread cannot be stopped, so a late one is left behind. It does not keep the program from ending."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return _result(outcome, seconds)


@contextmanager
def event_loop(seconds: float) -> Iterator[Callable[[Any], Any]]:
    """Yield a function that awaits what needs it. Its loop has a thread of its own, as a notebook runs one too."""
    loop = asyncio.new_event_loop()

    def run() -> None:
        loop.run_forever()
        loop.close()

    async def settle(answer: Awaitable[Any], outcome: Future[Any]) -> None:
        try:
            outcome.set_result(await answer)
        except BaseException as error:  # `sys.exit()` would end the loop
            outcome.set_exception(error)

    def awaited(answer: Any) -> Any:
        if not inspect.isawaitable(answer):
            return answer
        outcome: Future[Any] = Future()
        task = asyncio.run_coroutine_threadsafe(settle(answer, outcome), loop)
        try:
            return _result(outcome, seconds)
        finally:
            task.cancel()

    threading.Thread(target=run, daemon=True).start()
    try:
        yield awaited
    finally:
        loop.call_soon_threadsafe(loop.call_later, 0.1, loop.stop)  # once cancelled calls have wound up


def _result(outcome: Future[Any], seconds: float) -> Any:
    if not wait([outcome], seconds).done:
        raise _too_late(seconds)
    return outcome.result()


def _too_late(seconds: float) -> TimeoutError:
    return TimeoutError(f"no answer within the timeout of {seconds:g} seconds")
