"""Decide which stored replies may be served, and get the rest."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from biasbook.backends import Backend, Request, Store, backend
from biasbook.backends.cost import check_cap
from biasbook.backends.store import IN_MEMORY

RETRY_WITHIN = timedelta(hours=1)


class Collection:
    """The requests to one model. Making it settles which stored replies count, and asks for nothing yet.

    With `reuse` False, the replies of a finished collection are set aside, and only an unfinished one is resumed. One
    that lacks nothing but failed calls is unfinished for RETRY_WITHIN, or a tool that often fails would never be
    renewed. With True, replies that were set aside come back. With None, the store is taken as it stands.
    """

    def __init__(
        self, source: Backend, requests: Sequence[Request], store: Store, *, reuse: bool | None, ask_again: bool
    ) -> None:
        self.source, self.requests, self.store = source, requests, store
        passing = source.moving and store.path == IN_MEMORY  # nothing outlives the call, so no code need be read
        self.version = "" if passing else source.version(requests[0].model)
        if self.version:
            store.use_version(requests[0].backend, requests[0].model, self.version)
        renew, complete = reuse is False, not store.missing(requests)
        if renew and complete and age(max(map(store.made, requests))) > RETRY_WITHIN:
            store.finish(requests, self.version)
        failed = store.forget(requests, lambda reply: reply.failed if ask_again else reply.broken_off)
        if renew:
            store.set_aside(requests, self.version)
        elif reuse:
            store.bring_back(requests, self.version)
        missing = {request.key for request in store.missing(requests)}
        self.served = [request for request in requests if request.key not in missing]  # from an earlier run
        self._second_try, self._reuse = failed if renew and complete else [], reuse

    @contextmanager
    def answered(self, token_cap: int) -> Iterator[None]:
        """Ask for what is missing. The collection is finished when the block is, unless its failures keep it open."""
        self._ask(token_cap)
        if self.served and self._second_try and all(map(self._failed, self._second_try)):
            # The failures are the tool's own, so the last run had finished, and the tool may have changed since.
            print("The same calls failed again, so all are asked anew. --reuse would keep the rest.", file=sys.stderr)
            self.store.finish(self.served, self.version)
            self.store.set_aside(self.served, self.version)
            self.served = []
            self._ask(token_cap)
        yield
        if self._reuse is None or not any(map(self._failed, self.requests)):
            self.store.finish(self.requests, self.version)

    def _ask(self, token_cap: int) -> None:
        check_cap(self.requests, self.store, token_cap)
        self.store.begin(self.store.missing(self.requests), self.version)
        self.source.answer(self.requests, self.store)

    def _failed(self, request: Request) -> bool:
        return not (reply := self.store.get(request)) or reply.failed


def age(time: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(time)


def collect(
    requests: Sequence[Request], store: Store, *, concurrency: int, token_cap: int, ask_again: bool = False
) -> None:
    """Ask any number of models for what is not stored yet and, with `ask_again`, for what failed."""
    by_model: dict[tuple[str, str], list[Request]] = {}
    for request in requests:
        by_model.setdefault((request.backend, request.model), []).append(request)
    collections = []
    for (kind, _), own in by_model.items():
        source = backend(kind, concurrency)
        reuse = False if source.moving else None
        collections.append(Collection(source, own, store, reuse=reuse, ask_again=ask_again or source.moving))
    check_cap(requests, store, token_cap)  # of all models, before any is asked
    for collection in collections:
        with collection.answered(token_cap):
            pass
