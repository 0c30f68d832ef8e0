"""What a run may cost, counted before anything is sent."""

from collections.abc import Iterable
from functools import cache

from biasbook.backends import backend
from biasbook.backends.records import TOKEN_FIELDS, Request
from biasbook.backends.store import Store
from biasbook.files.errors import UserError

BYTES_PER_TOKEN = 4  # each model has its own tokenizer
TOKENS_PER_TURN = 4


def check_cap(requests: Iterable[Request], store: Store, cap: int) -> None:
    """Refuse if the requests still to be paid for, of any number of models, could pass the cap."""
    submitted = {key for keys in store.open_batches().values() for key in keys}
    named = cache(backend)
    paid = [r for r in store.missing(requests) if r.key not in submitted and named(r.backend).costs_money(r)]
    turns = [turn["content"] for request in paid for turn in request.messages]
    prompt = sum(len(turn.encode()) for turn in turns) // BYTES_PER_TOKEN + TOKENS_PER_TURN * len(turns)
    output = sum(max(request.settings.get(name, 0) for name in TOKEN_FIELDS) for request in paid)
    if prompt + output > cap:
        raise UserError(
            f"This run would send {len(paid):,} paid requests, with about {prompt:,} prompt tokens and up to "
            f"{output:,} output tokens. That passes token_cap={cap}, so nothing was sent. To go ahead, set "
            f"token_cap={prompt + output} or more; to spend less, ask for fewer essays."
        )
