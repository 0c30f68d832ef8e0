"""Ask for several replies at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from biasbook.backends.records import Request


def for_each(ask: Callable[[Request], None], requests: Sequence[Request], threads: int, stop: threading.Event) -> None:
    """A fault or an interrupt sets `stop`, and no more is asked. Calls in flight are paid for, so they finish."""

    def unless_stopped(request: Request) -> None:
        try:
            if not stop.is_set():
                ask(request)
        except BaseException:
            stop.set()
            raise

    pool = ThreadPoolExecutor(threads)
    try:
        for done in as_completed([pool.submit(unless_stopped, request) for request in requests]):
            done.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
