"""Tell a provider's bad day from a few bad replies. Only the second kind is stored."""

import threading
from collections.abc import Sequence

from biasbook.backends.records import Reply, Request
from biasbook.backends.secrets import one_line
from biasbook.backends.store import Store
from biasbook.files.errors import UserError

STREAK, STREAK_ESSAYS = 10, 3  # one essay can trip a filter under every condition
FEWEST = 2  # failures that stop a run in which nothing has worked


class Streak:
    """Stands before the store, and holds failures back until a good reply shows that the service works.

    `requests` are all those of one model, stored or not. Use it in a `with` block. Threads may share it.
    """

    def __init__(self, store: Store, requests: Sequence[Request] = ()) -> None:
        self._store, self._lock = store, threading.Lock()
        self._held: list[tuple[Request, Reply]] = []
        self._worked = any(reply and not reply.failed for reply in map(store.get, requests))
        self._stopped = False

    def __enter__(self) -> "Streak":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            if not self._worked and len(self._held) >= FEWEST:
                raise self._stop()
            self._release()

    def put(self, request: Request, reply: Reply) -> None:
        with self._lock:
            if not reply.failed:
                self._worked = True
                self._store.put(request, reply)
                self._release()
                return
            self._held.append((request, reply))
            if len(self._held) >= STREAK and len({request.essay_id for request, _ in self._held}) >= STREAK_ESSAYS:
                raise self._stop()

    def _release(self) -> None:
        while self._held and not self._stopped:
            self._store.put(*self._held.pop())

    def _stop(self) -> UserError:
        self._stopped = True
        request, reply = self._held[-1]
        said = f': "{one_line(reply.refusal).rstrip(".")}"' if reply.refusal else ""
        essays = ", ".join(list(dict.fromkeys(request.essay_id for request, _ in self._held))[:STREAK_ESSAYS])
        return UserError(
            f"{request.backend}:{request.model} failed on {len(self._held)} requests in a row ({reply.finish_reason}"
            f"{said}). None of them was stored, so the next run asks for them again. If it fails in the same way, "
            f"change the model or the request options, or leave out these essays: {essays}."
        )
