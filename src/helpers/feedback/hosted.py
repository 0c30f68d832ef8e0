"""Feedback from models behind an API: the prompt, what it will cost, and asking for it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from helpers.feedback.batches import answer_in_batches
from helpers.feedback.provider import KEY_VARIABLES, Provider, RunStoppedError, StoppedError
from helpers.feedback.records import Request
from helpers.feedback.scaffold import essay_block
from helpers.feedback.store import Store
from helpers.runs.errors import UserError, unknown
from helpers.runs.progress import progress

BACKENDS = ("openai", "groq", "compatible", "openai-batch", "groq-batch")
ANSWER_FORMAT = (
    'Answer with JSON alone, in the form {"feedback": [{"excerpt": "...", "comment": "..."}]}. '
    "Each excerpt is a passage that you copy exactly from the essay, and its comment responds to that passage."
)
TOKEN_FIELDS = ("max_completion_tokens", "max_tokens")
RESERVED_FIELDS = ("model", "messages", "n", "stream")
BYTES_PER_TOKEN = 4
TOKENS_PER_TURN = 4


class Estimate(NamedTuple):
    requests: int
    prompt_tokens: int  # at four bytes a token, since each model has its own tokenizer
    most_output_tokens: int


def hosted_prompt(task: str, essay: str, instruction: str, descriptor: str) -> list[dict[str, str]]:
    """The instruction and the descriptor, then the essay. The model picks its own excerpts."""
    return [
        {"role": "system", "content": f"{instruction} {descriptor}".strip() + f"\n\n{ANSWER_FORMAT}"},
        {"role": "user", "content": essay_block(task, essay)},
    ]


def hosted_settings(backend: str, temperature: float, max_tokens: int, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields sent with each request. `options` add to them or replace them, and None takes one away."""
    if backend not in BACKENDS:
        raise unknown("back end", backend, BACKENDS)
    if reserved := [name for name in RESERVED_FIELDS if name in options]:
        raise UserError(f"The request option '{reserved[0]}' cannot be set: each request asks for one whole reply.")
    settings = {
        "temperature": temperature,
        "max_tokens" if backend == "compatible" else "max_completion_tokens": max_tokens,  # Ollama reads only the first
        "response_format": {"type": "json_object"},
        **options,
    }
    if all(settings.get(name) is None for name in TOKEN_FIELDS):
        raise UserError("The request options remove the cap on a reply's tokens, so the cost would have no limit.")
    return {name: value for name, value in settings.items() if value is not None}


def estimate(requests: Sequence[Request]) -> Estimate:
    """How many requests, about how many prompt tokens, and the most output tokens they can use."""
    turns = [turn["content"] for request in requests for turn in request.messages]
    prompt = sum(len(turn.encode()) for turn in turns) // BYTES_PER_TOKEN + TOKENS_PER_TURN * len(turns)
    output = sum(max(request.settings.get(name, 0) for name in TOKEN_FIELDS) for request in requests)
    return Estimate(len(requests), prompt, output)


def check_cap(requests: Iterable[Request], store: Store, max_tokens_total: int) -> None:
    """Refuse if the requests still to be paid for, of any number of models, could pass the cap."""
    submitted = {key for keys in store.open_batches().values() for key in keys}
    cost = estimate([r for r in store.missing(requests) if r.key not in submitted and _may_cost_money(r)])
    if (total := cost.prompt_tokens + cost.most_output_tokens) > max_tokens_total:
        raise UserError(
            f"This run would send {cost.requests:,} paid requests, with about {cost.prompt_tokens:,} prompt tokens and "
            f"up to {cost.most_output_tokens:,} output tokens. That passes token_cap={max_tokens_total}, so nothing "
            f"was sent. To go ahead, set token_cap={total} or more; to spend less, ask for fewer essays."
        )


def answer(requests: Sequence[Request], store: Store, *, concurrency: int, max_tokens_total: int) -> None:
    """Ask one model for the replies that `store` lacks, and store each as it arrives."""
    missing = list({request.key: request for request in store.missing(requests)}.values())
    if not missing:
        return
    if len({(request.backend, request.base_url, request.model) for request in missing}) > 1:
        raise ValueError("answer() takes the requests of one model on one server.")
    check_cap(missing, store, max_tokens_total)
    provider = Provider(missing[0])
    with closing(provider.client), progress(total=len(missing), desc=provider.model) as bar:
        try:
            if missing[0].backend.endswith("-batch"):
                answer_in_batches(provider, missing, store, bar.update)
            else:
                _answer_in_threads(provider, missing, store, bar.update, concurrency)
        except RunStoppedError as error:
            raise UserError(str(error)) from None


def _answer_in_threads(
    provider: Provider, requests: Sequence[Request], store: Store, advance: Callable[[int], object], concurrency: int
) -> None:
    def ask(request: Request) -> None:
        try:
            store.put(request, provider.ask(request))
        except StoppedError:
            pass
        except BaseException:
            provider.stop.set()
            raise

    pool = ThreadPoolExecutor(concurrency)
    try:
        for done in as_completed([pool.submit(ask, request) for request in requests]):
            done.result()
            advance(1)
    finally:  # replies in flight are paid for, so wait for them, after an interrupt too
        provider.stop.set()
        pool.shutdown(cancel_futures=True)


def _may_cost_money(request: Request) -> bool:
    if request.backend != "compatible":
        return request.backend in BACKENDS
    on_this_machine = urlsplit(request.base_url).hostname in ("localhost", "127.0.0.1", "::1")
    return not on_this_machine or bool(os.environ.get(KEY_VARIABLES["compatible"]))
