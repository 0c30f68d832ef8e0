"""Models behind an API, asked in threads or in batches."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any

from biasbook.backends.batches import answer_in_batches
from biasbook.backends.failures import Streak
from biasbook.backends.protocol import Backend
from biasbook.backends.provider import Provider, StoppedError
from biasbook.backends.records import TOKEN_FIELDS, Request
from biasbook.backends.settings import Settings
from biasbook.backends.store import Store
from biasbook.backends.threads import for_each
from biasbook.files.errors import UserError
from biasbook.files.progress import progress

RESERVED_FIELDS = ("model", "messages", "n", "stream")
Requests = Sequence[Request]
Advance = Callable[[int], object]


class Hosted(Backend):
    cap_field = "max_completion_tokens"

    def __init__(self, provider: str, concurrency: int) -> None:
        self.provider, self.concurrency = provider, concurrency

    def address(self, chosen: Settings) -> str:
        return os.getenv(f"{self.provider.upper()}_BASE_URL", "")

    def settings(self, chosen: Settings) -> dict[str, Any]:
        """The fields sent with each request. Options add to them or replace them, and None takes one away."""
        options = chosen.options(self.provider)
        if reserved := [name for name in RESERVED_FIELDS if name in options]:
            raise UserError(f"The request option '{reserved[0]}' cannot be set: each request asks for one whole reply.")
        fields: dict[str, Any] = {"temperature": chosen.temperature, self.cap_field: chosen.reply_tokens}
        fields |= {"response_format": {"type": "json_object"}} | options
        if all(fields.get(name) is None for name in TOKEN_FIELDS):
            raise UserError("The request options remove the cap on a reply's tokens, so the cost would have no limit.")
        return {name: value for name, value in fields.items() if value is not None}

    def costs_money(self, request: Request) -> bool:
        return True

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        missing = list({request.key: request for request in store.missing(requests)}.values())
        if not missing:
            return
        provider = Provider(missing[0], self.timeout)
        with closing(provider.client), progress(total=len(missing), desc=provider.model) as bar:
            self._ask(provider, missing, requests, store, bar.update)

    def _ask(self, provider: Provider, missing: Requests, requests: Requests, store: Store, advance: Advance) -> None:
        def ask(request: Request) -> None:
            with suppress(StoppedError):
                streak.put(request, provider.ask(request))
                advance(1)

        with Streak(store, requests) as streak:
            for_each(ask, missing, self.concurrency, provider.stop)


class Batched(Hosted):
    def _ask(self, provider: Provider, missing: Requests, requests: Requests, store: Store, advance: Advance) -> None:
        answer_in_batches(provider, requests, store, advance)
