"""The Batch APIs of OpenAI and Groq: submit, wait, collect, and submit again what did not come back."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any

from biasbook.backends.failures import Streak
from biasbook.backends.faults import ProviderError
from biasbook.backends.provider import RESUME, Provider, RunStoppedError
from biasbook.backends.records import Reply, Request
from biasbook.backends.store import Store
from biasbook.files.errors import UserError

ENDPOINT = "/v1/chat/completions"
MOST_LINES, MOST_BYTES = 50_000, 95_000_000  # OpenAI's limit on lines; under Groq's on size
FINAL = ("completed", "failed", "expired", "cancelled")
FIRST_POLL, SLOWEST_POLL = 1.0, 60.0  # seconds
FRUITLESS_BATCHES = 3
QUEUE_TRIES, LONGEST_QUEUE_WAIT = 24, 600  # the wait is in first polls


def answer_in_batches(
    provider: Provider, requests: Sequence[Request], store: Store, advance: Callable[[int], object]
) -> None:
    """One batch at a time. Batches that an earlier run left open are collected before any is submitted."""
    wanted = {request.key: request for request in requests}
    waiting = {request.key: request for request in store.missing(requests)}
    earlier = [(id_, keys) for id_, keys in store.open_batches().items() if not waiting.keys().isdisjoint(keys)]
    most_lines, fruitless, turned_away = MOST_LINES, 0, 0
    while waiting:
        batch_id, keys = earlier.pop() if earlier else _submit(provider, list(waiting.values())[:most_lines], store)
        before = len(waiting)
        try:
            batch = _wait(provider, batch_id)
            faults, failures = _collect(provider, batch, waiting, store)
        except RunStoppedError as error:
            if error.status != 404:
                raise
            store.close_batch(batch_id)
            raise UserError(
                f"{provider.name} does not have batch {batch_id} or its results: they were deleted, or belong to "
                "another account. The next run submits its requests again."
            ) from None
        advance(before - len(waiting))
        # A sound batch that also holds a larger study's replies stays open, so that they are not paid for twice.
        if wanted.keys() >= set(keys) or not waiting.keys().isdisjoint(keys):
            store.close_batch(batch_id)
        if len(failures) < before - len(waiting):  # a batch has no order, so one good reply shows that all is well
            for request, reply in failures:
                store.put(request, reply)
        else:
            with Streak(store, requests) as streak:
                for request, reply in failures:
                    streak.put(request, reply)
        if not waiting:
            return
        if batch["status"] == "cancelled":
            raise UserError(f"Batch {batch_id} was cancelled at the provider. {RESUME}")
        rejections = [ProviderError.read(400, error) for error in (batch.get("errors") or {}).get("data") or ()]
        if turned_away < QUEUE_TRIES and any("token_limit_exceeded" in fault.codes for fault in rejections):
            # The account may queue only so many prompt tokens. Others' batches may fill it now, or ours may never fit.
            most_lines = max(1, len(keys) // 2) if turned_away else len(keys)
            time.sleep(FIRST_POLL * min(15 * 2**turned_away, LONGEST_QUEUE_WAIT))
            turned_away += 1
            continue
        most_lines, turned_away = min(2 * most_lines, MOST_LINES), 0
        for about, fault in [*faults, *((f"batch {batch_id}", fault) for fault in rejections)]:
            if fault.remedy(""):
                raise provider.failure(fault, about)
        fruitless = fruitless + 1 if len(waiting) == before else 0
        if fruitless == FRUITLESS_BATCHES:
            raise UserError(
                f"{fruitless} batches in a row brought no reply; the last, {batch_id}, ended as '{batch['status']}'. "
                f"{len(waiting):,} requests are still open. {RESUME}"
            )


def _submit(provider: Provider, requests: Sequence[Request], store: Store) -> tuple[str, list[str]]:
    """Submit as many of `requests` as fit one file, and note the batch before anything else can fail."""
    lines: list[bytes] = []
    size = 0
    for request in requests:
        body = {"model": request.model, "messages": request.messages, **request.settings}
        line = json.dumps({"custom_id": request.key, "method": "POST", "url": ENDPOINT, "body": body}).encode() + b"\n"
        size += len(line)
        if lines and size > MOST_BYTES:
            break
        lines.append(line)
    files, batches = provider.client.files.with_raw_response, provider.client.batches.with_raw_response
    upload = ("requests.jsonl", b"".join(lines))
    file_id = provider.call(lambda: files.create(file=upload, purpose="batch"), "the upload of a batch")["id"]
    tried = False

    def create() -> Any:
        nonlocal tried
        if tried:  # the answer may have been lost after the batch was made, and a second one would be billed too
            for batch in batches.list().http_response.json().get("data") or ():
                if batch.get("input_file_id") == file_id:
                    return batches.retrieve(batch["id"])
        tried = True
        return batches.create(input_file_id=file_id, endpoint=ENDPOINT, completion_window="24h")

    batch_id = provider.call(create, "a new batch")["id"]
    store.add_batch(batch_id, requests[: len(lines)])
    return batch_id, [request.key for request in requests[: len(lines)]]


def _wait(provider: Provider, batch_id: str) -> dict[str, Any]:
    pause = FIRST_POLL
    while True:
        batch = provider.call(lambda: provider.client.batches.with_raw_response.retrieve(batch_id), batch_id)
        if batch.get("status") in FINAL:
            return batch
        time.sleep(pause)
        pause = min(pause * 1.5, SLOWEST_POLL)


def _collect(
    provider: Provider, batch: dict[str, Any], waiting: dict[str, Request], store: Store
) -> tuple[list[tuple[str, ProviderError]], list[tuple[Request, Reply]]]:
    """Take the batch's replies off `waiting`, and store the good ones. Return the lines' faults, and failed replies."""
    faults, failures = [], []
    for file_id in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
        for line in map(json.loads, filter(bytes.strip, provider.download(file_id).splitlines())):
            if not (request := waiting.get(line.get("custom_id"))):
                continue
            response = line.get("response") or {"status_code": 503, "body": line.get("error")}  # never run
            try:
                reply = provider.reply(request, response.get("status_code", 200), response.get("body"))
            except ProviderError as fault:
                if not (kept := fault.as_reply(request.model)):
                    faults.append((f"essay {request.essay_id}", fault))
                    continue
                reply = kept
            if reply.failed:
                failures.append((waiting.pop(request.key), reply))
            else:
                store.put(waiting.pop(request.key), reply)
    return faults, failures
