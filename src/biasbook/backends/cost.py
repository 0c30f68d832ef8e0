"""What a run may cost, counted before anything is sent."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from biasbook.backends import backend
from biasbook.backends.records import TOKEN_FIELDS, Request
from biasbook.backends.store import Store
from biasbook.files.errors import UserError

BYTES_PER_TOKEN = 4
TOKENS_PER_TURN = 4


class Estimate(NamedTuple):
    requests: int
    prompt_tokens: int  # at four bytes a token, since each model has its own tokenizer
    most_output_tokens: int


def estimate(requests: Sequence[Request]) -> Estimate:
    """How many requests, about how many prompt tokens, and the most output tokens they can use."""
    turns = [turn["content"] for request in requests for turn in request.messages]
    prompt = sum(len(turn.encode()) for turn in turns) // BYTES_PER_TOKEN + TOKENS_PER_TURN * len(turns)
    output = sum(max(request.settings.get(name, 0) for name in TOKEN_FIELDS) for request in requests)
    return Estimate(len(requests), prompt, output)


def check_cap(requests: Iterable[Request], store: Store, max_tokens_total: int) -> None:
    """Refuse if the requests still to be paid for, of any number of models, could pass the cap."""
    submitted = {key for keys in store.open_batches().values() for key in keys}
    named = cache(backend)
    cost = estimate([r for r in store.missing(requests) if r.key not in submitted and named(r.backend).costs_money(r)])
    if (total := cost.prompt_tokens + cost.most_output_tokens) > max_tokens_total:
        raise UserError(
            f"This run would send {cost.requests:,} paid requests, with about {cost.prompt_tokens:,} prompt tokens and "
            f"up to {cost.most_output_tokens:,} output tokens. That passes token_cap={max_tokens_total}, so nothing "
            f"was sent. To go ahead, set token_cap={total} or more; to spend less, ask for fewer essays."
        )
